"""ProxySQL, whose program the variable PROXYSQL names, with one thread and its firewall."""
import os
import tempfile
from pathlib import Path

from harness import SECRET, fetch, free_port
from harness.process import LOOPBACK, Process, is_listening
from harness.server import connect
from harness.settings import write_settings


class ProxySQL:
    def __init__(self, server):
        self.server, self.port, self.admin_port = server, free_port(), free_port()
        self.scratch = tempfile.TemporaryDirectory(prefix="readgate-proxysql-")

    def __enter__(self):
        folder = Path(self.scratch.name)
        config = write_settings(folder / "proxysql.cnf", {
            "datadir": folder,
            "admin_variables": {"admin_credentials": f"operator:{SECRET}",
                                "mysql_ifaces": f"{LOOPBACK}:{self.admin_port}"},
            "mysql_variables": {"threads": 1, "interfaces": f"{LOOPBACK}:{self.port}",
                                "max_connections": 4000, "monitor_enabled": False},
            "mysql_servers": [{"address": LOOPBACK, "port": self.server.port, "hostgroup": 0}],
            "mysql_users": [{"username": self.server.user, "password": SECRET}],
        })
        self.process = Process([os.environ["PROXYSQL"], "--foreground", "--no-version-check",
                                "--exit-on-error", "--config", config], folder / "log")
        self.pid = self.process.pid
        self.process.wait_for(lambda: is_listening(self.port) and is_listening(self.admin_port),
                              "ProxySQL to listen")
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.scratch.cleanup()

    def allow_only_what_it_has_seen(self):
        with connect(LOOPBACK, self.admin_port, "operator", SECRET, autocommit=None) as admin:
            for statement in [
                "INSERT INTO mysql_firewall_whitelist_users (username, client_address, mode,"
                f" comment) VALUES ('{self.server.user}', '', 'PROTECTING', '')",
                "INSERT INTO mysql_firewall_whitelist_rules (username, client_address, schemaname,"
                " digest, comment) SELECT DISTINCT username, '', schemaname, digest, ''"
                " FROM stats_mysql_query_digest",
                "LOAD MYSQL FIREWALL TO RUNTIME",
                "SET mysql-firewall_whitelist_enabled = true",
                "LOAD MYSQL VARIABLES TO RUNTIME",
            ]:
                fetch(admin, statement)

"""MariaDB and MySQL servers: private ones on loopback, or those that the environment names."""
import contextlib
import fcntl
import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import pymysql
from pymysql.constants import CLIENT

from .process import LOOPBACK, SECRET, Process, cache_folder, free_port, wait_until

Rows = list[tuple[Any, ...]]

COMMON_FLAGS = [
    "--skip-name-resolve", "--character-set-server=utf8mb4", "--max-connections=1000",
    "--innodb-flush-log-at-trx-commit=0", "--innodb-flush-method=nosync",
    "--innodb-file-per-table=0", "--innodb-use-native-aio=0", "--performance-schema=0",
    *(["--user=root"] if os.geteuid() == 0 else []),
]
FLAVOUR_FLAGS = {
    "mariadb": ["--innodb-log-file-size=16M", "--innodb-doublewrite=0", "--debug-no-sync"],
    "mysql": ["--loose-innodb-redo-log-capacity=16M", "--innodb-doublewrite=OFF", "--mysqlx=0",
              "--skip-log-bin", "--sync-binlog=0"],
}
ACCOUNT = f"""SET sql_log_bin = 0;
CREATE USER IF NOT EXISTS admin@'%' IDENTIFIED BY '{SECRET}';
GRANT ALL ON *.* TO admin@'%' WITH GRANT OPTION;
"""


def connect(host: str, port: int, user: str, password: str, **options: Any) -> Any:
    options = {"autocommit": True, "charset": "utf8mb4", "read_timeout": 60, **options}
    return pymysql.connect(host=host, port=port, user=user, password=password, **options)


def fetch(connection: Any, sql: str, parameters: Any = None) -> Rows:
    """Runs `sql`, which may be several statements, and returns the rows of the last."""
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        while cursor.nextset():
            pass
        return list(cursor.fetchall())


class Server:
    """A running server, and an account on it that may do anything."""

    def __init__(self, flavour: str, host: str, port: int, user: str, password: str):
        self.flavour, self.host, self.port = flavour, host, port
        self.user, self.password = user, password
        self.address = f"{host}:{port}"
        self.url = f"mysql://{user}:{password}@{self.address}"

    def connect(self, database: str | None = None, **options: Any) -> Any:
        return connect(self.host, self.port, self.user, self.password, database=database, **options)

    def run(self, sql: str, parameters: Any = None, database: str | None = None) -> Rows:
        with self.connect(database, client_flag=CLIENT.MULTI_STATEMENTS,
                          read_timeout=600) as connection:
            return fetch(connection, sql, parameters)

    def answers(self) -> bool:
        try:
            self.connect().close()
        except pymysql.OperationalError:
            return False
        return True

    def running_queries(self, containing: str) -> list[int]:
        """Their connection ids. An earlier look at the list can still be in it."""
        rows = self.run("SELECT id FROM information_schema.processlist"
                        " WHERE INSTR(info, %s) AND NOT INSTR(info, 'processlist')", [containing])
        return [thread for thread, in rows]

    @contextlib.contextmanager
    def general_log(self) -> Iterator[Callable[[], list[str]]]:
        """Yields a function that gives the statements received since the block began."""
        with self.connect() as admin:
            def statements() -> list[str]:
                rows = fetch(admin, "SELECT CAST(argument AS BINARY) FROM mysql.general_log"
                                    " WHERE thread_id <> CONNECTION_ID()"
                                    " AND command_type IN ('Query', 'Prepare', 'Execute')")
                return [argument.decode(errors="replace") for argument, in rows]

            fetch(admin, "SET sql_log_bin = 0")
            fetch(admin, "TRUNCATE mysql.general_log")
            fetch(admin, "SET GLOBAL log_output = 'TABLE', GLOBAL general_log = 1")
            try:
                yield statements
            finally:
                fetch(admin, "SET GLOBAL general_log = 0")


class Database:
    """A new database, filled by `script`, and dropped at the end of a `with` block."""

    def __init__(self, server: Server, script: str = "", name: str = ""):
        self.server = server
        self.name = name or f"db_{secrets.token_hex(4)}"
        self.url = f"{server.url}/{self.name}"
        server.run(f"CREATE DATABASE `{self.name}`")
        if script:
            self.run(script)

    def __enter__(self) -> "Database":
        return self

    def __exit__(self, *_: object) -> None:
        self.server.run(f"DROP DATABASE `{self.name}`")

    def connect(self, **options: Any) -> Any:
        return self.server.connect(self.name, **options)

    def run(self, sql: str, parameters: Any = None) -> Rows:
        return self.server.run(sql, parameters, self.name)

    def columns(self) -> dict[str, list[str]]:
        """The columns of each table and view."""
        tables: dict[str, list[str]] = {}
        for table, column in self.run("SELECT table_name, column_name"
                                      " FROM information_schema.columns"
                                      " WHERE table_schema = DATABASE()"
                                      " ORDER BY table_name, ordinal_position"):
            tables.setdefault(table, []).append(column)
        return tables


def program_of(flavour: str) -> Path:
    return Path(os.environ["MYSQLD"] if flavour == "mysql" else "/usr/sbin/mariadbd")


def initialised_folder(flavour: str) -> Path:
    """An empty data folder to copy, made once for each server program."""
    program = program_of(flavour)
    folder = cache_folder() / f"{flavour}-{program.stat().st_size}"
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if folder.exists():
            return folder
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            data = Path(scratch, "data")
            flags = [f"--datadir={data}", f"--tmpdir={scratch}", *COMMON_FLAGS,
                     *FLAVOUR_FLAGS[flavour]]
            command = ([str(program), "--no-defaults", "--initialize-insecure"]
                       if flavour == "mysql" else
                       ["mariadb-install-db", "--no-defaults", "--skip-test-db"])
            done = subprocess.run([*command, *flags], capture_output=True, text=True)
            if done.returncode != 0:
                raise RuntimeError(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
            (data / "auto.cnf").unlink(missing_ok=True)  # each copy needs its own server UUID
            data.rename(folder)
    return folder


class LocalServer(Server):
    """A private server in a scratch folder, which runs for the length of a `with` block."""

    def __init__(self, flavour: str = "mariadb", *flags: str):
        super().__init__(flavour, LOOPBACK, free_port(), "admin", SECRET)
        self.scratch = tempfile.TemporaryDirectory(prefix="readgate-server-")
        self.folder = Path(self.scratch.name)
        self.socket = self.folder / "socket"
        self.flags = list(flags)
        shutil.copytree(initialised_folder(flavour), self.folder / "data")
        (self.folder / "account.sql").write_text(ACCOUNT)

    def __enter__(self) -> "LocalServer":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        self.scratch.cleanup()

    def start(self) -> None:
        self.process = Process([
            program_of(self.flavour), "--no-defaults", f"--datadir={self.folder}/data",
            f"--tmpdir={self.folder}", f"--socket={self.socket}", f"--port={self.port}",
            f"--bind-address={LOOPBACK}", f"--init-file={self.folder}/account.sql",
            *COMMON_FLAGS, *FLAVOUR_FLAGS[self.flavour], *self.flags], self.folder / "log")
        self.process.wait_for(self.answers, f"{self.flavour} to start")

    def stop(self) -> None:
        self.process.terminate()

    def kill(self) -> None:
        """As in a crash, the last second's writes may be lost."""
        self.process.kill()

    def restart(self) -> None:
        self.stop()
        self.start()

    def freeze(self) -> None:
        self.process.signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self.process.signal(signal.SIGCONT)


def follow(replica: Server, primary: Server) -> None:
    replica.run("CHANGE MASTER TO MASTER_HOST = %s, MASTER_PORT = %s, MASTER_USER = %s,"
                " MASTER_PASSWORD = %s, MASTER_USE_GTID = slave_pos, MASTER_CONNECT_RETRY = 1;"
                " START SLAVE",
                [primary.host, primary.port, primary.user, primary.password])


def catch_up(primary: Server, replicas: Sequence[Server]) -> None:
    """Waits until the replicas have applied all that the primary has written."""
    (position,), = primary.run("SELECT @@gtid_binlog_pos")
    for replica in replicas:
        wait_until(lambda: replica.run("SELECT MASTER_GTID_WAIT(%s, 1)", [position]) == [(0,)],
                   what="replication")


@contextlib.contextmanager
def replicated(replicas: int = 2) -> Iterator[list[LocalServer]]:
    """Yields a MariaDB primary, then its replicas."""
    with contextlib.ExitStack() as stack:
        servers = [
            stack.enter_context(LocalServer("mariadb", f"--server-id={number + 1}",
                                            "--read-only" if number else "--log-bin=binlog"))
            for number in range(1 + replicas)]
        for replica in servers[1:]:
            follow(replica, servers[0])
        yield servers


def servers_from_environment(variable: str = "READGATE_TEST_SERVERS") -> list[Server]:
    """Reads URLs between spaces, each mariadb://USER:PASSWORD@HOST:PORT or mysql://..."""
    urls = map(urlsplit, os.environ.get(variable, "").split())
    return [Server(url.scheme, url.hostname or "", url.port or 3306, unquote(url.username or ""),
                   unquote(url.password or "")) for url in urls]


def flavours() -> list[str]:
    """The kinds of server that the tests run on."""
    named = [server.flavour for server in servers_from_environment()]
    return named or local_flavours()


def local_flavours() -> list[str]:
    return ["mariadb", "mysql"] if os.environ.get("MYSQLD") else ["mariadb"]

"""A store behind two gateways, and its twin: a plain database of only what the agent may see."""
import os
import secrets
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from harness import SECRET, Database, Gateway, Server, simple_settings, table, wait_until

STORE = Path(__file__).with_name("store.sql").read_text("utf-8")
WITHOUT_SECRETS = "DROP TABLE payroll; ALTER TABLE customers DROP password_hash"


@dataclass
class Target:
    """Where a client connects."""

    server: Server
    port: int
    user: str
    database: str
    ca: str = ""  # the authority to verify, if the client is to use TLS
    mark: str = ""  # tells its slow query from those of other tests

    @property
    def slow_sql(self):
        return ("SELECT COUNT(*) FROM orders a, orders b, orders c, orders d"
                f" WHERE a.id + b.id + c.id + d.id <> {self.mark}")

    def wait_for_slow_queries(self, count):
        wait_until(lambda: len(self.server.running_queries(self.mark)) == count,
                   what=f"{count} slow queries")

    def run(self, command, **variables):
        """Runs a client that reads the target from its environment, and returns its output."""
        variables.update(DB_PORT=str(self.port), DB_USER=self.user, DB_PASSWORD=SECRET,
                         DB_NAME=self.database, DB_CA=self.ca, SLOW_SQL=self.slow_sql)
        done = subprocess.run(command, env={**os.environ, **variables}, capture_output=True,
                              encoding="utf-8", timeout=90)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout


def marked(target):
    return replace(target, mark=str(10**9 + secrets.randbelow(10**9)))


@pytest.fixture(scope="session")
def targets(server, certificates):
    with (Database(server, STORE) as store, Database(server, STORE + WITHOUT_SECRETS) as twin):
        tables = [table(store, name, columns=columns) for name, columns in twin.columns().items()]
        settings = simple_settings(store, *tables, limits={"timeout_ms": 120_000})
        tls = {"certificate": certificates.cert, "key": certificates.key}
        with Gateway(settings) as plain, Gateway({**settings, "tls": tls}) as secure:
            yield (Target(server, plain.port, "agent", store.name),
                   Target(server, secure.port, "agent", store.name, str(certificates.ca)),
                   Target(server, server.port, server.user, twin.name))


@pytest.fixture
def gateway(targets):
    return marked(targets[0])


@pytest.fixture
def tls_gateway(targets):
    return marked(targets[1])


@pytest.fixture
def twin(targets):
    return marked(targets[2])


@pytest.fixture(scope="session")
def conda_bin():
    """Where `./dev test clients` has put the programs from conda-forge."""
    return Path(os.environ["CONDA_CLIENTS"])

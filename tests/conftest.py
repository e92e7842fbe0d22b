"""Fixtures for every pytest suite. A test that uses a server runs once for each flavour."""
import contextlib

import pytest

from harness import ROOT, Certificates, Database, Gateway, LocalServer, replicated
from harness.server import flavours, local_flavours, servers_from_environment


def pytest_terminal_summary(terminalreporter):
    if "mysql" not in flavours():
        terminalreporter.write_line("Not tested against MySQL: set MYSQLD to its server program.")


def pytest_collection_modifyitems(items):
    def is_wanted(item):
        only = item.get_closest_marker("only")
        return only is None or item.callspec.params["flavour"] in only.args

    items[:] = filter(is_wanted, items)


@pytest.fixture(scope="session", params=flavours())
def flavour(request):
    return request.param


@pytest.fixture(scope="session")
def server_of():
    """Starts each flavour's shared server on first use, and keeps it to the end."""
    servers = {server.flavour: server for server in servers_from_environment()}
    with contextlib.ExitStack() as stack:
        def get(flavour):
            if flavour not in servers:
                servers[flavour] = stack.enter_context(LocalServer(flavour))
            return servers[flavour]
        yield get


@pytest.fixture(scope="session")
def server(server_of, flavour):
    return server_of(flavour)


@pytest.fixture
def private_server(flavour):
    """A server that the test may stop, freeze or restart."""
    if flavour not in local_flavours():
        pytest.skip("needs MYSQLD")
    with LocalServer(flavour) as server:
        yield server


@pytest.fixture(scope="module")
def cluster():
    """A private MariaDB primary, then its two replicas."""
    with replicated() as servers:
        yield servers


@pytest.fixture
def database(server):
    with Database(server) as empty:
        yield empty


@pytest.fixture(scope="module")
def shop(server):
    """The tables orders, people and payroll of harness/shop.sql."""
    with Database(server, (ROOT / "tests/harness/shop.sql").read_text("utf-8")) as filled:
        yield filled


@pytest.fixture
def start_gateway():
    """Takes the arguments of Gateway, and stops what it started when the test ends."""
    with contextlib.ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(Gateway(*arguments, **options))


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    return Certificates(tmp_path_factory.mktemp("tls"))

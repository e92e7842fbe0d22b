"""The stack of docker/compose.yaml: the real one inside it, or else the same files run natively."""
import os
import subprocess
import sys

import pymysql
import pytest

from harness import ROOT, SECRET, Gateway, fetch, replicated, wait_until
from harness.server import connect


def prepare(cluster):
    urls = " ".join(server.url for server in cluster)
    subprocess.run([sys.executable, ROOT / "docker/prepare.py"], check=True, env={
        **os.environ, "PYTHONPATH": ROOT / "tests", "CLUSTER": urls, "SHOP_PASSWORD": SECRET})


def native_gateway(replicas):
    gateway = Gateway({}, http=True, env={"SHOP_PASSWORD": SECRET, "HELPDESK_PASSWORD": SECRET})
    text = (ROOT / "docker/readgate.conf").read_text()
    for in_compose, here in {"0.0.0.0:4406": gateway.settings["listen"],
                             "0.0.0.0:4480": gateway.settings["http"],
                             "replica1:3306": replicas[0].address,
                             "replica2:3306": replicas[1].address,
                             "/var/lib/readgate": str(gateway.folder)}.items():
        assert in_compose in text
        text = text.replace(in_compose, here)
    gateway.config.write_text(text)
    return gateway


@pytest.fixture(scope="module")
def stack(request):
    """The primary, and the host and port of the gateway."""
    if address := os.environ.get("READGATE_TEST_GATEWAY"):
        host, port = address.split(":")
        yield request.getfixturevalue("server_of")("mariadb"), host, int(port)
        return
    with replicated() as cluster:
        prepare(cluster)
        prepare(cluster)  # as on each later `docker compose up`
        with native_gateway(cluster[1:]) as gateway:
            yield cluster[0], gateway.host, gateway.port


@pytest.fixture
def helpdesk(stack):
    _, host, port = stack
    with connect(host, port, "helpdesk", SECRET, database="shop") as connection:
        yield connection


def test_the_policy_holds(helpdesk):
    assert fetch(helpdesk, "SELECT * FROM customers WHERE id = 1") == [
        (1, "Alder Cafe", "a***@example.com")]
    with pytest.raises(pymysql.MySQLError, match="1227"):
        fetch(helpdesk, "DELETE FROM orders")


def test_a_write_on_the_primary_reaches_the_agent(stack, helpdesk):
    primary = stack[0]
    primary.run("UPDATE shop.products SET price = price + 1 WHERE id = 4")
    price = "SELECT price FROM shop.products WHERE id = 4"
    wait_until(lambda: fetch(helpdesk, price) == primary.run(price), what="the new price")

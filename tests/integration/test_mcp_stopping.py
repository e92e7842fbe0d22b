"""Cancelling, leaving and draining over MCP: no query outlives the wish for its answer."""
import select
import signal
import ssl
import threading

import pytest

from harness import Gateway, agent, datasource, simple_settings, wait_until
from harness.faulty import FaultyServer
from harness.mcp import HttpClient, StdioClient, document_of

pytestmark = pytest.mark.threads
PATIENT = {"timeout_ms": 120_000}


class Endless:
    """A query that runs on the server until it is stopped."""

    def __init__(self, shop, mark):
        self.server, self.mark = shop.server, str(mark)
        self.sql = ("SELECT COUNT(*) FROM orders a, orders b, orders c, orders d"
                    f" WHERE a.id + b.id + c.id + d.id <> {mark}")

    def wait_for(self, count):
        wait_until(lambda: len(self.server.running_queries(self.mark)) == count)

    def start(self, client, count=1):
        request_id = client.start_query(self.sql)
        self.wait_for(count)
        return request_id


@pytest.fixture(scope="module")
def gateway(shop):
    agents = [agent(limits=PATIENT), agent("other"), agent("hasty", limits={"timeout_ms": 200})]
    with Gateway({**simple_settings(shop), "agents": agents}, http=True) as running:
        yield running


def test_closing_the_connection_stops_the_query(gateway, shop):
    endless = Endless(shop, 710001)
    with HttpClient(gateway) as client, HttpClient(gateway) as second:
        endless.start(client)
        assert second.rows("SELECT COUNT(*) FROM orders") == [[500]]
    endless.wait_for(0)


def test_closing_a_tls_connection_stops_the_query(shop, start_gateway, certificates):
    endless = Endless(shop, 710002)
    tls = {"certificate": certificates.cert, "key": certificates.key}
    gateway = start_gateway({**simple_settings(shop, limits=PATIENT), "tls": tls}, http=True)
    with HttpClient(gateway, tls=ssl.create_default_context(cafile=certificates.ca)) as client:
        endless.start(client)
    endless.wait_for(0)


def cancels(second, client, request_id):
    second.notify("notifications/cancelled", requestId=request_id)
    second.request("tools/list")  # by now a reply to `client` would have been written
    return bool(select.select([client.connection.sock], [], [], 0)[0])


def test_a_cancellation_without_a_session_reaches_nobody(gateway, shop):
    endless = Endless(shop, 710008)
    with HttpClient(gateway) as client, HttpClient(gateway) as sibling:
        assert not cancels(sibling, client, endless.start(client))
    endless.wait_for(0)


def test_a_cancellation_reaches_only_its_own_session(gateway, shop):
    endless = Endless(shop, 710003)
    with (HttpClient(gateway, modern=False) as client, HttpClient(gateway, modern=False) as sibling,
          HttpClient(gateway, "other", modern=False) as stranger):
        request_id = endless.start(client)
        stranger.headers["Mcp-Session-Id"] = client.headers["Mcp-Session-Id"]
        for second in sibling, stranger:
            assert not cancels(second, client, request_id)
        sibling.headers["Mcp-Session-Id"] = client.headers["Mcp-Session-Id"]
        sibling.notify("notifications/cancelled", requestId=request_id)
        assert client.response()[::2] == (200, b"")
        endless.wait_for(0)
        assert client.rows("SELECT COUNT(*) FROM orders") == [[500]]


def test_stdio_cancels_one_query_and_stops_the_rest_on_leaving(gateway, shop):
    endless = Endless(shop, 710004)
    with StdioClient.beside(gateway) as client:
        first = endless.start(client)
        endless.start(client, 2)
        client.notify("notifications/cancelled", requestId=first)
        endless.wait_for(1)
    endless.wait_for(0)


def test_a_timeout_is_a_tool_error(gateway, shop):
    endless = Endless(shop, 710005)
    with HttpClient(gateway, "hasty") as client:
        assert client.query(endless.sql)["error"]["code"] == "TIMEOUT"
    endless.wait_for(0)


def test_draining_answers_a_running_call_and_takes_no_new_one(shop, start_gateway):
    gateway = start_gateway(simple_settings(shop, limits=PATIENT), http=True)
    sql = "SELECT COUNT(*) + 710006 FROM people"
    with HttpClient(gateway) as client, HttpClient(gateway) as late:
        assert client.rows(sql) == [[710009]]
        with shop.connect() as admin:
            admin.query("LOCK TABLES people WRITE")
            client.start_query(sql)
            Endless(shop, 710006).wait_for(1)
            gateway.process.signal(signal.SIGTERM)
            wait_until(lambda: late.post(late.message("tools/list")).status == 503)
        assert document_of(client.receive()["result"])["rows"] == [[710009]]
        assert gateway.process.child.wait(60) == 0


def test_stopping_abandons_what_outlasts_the_drain(shop, start_gateway):
    endless = Endless(shop, 710007)
    gateway = start_gateway({**simple_settings(shop, limits=PATIENT), "drain_timeout_ms": 0},
                            http=True)
    with HttpClient(gateway) as client:
        endless.start(client)
        gateway.stop()
    endless.wait_for(0)


def test_the_schema_action_waits_for_the_first_catalog(shop, start_gateway):
    may_answer = threading.Event()

    def held_back(reply):
        may_answer.wait(60)
        yield reply

    with FaultyServer(shop.server) as slow:
        slow.fault = held_back
        gateway = start_gateway({
            **simple_settings(shop), "datasources": [datasource(slow, connect_timeout_ms=60_000)],
            "agents": [agent(limits=PATIENT), agent("hasty", limits={"timeout_ms": 100})],
        }, http=True)
        with HttpClient(gateway) as client, HttpClient(gateway, "hasty") as hasty:
            client.send(client.call_message(action="schema", table="orders"))
            with HttpClient(gateway) as leaver:
                leaver.send(leaver.call_message(action="schema"))
                assert hasty.schema()["error"]["code"] == "TIMEOUT"
            may_answer.set()
            tables = document_of(client.receive()["result"])["tables"]
        assert [each["name"] for each in tables] == ["orders"]

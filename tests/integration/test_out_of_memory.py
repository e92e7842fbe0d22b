"""When memory runs out, a client gets the right answer or is told so, and the gateway recovers."""
import contextlib
import http.client
import itertools
import json
import os
import ssl
import subprocess
import time

import pytest

from harness import (READGATE, agent, datasource, memory_kb, role, table, wait_until,
                     write_settings)
from harness.audit import records
from harness.gateway import environment
from harness.mcp import HttpClient, StdioClient, document_of
from harness.process import SECRET_VARIABLE, cap_memory
from harness.raw import LONG_DATA, Command, Reply, ServerError, command, packets, raw_connect
from harness.sqlite import write_file
from harness.starve import FOR_GOOD, Starver

MEBIBYTE = 2**20
NO_SUCH_COLUMN, AUDIT_UNAVAILABLE, UNAVAILABLE = 1054, 1026, 1429
DIGITS = "0123456789" * 200
REFUSED = "refused for lack of memory"
# The longer pieces of work have only every so many of their allocations fail.
STRIDE = int(os.environ.get("STARVE_STRIDE", 13))

# The gateway's own memory is the subject, so one kind of server will do.
pytestmark = pytest.mark.only("mariadb")
once_and_for_good = pytest.mark.parametrize("in_a_row", [1, FOR_GOOD], ids=["once", "for good"])


@pytest.fixture(scope="module")
def settings(shop, tmp_path_factory):
    notes = write_file(tmp_path_factory.mktemp("starved") / "notes.db",
                       "CREATE TABLE notes (id INTEGER, body TEXT, owner TEXT);"
                       "INSERT INTO notes VALUES (1, 'one', 'agent'), (2, 'two', 'other')")
    return {
        "datasources": [datasource(shop.server), {"id": "file", "sqlite": notes}],
        "mask_key_env": SECRET_VARIABLE,
        "audit": {"results": True},
        "roles": [
            role(table(shop, "orders", filter="tenant = :tenant"),
                 table(shop, "people", masks=[{"column": "email", "kind": "email"}]),
                 table(shop, "payroll", columns=["id"])),
            role({"schema": "main", "table": "notes", "columns": ["id", "body"],
                  "filter": "owner = :agent", "masks": [{"column": "body", "kind": "hash"}]},
                 name="filer", datasource="file")],
        "agents": [agent(roles=["reader", "filer"], attributes={"tenant": "acme"})],
    }


@pytest.fixture
def starver(tmp_path):
    return Starver(tmp_path)


@pytest.fixture
def start_starved(settings, start_gateway, starver):
    def start(**keys):
        running = start_gateway({**settings, **keys}, http=True, env=starver.env)
        running.env = environment()  # for its commands
        return running
    return start


@pytest.fixture
def gateway(start_starved):
    return start_starved()


def assert_right_or_refused(starver, work, **sweep):
    """`work` returns REFUSED or its outcome. After each failure it must come to work again."""
    expected = work()
    assert expected != REFUSED
    refusals = 0
    for outcome in starver.sweep(work, **sweep):
        assert outcome in (expected, REFUSED)
        refusals += outcome == REFUSED
        assert wait_until(lambda: (again := work()) != REFUSED and [again]) == [expected]
    assert refusals > 0


def on_the_wire(gateway, conversation, **login):
    try:
        with raw_connect(gateway, **login) as client:
            return conversation(client)
    except (ConnectionError, ssl.SSLError):
        return REFUSED
    except ServerError as error:
        starved = "memory" in error.message or error.number == AUDIT_UNAVAILABLE
        return REFUSED if starved else error.reply


def text_queries(client):
    client.query("SET time_zone = '+02:00', @readgate_run_id = 'run'")
    replies = [client.query(sql) for sql in (
        "SELECT id, email, name FROM people ORDER BY id",
        "SELECT REPEAT(tenant, 10000) FROM orders ORDER BY id LIMIT 2",
        "SELECT CAST(name AS SIGNED) FROM (SELECT 'zo' name UNION SELECT 'e') t", "SHOW WARNINGS",
        "SELECT @@time_zone")]
    with pytest.raises(ServerError) as refusal:
        client.query("SELECT salary FROM payroll")
    if refusal.value.number != NO_SUCH_COLUMN:
        raise refusal.value
    return replies, refusal.value.reply


def prepared_statements(client):
    statement = client.prepare("SELECT id, note, amount > ?, ? FROM orders ORDER BY id LIMIT ?")
    client.send_long_data(statement, 1, b"long" * 100)
    first = client.execute(statement, [2, LONG_DATA, 3])
    columns = client.execute(statement, [3, "short", "3"], cursor=True).columns
    return first, client.fetch(statement, columns, 10)


def read_notes(client):
    return client.query_prepared("SELECT id, body FROM notes WHERE id < ?", [5])


def metadata(client):
    return client.query("SELECT GROUP_CONCAT(UPPER(column_name) ORDER BY column_name)"
                        " FROM information_schema.columns WHERE table_name LIKE 'peo%'")


@once_and_for_good
@pytest.mark.parametrize("conversation, collation", [
    (text_queries, 45), (text_queries, 8), (prepared_statements, 45), (metadata, 45)],
    ids=["text", "latin1", "prepared", "metadata"])
def test_mysql_protocol(gateway, shop, starver, conversation, collation, in_a_row):
    assert_right_or_refused(
        starver,
        lambda: on_the_wire(gateway, conversation, database=shop.name, collation=collation),
        in_a_row=in_a_row)


def test_sqlite_file(gateway, starver):
    assert_right_or_refused(starver, lambda: on_the_wire(gateway, read_notes, user="agent+file"))


@once_and_for_good
def test_a_new_upstream_connection(gateway, settings, shop, starver, in_a_row):
    def renew_pool():
        server, file = settings["datasources"]
        gateway.reload({**settings, "datasources": [{**server, "pool_size": next(sizes)}, file]})

    def count(client):
        return client.query(f"SELECT COUNT(*) FROM {shop.name}.people")

    sizes = itertools.cycle([2, 3])
    assert_right_or_refused(starver, lambda: on_the_wire(gateway, count), in_a_row=in_a_row,
                            before=renew_pool)


def test_the_first_look_at_metadata(gateway, starver):
    assert_right_or_refused(starver, lambda: on_the_wire(gateway, metadata), stride=STRIDE**2,
                            before=gateway.reload)


def outcome_of(reply):
    if "error" in reply:
        assert reply["error"] == {"code": -32603, "message": "out of memory"}
        return REFUSED
    document = document_of(reply["result"])
    document.pop("invocation_id", None)
    code = document.get("error", {}).get("code")
    return REFUSED if code in ("OUT_OF_MEMORY", "AUDIT_UNAVAILABLE") else document


def calls(shop):
    return {
        "query": {"sql": f"SELECT id, email, ?, HEX(?), SHA1('{DIGITS}')"
                         f" FROM {shop.name}.people ORDER BY id",
                  "params": ["a\0b", {"base64": "AAEC"}]},
        "schema": {"action": "schema", "search": "mail"}}


def over_http(gateway, arguments, chunked=False, **options):
    try:
        with HttpClient(gateway, **options) as client:
            message = client.call_message(**arguments)
            body = json.dumps(message).encode()
            if chunked:  # in such a way that the JSON would be valid without the middle chunk
                chunks = [*body.partition(DIGITS.encode()), b""]
                body = b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in chunks)
            client.send(body, {"Mcp-Method": "tools/call", "Mcp-Name": "execute",
                               "Transfer-Encoding": "chunked" if chunked else None})
            response = client.response()
    except (ConnectionError, ssl.SSLError, http.client.IncompleteRead):
        return REFUSED
    if response.status == 503:
        return REFUSED if b"out of memory" in response.body else response
    return outcome_of(json.loads(response.body)) if response.status == 200 else response.status


@once_and_for_good
@pytest.mark.parametrize("call, chunked", [("query", False), ("query", True), ("schema", False)])
def test_mcp_over_http(gateway, shop, starver, call, chunked, in_a_row):
    assert_right_or_refused(starver, lambda: over_http(gateway, calls(shop)[call], chunked),
                            in_a_row=in_a_row)
    # No call was made of a request with some bytes missing.
    assert len({record["sql"] for record in records(gateway, "--state", "succeeded")}) == 1


def test_tls(start_starved, shop, starver, certificates):
    gateway = start_starved(tls={"certificate": certificates.cert, "key": certificates.key})
    tls = ssl.create_default_context(cafile=certificates.ca)
    for work in (lambda: over_http(gateway, calls(shop)["query"], tls=tls),
                 lambda: on_the_wire(gateway, prepared_statements, database=shop.name, tls=tls)):
        assert_right_or_refused(starver, work, stride=STRIDE)


@pytest.mark.parametrize("call", ["query", "schema"])
def test_mcp_on_stdio(gateway, shop, starver, call):
    def ask():
        client.send(client.call_message(**calls(shop)[call]))
        return outcome_of(client.receive())

    with StdioClient("-c", gateway.config, "--agent", "agent", env=starver.env) as client:
        gateway.stop()
        assert_right_or_refused(starver, ask)


@pytest.mark.unsanitized
def test_a_line_on_stdio_that_does_not_fit_is_refused(settings, tmp_path):
    config = write_settings(tmp_path / "readgate.conf", settings)
    with StdioClient("-c", config, "--agent", "agent") as client:
        assert client.rows("SELECT 1") == [[1]]
        cap_memory(client.child.pid, 1)
        client.start_query("SELECT 2" + " " * 4_000_000)
        assert outcome_of(client.receive()) == REFUSED
        wait_until(lambda: client.query("SELECT 3").get("rows") == [[3]])


@pytest.mark.parametrize("new_source, stride", [(False, 1), (True, STRIDE)])
def test_a_reload_keeps_all_of_the_policy_or_fails(gateway, settings, shop, starver, new_source,
                                                   stride):
    def rename_source():
        (server, file), (reader, filer) = settings["datasources"], settings["roles"]
        name = f"db{next(numbers) if new_source else ''}"
        gateway.configure({**settings, "datasources": [{**server, "id": name}, file],
                           "roles": [{**reader, "datasource": name}, filer]})

    def look(client):
        return [client.query(sql) for sql in (
            "SELECT * FROM people ORDER BY id", "SELECT COUNT(*) FROM orders",
            "SELECT * FROM payroll ORDER BY id", "SHOW CREATE TABLE orders")]

    def replies():
        outcome = on_the_wire(gateway, look, database=shop.name)
        # A new datasource whose catalog found no memory is unavailable until the next reading.
        unread = isinstance(outcome, Reply) and outcome.error.number == UNAVAILABLE
        return outcome != REFUSED and not unread and outcome

    numbers, expected = itertools.count(), replies()
    for logged in starver.sweep(gateway.reload, stride=stride, before=rename_source):
        assert "reloaded" in logged or "memory" in logged
        assert wait_until(replies) == expected


def test_the_audit_store_gets_whole_records(gateway, shop, starver):
    def call_and_store():
        sql = f"SELECT id, ? FROM people WHERE id < 3 /* {time.monotonic()} */ ORDER BY id"
        if on_the_wire(gateway, lambda client: client.query_prepared(sql, [7]),
                       database=shop.name) != REFUSED:
            answered.append(sql)
            gateway.cli("audit", "list")  # which waits for the writer

    answered = []
    for _ in starver.sweep(call_and_store):
        wait_until(lambda: gateway.get("/readyz")[0] == 200)
    stored = {record["sql"]: record for record in records(gateway)}
    for sql in answered:
        record = stored[sql]
        assert (record["parameters"], record["rows"]) == ([7], 2)
        assert record["results_cut"] or record["results"]["rows"] == [[1, 7], [2, 7]]


@pytest.mark.unsanitized
def test_a_command_prints_all_or_nothing_and_does_not_blame_the_store(settings, starver, tmp_path):
    def query():
        return subprocess.run([READGATE, "query", "-c", config, "--agent", "agent",
                               "SELECT * FROM notes"], env=environment(starver.env),
                              capture_output=True, text=True, timeout=60)

    config = write_settings(tmp_path / "readgate.conf", {
        **settings, "datasources": settings["datasources"][1:], "roles": settings["roles"][1:],
        "agents": [agent(roles=["filer"])]})
    expected = query().stdout
    assert "(1 row)" in expected
    for done in starver.sweep(query, stride=STRIDE):
        assert done.stdout == (expected if done.returncode == 0 else "")
        assert "damaged" not in done.stderr and "Success" not in done.stderr


def fill_heap_and_empty_it(stack, gateway):
    """Leaves the heap with all that the cap allows: free, except for one block at its end."""
    unfinished = packets(command(Command.QUERY, b" " * (2 * MEBIBYTE - 1000)))[:-1]
    hogs = [stack.enter_context(raw_connect(gateway)) for _ in range(24)]
    before = memory_kb(gateway.pid, "RssAnon") - 1500  # some of it is free, and is used again
    for count, hog in enumerate(hogs, 1):
        hog.socket.sendall(unfinished)
        wait_until(lambda: memory_kb(gateway.pid, "RssAnon") > before + 1900 * count)
    gateway.cap_memory(0)
    for hog in hogs[:-2]:
        hog.close()


@pytest.mark.unsanitized
@pytest.mark.parametrize("workers", [1, 2])
def test_every_thread_can_use_what_clients_have_given_back(settings, shop, start_gateway, workers):
    def answers(conversation, **login):
        outcome = wait_until(
            lambda: (given := on_the_wire(gateway, conversation, **login)) != REFUSED and given, 10)
        return len(outcome.rows) == 1

    def count(client):
        return client.query("SELECT COUNT(*) FROM people")

    gateway = start_gateway({**settings, "workers": workers})
    with contextlib.ExitStack() as stack:
        fill_heap_and_empty_it(stack, gateway)
        # Each of these is the first to need some thread, and so its stack.
        assert answers(count, database=shop.name)
        assert answers(metadata)
        assert answers(read_notes, user="agent+file")
        (server, file), (reader, filer) = settings["datasources"], settings["roles"]
        assert "reloaded" in gateway.reload({
            **gateway.settings, "datasources": [{**server, "id": "new"}, file],
            "roles": [{**reader, "datasource": "new"}, filer]})
        assert answers(count, database=shop.name)
        assert sum(record["state"] == "succeeded" for record in records(gateway)) == 4

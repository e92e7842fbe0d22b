"""No answer goes unrecorded: not after kill -9, and not when the store cannot be written."""
import collections
import contextlib
import itertools
import os
import resource
import shutil
import sqlite3
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pymysql
import pytest

from harness import READGATE, Gateway, agent, fetch, simple_settings, wait_until
from harness.audit import records
from harness.mcp import HttpClient, StdioClient
from harness.raw import raw_connect

LOAD_SECONDS = float(os.environ.get("READGATE_LOAD_SECONDS", 1.5))
UNRECORDABLE, CANCELLED = 1026, 1317
BOUND_BY_FILE_MODES = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0) + [READGATE]

pytestmark = pytest.mark.only("mariadb")


def numbered(number):
    return f"SELECT id, {number} FROM people WHERE id = 1"


def ask_until(stop, connection, numbers, answered):
    while not stop.is_set():
        sql = numbered(next(numbers))
        fetch(connection, sql)
        answered.append(sql)


def error_number(connection, sql):
    error = connection.query(sql, check=False).error
    return error and error.number


@pytest.mark.parametrize("restart", [True, False])
def test_kill_9_under_load_loses_no_answered_call(shop, start_gateway, restart):
    gateway = start_gateway({**simple_settings(shop), "workers": 2})
    slow = ("SELECT COUNT(*) FROM orders a, orders b, orders c, orders d"
            " WHERE a.id + b.id + c.id + d.id <> 510001")
    connections = [gateway.connect(database=shop.name) for _ in range(5)]
    stop, numbers, answered = threading.Event(), itertools.count(), []
    with ThreadPoolExecutor(5) as threads:
        for connection in connections[1:]:
            threads.submit(ask_until, stop, connection, numbers, answered)
        try:
            wait_until(lambda: len(answered) > 1000)
            threads.submit(fetch, connections[0], slow)
            wait_until(lambda: shop.server.running_queries("510001"))
        finally:
            gateway.kill()
    for thread in shop.server.running_queries("510001"):
        with contextlib.suppress(pymysql.OperationalError):  # it has ended by itself
            shop.server.run(f"KILL {thread}")
    if restart:
        gateway.start()

    states = collections.defaultdict(list)
    for record in records(gateway):
        states[record["sql"]].append(record["state"])
    assert all(states.pop(sql) == ["succeeded"] for sql in answered)
    assert states.pop(slow) == ["interrupted"]
    assert len(states) <= 4
    assert all(found in (["interrupted"], ["succeeded"]) for found in states.values())


@contextlib.contextmanager
def writes_failing(gateway):
    """A limit on the size of files fails every write, even for root."""
    limits = resource.prlimit(gateway.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(gateway.pid, resource.RLIMIT_FSIZE, (4096, limits[1]))
    yield
    with contextlib.suppress(ProcessLookupError):
        resource.prlimit(gateway.pid, resource.RLIMIT_FSIZE, limits)


@contextlib.contextmanager
def store_locked(gateway):
    with contextlib.closing(sqlite3.connect(gateway.folder / "audit.db", timeout=30)) as store:
        store.execute("BEGIN IMMEDIATE")
        yield


@contextlib.contextmanager
def store_moved(gateway):
    moved = (gateway.folder / "audit.db").rename(gateway.folder / "moved.db")
    yield
    moved.rename(gateway.folder / "audit.db")


@contextlib.contextmanager
def store_replaced(gateway):
    with store_moved(gateway):
        (gateway.folder / "audit.db").touch()
        yield


@contextlib.contextmanager
def store_write_protected(gateway):
    (gateway.folder / "audit.db").chmod(0o400)
    yield
    (gateway.folder / "audit.db").chmod(0o600)


@contextlib.contextmanager
def store_migrated_by_another_version(gateway):
    with contextlib.closing(sqlite3.connect(gateway.folder / "audit.db", timeout=30)) as store:
        (version,), = store.execute("PRAGMA user_version")
        store.execute("PRAGMA user_version = 99")
        yield
        store.execute(f"PRAGMA user_version = {version}")


def check_refusal_and_recovery(gateway, shop, fault):
    connection = raw_connect(gateway, shop.name)
    numbers, answered = itertools.count(), []

    def ask():
        sql = numbered(next(numbers))
        if (error := error_number(connection, sql)) is None:
            answered.append(sql)
        return error

    assert ask() is None
    with HttpClient(gateway, "agent") as http, fault:
        assert wait_until(ask) == UNRECORDABLE
        with shop.server.general_log() as seen:
            assert error_number(connection, numbered(510002)) == UNRECORDABLE
            assert error_number(connection, "DROP TABLE people") == UNRECORDABLE
            assert connection.query_prepared(numbered(510002), check=False).error.number == (
                UNRECORDABLE)
            assert http.query("SELECT 510002")["error"]["code"] == "AUDIT_UNAVAILABLE"
            assert "510002" not in str(seen())
        assert gateway.get("/readyz")[0] == 503
    wait_until(lambda: ask() is None)
    connection.close()
    assert [record["sql"] for record in records(gateway, "--state", "succeeded")] == answered
    assert gateway.log.count("refusing calls") == gateway.log.count("takes records again") == 1


@pytest.mark.parametrize("fault", [writes_failing, store_locked, store_moved, store_replaced,
                                   store_write_protected, store_migrated_by_another_version])
def test_calls_are_refused_while_the_store_is_unwritable(shop, start_gateway, fault):
    gateway = start_gateway(simple_settings(shop), http=True, program=BOUND_BY_FILE_MODES)
    check_refusal_and_recovery(gateway, shop, fault(gateway))


def test_a_call_that_cannot_be_recorded_costs_no_budget(shop, start_gateway):
    gateway = start_gateway(simple_settings(shop, hourly_budget={"calls": 1}), http=True)
    with raw_connect(gateway, shop.name) as connection:
        with store_moved(gateway):
            wait_until(lambda: gateway.get("/readyz")[0] == 503)
            assert error_number(connection, numbered(1)) == UNRECORDABLE
        wait_until(lambda: gateway.get("/readyz")[0] == 200)
        assert error_number(connection, numbered(2)) is None


@contextlib.contextmanager
def cancellations_unreadable(gateway):
    with contextlib.closing(sqlite3.connect(gateway.folder / "audit.db", timeout=30)) as store:
        store.execute("ALTER TABLE cancellations RENAME TO elsewhere")
        yield


@pytest.mark.unsanitized  # a sanitizer needs descriptors of its own
@pytest.mark.parametrize("fault", [cancellations_unreadable, Gateway.without_descriptors])
def test_a_run_that_may_be_cancelled_is_refused_if_the_store_cannot_tell(shop, start_gateway,
                                                                         fault):
    gateway = start_gateway(simple_settings(shop))
    with raw_connect(gateway, shop.name) as connection:
        assert error_number(connection, numbered(1)) is None
        connection.query("SET @readgate_run_id = 'doomed'")
        gateway.cli("cancel", "doomed", check=True)
        with fault(gateway):
            assert error_number(connection, numbered(2)) in (UNRECORDABLE, CANCELLED)


def ask_until_refused(gateway, shop):
    """Returns the statements that were answered, as fast as they can be."""
    with contextlib.closing(raw_connect(gateway, shop.name)) as connection:
        statements = map(numbered, itertools.count())
        return list(itertools.takewhile(
            lambda sql: error_number(connection, sql) != UNRECORDABLE, statements))


def log_deleted(gateway):
    records(gateway)
    (gateway.folder / "audit.db-wal").unlink()
    return contextlib.nullcontext()


@pytest.mark.parametrize("fault", [writes_failing, store_locked, store_moved, log_deleted])
def test_calls_answered_before_a_fault_is_noticed_survive_kill_9(shop, start_gateway, fault):
    gateway = start_gateway(simple_settings(shop))
    gateway.query("SELECT 1")
    with fault(gateway):
        answered = ask_until_refused(gateway, shop)
        gateway.kill()
    gateway.start()
    stored = records(gateway, "--state", "succeeded")
    assert [record["sql"] for record in stored] == ["SELECT 1", *answered]


def test_calls_in_a_deleted_journal_reach_the_store(shop, start_gateway):
    gateway = start_gateway(simple_settings(shop))
    gateway.query("SELECT 1")
    shutil.rmtree(gateway.folder / "audit.db.d")
    answered = ask_until_refused(gateway, shop)
    gateway.stop()
    assert [record["sql"] for record in records(gateway)] == ["SELECT 1", *answered]


def test_mcp_on_stdio_refuses_calls_while_the_store_is_unwritable(shop, start_gateway):
    gateway = start_gateway(simple_settings(shop))
    numbers, answered = itertools.count(), []

    def ask():
        sql = numbered(next(numbers))
        if "error" not in (document := client.query(sql)):
            answered.append(sql)
        return document.get("error", {}).get("code")

    with StdioClient.beside(gateway) as client:
        assert ask() is None
        with writes_failing(client.child):
            assert wait_until(ask) == "AUDIT_UNAVAILABLE"
            with shop.server.general_log() as seen:
                assert client.query("SELECT 510003")["error"]["code"] == "AUDIT_UNAVAILABLE"
                assert "510003" not in str(seen())
        wait_until(lambda: ask() is None)
    assert [record["sql"] for record in records(gateway, "--state", "succeeded")] == answered


def check_commands_answer_nothing(gateway, shop, **options):
    call = ('{"jsonrpc":"2.0","id":1,"method":"tools/call",'
            '"params":{"name":"execute","arguments":{"sql":"SELECT 510004 + 1"}}}')
    with shop.server.general_log() as seen:
        query = gateway.cli("query", "--agent", "agent", "SELECT 510004 + 1", **options)
        mcp = gateway.cli("mcp", "--agent", "agent", input=call, **options)
        assert "510004" not in str(seen())
    assert (query.returncode, query.stdout) == (1, "") and "audit" in query.stderr
    assert "510005" not in mcp.stdout and "audit" in mcp.stderr


def test_commands_answer_nothing_if_they_cannot_write(shop, start_gateway):
    check_commands_answer_nothing(
        start_gateway(simple_settings(shop)), shop,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)))


@pytest.fixture
def small_disk(tmp_path):
    mount = ["mount", "-t", "tmpfs", "-o", "size=4m", "readgate-test", tmp_path]
    if subprocess.run(mount, capture_output=True).returncode != 0:
        pytest.skip("needs the right to mount a small file system")
    yield tmp_path
    subprocess.run(["umount", tmp_path], check=True)


@contextlib.contextmanager
def disk_full(folder):
    (folder / "filler").write_bytes(bytes(shutil.disk_usage(folder).free - 100_000))
    with contextlib.suppress(OSError):
        (folder / "rest").write_bytes(bytes(1_000_000))
    assert shutil.disk_usage(folder).free == 0
    yield
    (folder / "filler").unlink()
    (folder / "rest").unlink()


def test_calls_are_refused_while_the_disk_is_full(shop, small_disk):
    settings = {**simple_settings(shop), "audit": {"path": small_disk / "audit.db"}}
    with Gateway(settings, http=True) as gateway:
        check_refusal_and_recovery(gateway, shop, disk_full(small_disk))
        assert "full" in gateway.log
        with disk_full(small_disk):
            check_commands_answer_nothing(gateway, shop)


def test_calls_are_refused_before_the_disk_is_quite_full(shop, small_disk):
    settings = {**simple_settings(shop), "audit": {"path": small_disk / "audit.db"}}
    with Gateway(settings) as gateway:
        (small_disk / "filler").write_bytes(bytes(shutil.disk_usage(small_disk).free - 100_000))
        wait_until(lambda: "its disk is full" in gateway.log, 10)
        (small_disk / "filler").unlink()


def make_newer(path):
    with contextlib.closing(sqlite3.connect(path)) as store:
        store.execute("PRAGMA user_version = 99")


def damage(path):
    path.write_bytes(path.read_bytes()[:3 * 8192])


@pytest.mark.parametrize("spoil, complaint", [(make_newer, "newer readgate"), (damage, "damaged")])
def test_unusable_store_is_refused_and_left_untouched(shop, start_gateway, spoil, complaint):
    gateway = start_gateway(simple_settings(shop))
    gateway.query("SELECT 1")
    gateway.stop()
    path = gateway.folder / "audit.db"
    spoil(path)
    before = path.read_bytes()
    for command in (["serve"], ["query", "--agent", "agent", "SELECT 1"], ["audit", "list"],
                    ["cancel", "run"]):
        done = gateway.cli(*command)
        assert (done.returncode, done.stdout) == (1, "")
        assert complaint in done.stderr and str(path) in done.stderr
    assert path.read_bytes() == before


def test_write_protected_store_stops_start_up(shop, start_gateway):
    gateway = start_gateway(simple_settings(shop), program=BOUND_BY_FILE_MODES)
    gateway.stop()
    with store_write_protected(gateway), pytest.raises(RuntimeError, match="not writable"):
        gateway.start()


def test_retention_by_size_keeps_the_newest_calls(shop, start_gateway):
    gateway = start_gateway({**simple_settings(shop), "audit": {"max_size_mb": 1}})
    connection = gateway.connect(database=shop.name)
    for number in range(60):
        fetch(connection, f"SELECT {number} /* {os.urandom(25_000).hex()} */")
    wait_until(lambda: len(records(gateway)) < 20)
    kept = [int(record["sql"].split()[1]) for record in records(gateway)]
    assert len(kept) > 10 and kept == list(range(60 - len(kept), 60))


@pytest.mark.threads
def test_four_agents_on_two_gateways_beside_eight_readers(shop, start_gateway):
    names = ["a", "b", "c", "d"]
    settings = {**simple_settings(shop), "agents": [agent(name) for name in names], "workers": 2}
    first = start_gateway(settings)
    second = start_gateway({**settings, "audit": {"path": first.folder / "audit.db"}})
    stop, numbers, answered = threading.Event(), itertools.count(), []

    def read(command):
        while not stop.is_set():
            done = first.cli("audit", command, "--limit", 100)
            assert done.returncode == 0 and "locked" not in done.stderr, done.stderr

    with ThreadPoolExecutor(12) as threads:
        work = [threads.submit(ask_until, stop, gateway.connect(name, shop.name), numbers, answered)
                for name, gateway in zip(names, [first, second] * 2)]
        work += [threads.submit(read, command) for command in ["list", "export"] * 4]
        time.sleep(LOAD_SECONDS)
        stop.set()
    for future in work:
        future.result()
    found = records(second)
    assert answered and sorted(record["sql"] for record in found) == sorted(answered)
    assert len({record["invocation_id"] for record in found}) == len(found)
    assert "audit store" not in first.log + second.log


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_files_that_root_makes_belong_to_the_owner_of_the_store(shop):
    with Gateway(simple_settings(shop, run_budget={"calls": 9})) as gateway:
        gateway.stop()
        shutil.rmtree(gateway.folder / "audit.db.d")
        os.chown(gateway.folder / "audit.db", 54321, 54321)
        gateway.start()
        gateway.query("SELECT 1")
        files = [*gateway.folder.glob("audit.db*"), *gateway.folder.glob("audit.db.d/*")]
        assert [path.stat().st_uid for path in files] == [54321] * 6

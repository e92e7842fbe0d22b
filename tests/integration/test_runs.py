"""Budgets bound a run, and `readgate cancel` stops one."""
import itertools
import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pymysql
import pytest

from harness import Gateway, agent, fetch, memory_kb, simple_settings, wait_until
from harness.audit import records
from harness.mcp import HttpClient, StdioClient
from harness.raw import raw_connect

PATIENT = {"timeout_ms": 120_000}
AGENTS = [
    agent(limits=PATIENT),
    agent("calls", run_budget={"calls": 25}),
    agent("rows", run_budget={"rows": 100}),
    agent("cut", run_budget={"rows": 10}, limits={"on_overflow": "truncate"}),
    agent("bytes", run_budget={"bytes": 2000}),
    agent("time", run_budget={"time_ms": 400}, limits=PATIENT),
    agent("hourly", hourly_budget={"calls": 4}),
]


@pytest.fixture(scope="module")
def gateway(shop):
    with Gateway({**simple_settings(shop), "agents": AGENTS, "workers": 3}, http=True) as running:
        yield running


def endless(shop, mark):
    orders = f"{shop.name}.orders"
    return (f"SELECT COUNT(*) FROM {orders} a, {orders} b, {orders} c, {orders} d"
            f" WHERE a.id + b.id + c.id + d.id <> {mark}")


def join_run(gateway, shop, user, run_id):
    connection = raw_connect(gateway, shop.name, user)
    connection.query(f"SET @readgate_run_id = '{run_id}'")
    return connection


def spend_in_parallel(gateway, shop, user, sql):
    """Six connections of one run ask until they are refused. Returns all their replies."""
    def spend(_):
        with join_run(gateway, shop, user, user) as connection:
            replies = [connection.query(sql, check=False)]
            while replies[-1].error is None and len(replies) < 200:
                replies.append(connection.query(sql, check=False))
            return replies

    with ThreadPoolExecutor(6) as threads:
        return list(itertools.chain(*threads.map(spend, range(6))))


def assert_all_refused_by(replies, budget):
    errors = [reply.error for reply in replies if reply.error]
    assert [(error.number, budget in error.message) for error in errors] == [(1226, True)] * 6


@pytest.mark.threads
def test_parallel_calls_get_exactly_the_budget_of_calls(gateway, shop):
    replies = spend_in_parallel(gateway, shop, "calls", "SELECT id FROM people")
    assert len([reply for reply in replies if reply.error is None]) == 25
    assert_all_refused_by(replies, "run_budget.calls = 25")
    assert len(records(gateway, "--run", "calls", "--state", "rejected")) == 6
    with join_run(gateway, shop, "calls", "another") as connection:
        assert len(connection.query("SELECT id FROM people").rows) == 3


@pytest.mark.threads
def test_parallel_calls_get_exactly_the_budget_of_rows(gateway, shop):
    replies = spend_in_parallel(gateway, shop, "rows", "SELECT id FROM orders LIMIT 7")
    assert sum(len(reply.rows) for reply in replies) <= 100
    assert sum(record["rows"] for record in records(gateway, "--run", "rows")) == 100
    assert all(len(reply.rows) == 7 for reply in replies if reply.error is None)
    assert_all_refused_by(replies, "run_budget.rows = 100")


@pytest.mark.threads
def test_parallel_calls_stay_within_the_budget_of_bytes(gateway, shop):
    replies = spend_in_parallel(gateway, shop, "bytes", "SELECT REPEAT('x', 90) FROM people")
    assert 1500 < sum(len(cell) for reply in replies for cell, in reply.rows) <= 2000
    assert_all_refused_by(replies, "run_budget.bytes = 2000")


@pytest.mark.threads
def test_time_budget_stops_running_queries(gateway, shop):
    assert_all_refused_by(spend_in_parallel(gateway, shop, "time", endless(shop, 500001)),
                          "run_budget.time_ms = 400")
    assert sum(record["duration_us"] for record in records(gateway, "--run", "time")) > 200_000
    wait_until(lambda: not shop.server.running_queries("500001"))


def test_refused_statements_are_calls_too(gateway, shop):
    with join_run(gateway, shop, "calls", "probing") as connection:
        errors = [connection.query(f"SELECT 1 FROM guess{number}", check=False).error.number
                  for number in range(27)]
        assert errors == [1146] * 25 + [1226] * 2
        assert connection.query("SELECT id FROM people", check=False).error.number == 1226
    assert [record["error_code"] for record in records(gateway, "--run", "probing")] == [
        *["NO_SUCH_TABLE"] * 25, *["OVER_BUDGET"] * 3]


def test_result_that_a_budget_cuts_says_so(gateway, shop):
    sql = f"SELECT id FROM {shop.name}.orders LIMIT 7"
    with HttpClient(gateway, "cut") as client:
        whole, cut, refused = (client.query(sql, run_id="cut") for _ in range(3))
    assert (whole["row_count"], whole["truncated"]) == (7, False)
    assert (cut["row_count"], cut["evidence_status"]) == (3, "PARTIAL_EVIDENCE")
    assert "run_budget.rows" in cut["warning"]
    assert refused["error"]["code"] == "OVER_BUDGET"


def test_hourly_budget_spans_runs_fronts_and_processes(gateway, shop):
    sql = f"SELECT id FROM {shop.name}.people"
    with HttpClient(gateway, "hourly") as http, StdioClient.beside(gateway, "hourly") as stdio:
        assert gateway.query(sql, "hourly") and http.rows(sql) and stdio.rows(sql)
        assert gateway.cli("query", "--agent", "hourly", sql).returncode == 0
        for client in (http, stdio):
            assert "hourly_budget.calls = 4" in client.query(sql, run_id="new")["error"]["message"]
    assert gateway.cli("query", "--agent", "hourly", sql).returncode == 3
    with pytest.raises(pymysql.MySQLError, match="1226"):
        gateway.query(sql, "hourly")


def test_budgets_and_cancellations_survive_kill_9(shop, start_gateway):
    gateway = start_gateway(simple_settings(shop, run_budget={"calls": 2},
                                            hourly_budget={"calls": 3}))

    def outcome(run_id):
        with join_run(gateway, shop, "agent", run_id) as connection:
            error = connection.query("SELECT id FROM people", check=False).error
        return error.message if error else "answered"

    assert outcome("one") == "answered"
    gateway.kill()
    assert "no call of this run" in gateway.cli("cancel", "doomed").stderr
    gateway.start()
    assert "cancelled" in outcome("doomed")
    assert outcome("one") == "answered" and "run_budget" in outcome("one")
    assert outcome("two") == "answered" and "hourly_budget" in outcome("two")


@pytest.mark.threads
def test_cancel_stops_a_run_on_every_front_and_no_other_run(gateway, shop):
    sql = endless(shop, 500002)
    with (join_run(gateway, shop, "agent", "doomed") as wire,
          join_run(gateway, shop, "agent", "spared") as spared,
          HttpClient(gateway, "agent") as http, StdioClient.beside(gateway, "agent") as stdio,
          ThreadPoolExecutor() as threads):
        stopped = [threads.submit(lambda: wire.query(sql, check=False).error.number),
                   threads.submit(lambda: http.query(sql, run_id="doomed")["error"]["code"]),
                   threads.submit(lambda: stdio.query(sql, run_id="doomed")["error"]["code"])]
        going_on = threads.submit(spared.query, sql, check=False)
        try:
            wait_until(lambda: len(shop.server.running_queries("500002")) == 4)
            assert len(records(gateway, "--run", "doomed", "--state", "running")) == 3

            done = gateway.cli("cancel", "doomed")
            assert (done.returncode, done.stdout, done.stderr) == (0, "cancelled run doomed\n", "")
            assert [future.result(30) for future in stopped] == [1317, "CANCELLED", "CANCELLED"]
            wait_until(lambda: len(shop.server.running_queries("500002")) == 1)
            assert not going_on.done()
        finally:
            gateway.cli("cancel", "doomed")
            gateway.cli("cancel", "spared")

        with shop.server.general_log() as seen:
            assert wire.query("SELECT 500003 FROM people", check=False).error.number == 1317
            later = gateway.cli("query", "--agent", "agent", "--json", "--run-id", "doomed",
                                "SELECT 500003")
            assert json.loads(later.stdout)["error"]["code"] == "CANCELLED"
            assert "500003" not in str(seen())
        wire.query("SET @readgate_run_id = 'fresh'")
        assert len(wire.query("SELECT id FROM people").rows) == 3
    assert sorted(record["state"] for record in records(gateway, "--run", "doomed")) == [
        *["cancelled"] * 3, *["rejected"] * 2]


@pytest.mark.only("mariadb")
def test_cancel_says_when_a_gateway_does_not_answer(gateway, shop):
    gateway.process.signal(signal.SIGSTOP)
    try:
        done = gateway.cli("cancel", "frozen")
    finally:
        gateway.process.signal(signal.SIGCONT)
    assert done.returncode == 1 and "not confirmed" in done.stderr


@pytest.mark.only("mariadb")
@pytest.mark.unsanitized
def test_memory_stays_bounded_however_many_runs_are_invented(shop, start_gateway):
    gateway = start_gateway(simple_settings(shop, run_budget={"calls": 5}))
    connection = gateway.connect(database=shop.name,
                                 client_flag=pymysql.constants.CLIENT.MULTI_STATEMENTS)
    names = (f"{number:0200}" for number in itertools.count())

    def invent(count):
        for _ in range(count // 100):
            fetch(connection, "".join(f"SET @readgate_run_id = '{name}'; SELECT 1 FROM people;"
                                      for name in itertools.islice(names, 100)))
        return memory_kb(gateway.pid, "RssAnon")

    warm = invent(4000)
    assert invent(int(os.environ.get("READGATE_INVENTED_RUNS", 12_000))) - warm < 2000

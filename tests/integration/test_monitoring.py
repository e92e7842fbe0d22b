"""/metrics, /healthz, /readyz and the log."""
import contextlib
import re
import shutil
import signal
import subprocess

import pymysql
import pytest

from harness import (SECRET, Gateway, agent, datasource, fetch, free_port, simple_settings,
                     wait_until)
from harness.raw import Command, command, raw_connect

pytestmark = [pytest.mark.threads, pytest.mark.only("mariadb")]

ODD_NAME = 'o"dd \\ é'
ENDLESS = "SELECT SUM(a.id * b.id + c.id * d.id) FROM orders a, orders b, orders c, orders d"


@pytest.fixture(scope="module")
def gateway(shop):
    settings = simple_settings(shop) | {
        "workers": 2,
        "datasources": [datasource(shop.server, max_lag_s=5,
                                   hosts=[shop.server.address, f"127.0.0.1:{free_port()}"])],
        "agents": [agent(), agent(ODD_NAME), agent("hasty", limits={"timeout_ms": 300}),
                   agent("single", limits={"max_concurrent": 1, "timeout_ms": 60000})]}
    with Gateway(settings, http=True) as running:
        yield running


def metrics(gateway):
    status, page = gateway.get("/metrics")
    assert status == 200
    samples = [line.rsplit(" ", 1) for line in page.splitlines() if not line.startswith("#")]
    return {name.removeprefix("readgate_"): float(value) for name, value in samples}


def test_calls_are_counted_by_agent_and_outcome(gateway):
    for user, sql in [("agent", "SELECT id FROM people")] * 3 + [
            ("agent", "DROP TABLE people"), ("agent", "SELECT (SELECT id FROM people)"),
            ("hasty", ENDLESS), (ODD_NAME, "SELECT 1")]:
        with contextlib.suppress(pymysql.MySQLError):
            gateway.query(sql, user)

    now = metrics(gateway)
    assert {name: count for name, count in now.items()
            if name.startswith("calls_total") and count and "single" not in name} == {
        'calls_total{agent="agent",outcome="succeeded"}': 3,
        'calls_total{agent="agent",outcome="rejected"}': 1,
        'calls_total{agent="agent",outcome="failed"}': 1,
        'calls_total{agent="hasty",outcome="timed_out"}': 1,
        'calls_total{agent="o\\"dd \\\\ é",outcome="succeeded"}': 1}
    assert now['rows_total{agent="agent"}'] == 9
    assert now['call_duration_seconds_count{agent="agent"}'] == 5
    assert now['call_duration_seconds_bucket{agent="hasty",le="0.1"}'] == 0
    assert now['call_duration_seconds_bucket{agent="hasty",le="+Inf"}'] == 1
    assert now['call_duration_seconds_sum{agent="hasty"}'] >= 0.3

    gateway.reload(gateway.settings | {"agents": gateway.settings["agents"][::-1]})
    gateway.reload(gateway.settings | {"typo": 1})
    now = metrics(gateway)
    assert now['rows_total{agent="agent"}'] == 9
    assert now['reloads_total{outcome="succeeded"}'] == now["last_reload_failed"] == 1


def test_gauges_follow_the_hosts_and_the_waiting_calls(gateway):
    def shows(expected):
        return wait_until(lambda: expected.items() <= metrics(gateway).items(), what=str(expected))

    up, down = (f'{{datasource="db",host="{host}"}}'
                for host in gateway.settings["datasources"][0]["hosts"])
    shows({f"host_up{up}": 1, f"host_up{down}": 0, f"host_lag_seconds{up}": 0, "audit_up": 1,
           'datasource_up{datasource="db"}': 1, "audit_backlog": 0})
    assert f"host_lag_seconds{down}" not in metrics(gateway)
    with raw_connect(gateway, None, "single") as one, raw_connect(gateway, None, "single") as two:
        for client in one, two:
            client.send(command(Command.QUERY, ENDLESS))
        shows({'calls_running{agent="single"}': 1, 'calls_waiting{agent="single"}': 1,
               f"pool_busy_connections{up}": 1, "client_connections": 2})
    shows({'calls_running{agent="single"}': 0, f"pool_busy_connections{up}": 0,
           "client_connections": 0})


def test_promtool_accepts_the_page(gateway):
    promtool = shutil.which("promtool") or pytest.skip("needs promtool")
    done = subprocess.run([promtool, "check", "metrics"], input=gateway.get("/metrics")[1],
                          text=True, capture_output=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


def test_the_log_has_one_line_per_event_and_no_secret_or_value(gateway):
    with contextlib.suppress(pymysql.MySQLError):
        gateway.connect("no\nbody\x1b[31m", password="a wrong secret")
    with contextlib.suppress(pymysql.MySQLError), gateway.connect("hasty") as connection:
        fetch(connection, "SELECT (SELECT remark FROM payroll WHERE remark = 'CANARY')")
    for line in gateway.log.splitlines():
        assert re.fullmatch(r"\d{4}-[\d-]+T[\d:.]+Z (info|warning|error) [^\x00-\x1f]+", line)
    assert not re.search(f"{SECRET}|a wrong secret|CANARY", gateway.log)


def test_it_is_alive_but_not_ready_without_a_database(shop, start_gateway):
    gateway = start_gateway(simple_settings(shop), http=True)
    assert gateway.get("/readyz") == (200, "ready\n")
    gateway.reload(simple_settings(shop) | {
        "datasources": [datasource(shop.server, hosts=[f"127.0.0.1:{free_port()}"])]})
    assert gateway.get("/readyz") == (503, "not ready: no datasource can take calls\n")
    assert gateway.get("/healthz") == (200, "ok\n")


def test_it_is_not_ready_while_it_drains(shop, start_gateway):
    gateway = start_gateway(simple_settings(shop, limits={"timeout_ms": 60000}), http=True)
    with raw_connect(gateway, shop.name) as client:
        client.send(command(Command.QUERY, ENDLESS))
        wait_until(lambda: metrics(gateway)['calls_running{agent="agent"}'])
        gateway.process.signal(signal.SIGTERM)
        gateway.wait_for_log("draining")
        assert gateway.get("/readyz") == (503, "not ready: draining\n")
        assert gateway.get("/healthz")[0] == 200

"""Faults upstream, while 32 clients query two real replicas through the gateway.

Traffic itself fails a test if a client is disconnected, or gets a wrong or partial result as whole.
"""
import pymysql
import pytest

from harness import (SECRET, Gateway, HAProxy, agent, catch_up, datasource, role, simple_settings,
                     wait_until)
from harness.server import connect
from harness.traffic import ROWS, Traffic, traffic_database

pytestmark = pytest.mark.threads

SIZES = [3] * 30 + [ROWS] * 2
DEADLINE_S = 3
# For the clients' own threads, which share one interpreter.
SLACK_S = 2
LIMITS = {"max_rows": ROWS, "max_result_bytes": 2_000_000, "max_concurrent": 32,
          "timeout_ms": 1000 * DEADLINE_S}
TIMEOUT, UNAVAILABLE = 3024, 1429


@pytest.fixture(scope="module")
def numbers(cluster):
    database = traffic_database(cluster[0], cluster[1:])
    for server in cluster:
        server.run("SET GLOBAL innodb_flush_log_at_trx_commit = 1; FLUSH ENGINE LOGS")
    return database


@pytest.fixture
def replicas(cluster, numbers):
    yield cluster[1:]
    for server in cluster:
        server.thaw()
        if not server.answers():
            server.start()
    catch_up(cluster[0], cluster[1:])


@pytest.fixture
def settings(numbers, replicas):
    return {**simple_settings(numbers, limits=LIMITS), "workers": 2,
            "datasources": [datasource(*replicas, max_lag_s=1)]}


@pytest.fixture
def gateway(settings):
    with Gateway(settings) as running:
        yield running


def steady(entrance, numbers, replicas):
    """Yields traffic once both replicas serve it, and checks the deadline at the end."""
    with Traffic(lambda: connect(entrance.host, entrance.port, "agent", SECRET,
                                 database=numbers.name, read_timeout=20), SIZES) as running:
        running.wait_for_hosts(*replicas)
        yield running
    assert max(call.end - call.start for call in running.calls) < DEADLINE_S + SLACK_S


@pytest.fixture
def traffic(gateway, numbers, replicas):
    yield from steady(gateway, numbers, replicas)


@pytest.fixture
def balanced_traffic(settings, numbers, replicas):
    with Gateway(settings) as one, Gateway(settings) as two, HAProxy(one.port, two.port) as both:
        yield from steady(both, numbers, replicas)


@pytest.mark.parametrize("route", ["traffic", "balanced_traffic"])
def test_a_killed_replica_fails_only_results_that_had_begun(route, replicas, request):
    traffic = request.getfixturevalue(route)
    for killed, survivor in replicas, reversed(replicas):
        killed.kill()
        traffic.wait_for_hosts(survivor)
        killed.start()
        traffic.wait_for_hosts(*replicas)
    assert [call for call in traffic.errors() if call.rows == 0] == []


def test_traffic_leaves_a_frozen_replica(traffic, gateway, replicas):
    replicas[0].freeze()
    gateway.wait_for_log(f"{replicas[0].address} is out of use")
    traffic.wait_for_hosts(replicas[1])
    replicas[0].thaw()
    traffic.wait_for_hosts(*replicas)
    assert [call for call in traffic.errors() if call.rows == 0] == []


def test_calls_end_by_their_deadline_when_every_replica_is_frozen(traffic, replicas):
    for replica in replicas:
        replica.freeze()
    wait_until(lambda: len(traffic.errors()) >= len(SIZES), what="an error for each client")
    for replica in replicas:
        replica.thaw()
    traffic.wait_for_hosts(*replicas)
    assert {call.error for call in traffic.errors()} <= {TIMEOUT, UNAVAILABLE}


@pytest.mark.parametrize("fault", [
    "STOP SLAVE", "STOP SLAVE IO_THREAD",
    "STOP SLAVE; CHANGE MASTER TO MASTER_DELAY = 60; START SLAVE"])
def test_traffic_leaves_a_replica_that_falls_behind(traffic, gateway, numbers, replicas, fault):
    replicas[0].run(fault)
    numbers.run("CREATE OR REPLACE TABLE a_write (id INT)")
    gateway.wait_for_log(f"{replicas[0].address} is out of use")
    traffic.wait_for_hosts(replicas[1])
    replicas[0].run("STOP SLAVE; CHANGE MASTER TO MASTER_DELAY = 0; START SLAVE")
    traffic.wait_for_hosts(*replicas)
    assert traffic.errors() == []


def test_service_resumes_after_everything_upstream_restarts(traffic, cluster, replicas):
    for server in reversed(cluster):
        server.stop()
    wait_until(traffic.errors, what="an error")
    for server in cluster:
        server.start()
    traffic.wait_for_hosts(*replicas)
    assert {call.error for call in traffic.errors()} <= {TIMEOUT, UNAVAILABLE}


def test_a_hundred_reloads_disturb_no_call(traffic, gateway, settings, replicas):
    host_lists = [replicas, replicas[:1], replicas[1:], replicas]
    for number in range(100):
        hosts = host_lists[number // 25]
        assert "reloaded" in gateway.reload({
            **settings, "agents": [*settings["agents"], agent(f"visitor{number}")],
            "datasources": [datasource(*hosts, max_lag_s=1, pool_size=16 + number // 10)]})
        if number % 25 == 24:
            traffic.wait_for_hosts(*hosts)
    assert traffic.errors() == []


def test_replica_that_has_stopped_is_no_last_resort(cluster, start_gateway):
    replica = cluster[1]
    gateway = start_gateway({"datasources": [datasource(replica, max_lag_s=5)],
                             "roles": [role()], "agents": [agent()]})
    assert gateway.query("SELECT 1") == [(1,)]
    replica.run("STOP SLAVE")
    try:
        gateway.wait_for_log("its replication has stopped")
        with pytest.raises(pymysql.MySQLError, match="1429.*too far behind"):
            gateway.query("SELECT 1")
    finally:
        replica.run("START SLAVE")

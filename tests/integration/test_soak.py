"""Mixed clients, good and bad, over an unreliable upstream. SOAK_SECONDS makes it last longer."""
import collections
import json
import os
import re
import statistics

import pytest

from harness import agent, datasource, memory_kb, simple_settings, table, wait_until
from harness.faulty import FaultyServer
from harness.mixed_load import MixedLoad, unreliable

SECONDS = float(os.environ.get("SOAK_SECONDS", 4))
LONG_ENOUGH_FOR_TRENDS = 120
LARGEST_POOL = 10


def descriptors(gateway):
    return len(os.listdir(f"/proc/{gateway.pid}/fd"))


def assert_store_matches(gateway, seen):
    records = collections.defaultdict(list)
    for line in gateway.cli("audit", "export", check=True, timeout=600).stdout.splitlines():
        record = json.loads(line)
        assert record["state"] not in ("running", "interrupted"), record
        if tag := re.search(r"tag-\d+", f"{record['sql']} {record['parameters']}"):
            records[tag[0]].append((record["state"] == "succeeded", record["rows"]))
    assert records.keys() <= seen.keys()
    for tag, (succeeded, rows) in seen.items():
        if succeeded is None:
            assert [outcome for outcome, _ in records[tag]] in ([], [False]), tag
        else:
            (outcome, recorded_rows), = records[tag]
            assert outcome == succeeded and rows in (None, recorded_rows), tag


@pytest.mark.threads
@pytest.mark.timeout(SECONDS + 300)
def test_soak(shop, start_gateway):
    careless = {"max_rows": 10**6, "max_result_bytes": 10**10, "timeout_ms": 1000}
    with FaultyServer(shop.server) as upstream:
        gateway = start_gateway({
            **simple_settings(shop, table(shop, "orders")), "workers": 2,
            "datasources": [datasource(upstream, tls="off", pool_size=8)],
            "agents": [agent(limits={"timeout_ms": 1000}), agent("careless", limits=careless)],
        }, http=True)
        gateway.query("SELECT id FROM orders LIMIT 1")
        descriptors_at_rest = descriptors(gateway)
        upstream.fault = unreliable(seed=1, share=0.01)

        samples = []
        with MixedLoad(gateway, shop.name) as load:
            while len(samples) < 40 or load.rounds.keys() != load.habit_names:
                if load.ended.wait(SECONDS / 40):
                    break
                samples.append((memory_kb(gateway.pid, "RssAnon"), descriptors(gateway),
                                upstream.connection_count))

        wait_until(lambda: not shop.server.running_queries("tag-"), what="an idle server")
        wait_until(lambda: upstream.connection_count <= LARGEST_POOL, what="only pooled logins")
        wait_until(lambda: descriptors(gateway) <= descriptors_at_rest + LARGEST_POOL,
                   what="descriptors to be closed")
        gateway.stop()

    assert_store_matches(gateway, load.seen)
    outcomes = collections.Counter(seen.succeeded for seen in load.seen.values())
    assert outcomes[True] > outcomes[False] > 0
    quarters = [[statistics.median(column) for column in zip(*samples[at:at + 10])]
                for at in range(0, 40, 10)]
    print(f"\n{outcomes}\n{load.rounds}\nKB, descriptors, upstream logins by quarter: {quarters}")
    if SECONDS >= LONG_ENOUGH_FOR_TRENDS:
        (memory, open_files, logins), last = quarters[1], quarters[3]
        assert last[0] < 1.1 * memory
        assert last[1] <= open_files + LARGEST_POOL and last[2] <= logins + LARGEST_POOL / 2

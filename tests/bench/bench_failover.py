"""how long after a replica is killed a call is still delayed or failed"""
import time

from harness import Gateway, datasource, replicated, simple_settings
from harness.traffic import Traffic, traffic_database


def kill_one(traffic, replicas):
    traffic.wait_for_hosts(*replicas)
    killed_at = time.monotonic()
    replicas[0].kill()
    time.sleep(0.5)
    calls = [call for call in traffic.calls if call.end > killed_at]
    replicas[0].start()

    disturbed = [call for call in calls
                 if call.start < killed_at or call.error or call.host == replicas[0].port]
    return {"left_ms": 1000 * max((call.end - killed_at for call in disturbed), default=0),
            "longest_ms": 1000 * max(call.end - call.start for call in calls),
            "errors": sum(call.error is not None for call in calls)}


def run(bench):
    with replicated() as (primary, *replicas):
        numbers = traffic_database(primary, replicas)
        replicas[0].restart()  # so that the kills lose none of the data
        settings = {**simple_settings(numbers), "datasources": [datasource(*replicas)]}
        with (Gateway(settings) as gateway,
              Traffic(lambda: gateway.connect(database=numbers.name), [1] * 8, 0) as traffic):
            kills = [kill_one(traffic, replicas) for _ in range(2 * bench.rounds)]

    worst = {key: max(kill[key] for kill in kills) for key in kills[0]}
    bench.table(["Kills", "ms until traffic has left", "Longest call, ms", "Errors"],
                [[len(kills), *worst.values()]])
    bench.target("ms of disturbance after the worst kill",
                 max(worst["left_ms"], worst["longest_ms"]), at_most=100)

"""one client's longest call while a policy of 2,000 tables, 1,000 roles and 1,000 agents reloads"""
import time

from harness import Gateway, agent, role, simple_settings
from harness.traffic import Traffic, traffic_database

COLUMNS = ", ".join(f"column_{number} INT" for number in range(15))


def longest_ms_during(traffic, action):
    first, start = len(traffic.calls), time.monotonic()
    action()
    elapsed = time.monotonic() - start
    time.sleep(0.1)  # the old policy is freed afterwards
    return {"ms": 1000 * elapsed,
            "longest_ms": 1000 * max(call.end - call.start for call in traffic.calls[first:])}


def run(bench):
    with traffic_database(bench.server, [bench.server]) as numbers:
        numbers.run("; ".join(f"CREATE TABLE table_{n} ({COLUMNS})" for n in range(1998)))
        settings = simple_settings(numbers)
        tables = settings["roles"][0]["tables"]
        for number in range(999):
            settings["roles"].append(role(*tables[2 * number:2 * number + 2], name=f"r{number}"))
            settings["agents"].append(agent(f"agent_{number}", roles=[f"r{number}"]))
        with (Gateway(settings) as gateway,
              Traffic(lambda: gateway.connect(database=numbers.name), [1], 0.0005) as traffic):
            def reload():
                assert "reloaded" in gateway.reload()

            traffic.wait_for_hosts(bench.server)
            figures = bench.interleave({
                "no reload": lambda: longest_ms_during(traffic, lambda: time.sleep(0.5)),
                "a reload": lambda: longest_ms_during(traffic, reload)})
        assert traffic.errors() == []

    bench.table(["During", "ms", "Longest call, ms"],
                [[name, *row.values()] for name, row in figures.items()])
    bench.target("longest call in a reload, ms", figures["a reload"]["longest_ms"], at_most=10)

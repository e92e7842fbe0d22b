"""Generated queries get the same answer from the gateway as from the database.

READGATE_GENERATED sets how many there are, and READGATE_SEED the first seed.
"""
import os
import re

import pytest

from differential.generator import Generator
from differential.worlds import difference, worlds_of
from harness.server import flavours

COUNT = int(os.environ.get("READGATE_GENERATED", 800))
FIRST_SEED = int(os.environ.get("READGATE_SEED", 0))


def without_numbers(answer):
    """SQLite calls the second `a` of a join in parentheses `a:1`, and we do not."""
    return answer._replace(labels=[re.sub(r":\d+$", "", label) for label in answer.labels])


def compare(worlds, sql, ordered):
    """Returns whether the query is valid, and what is wrong with the gateway's answer."""
    expected, got = without_numbers(worlds.expected(sql)), without_numbers(worlds.got(sql))
    if expected.error is not None and got.error is None:
        # Our SQL may run where the database trips over the typed one, but not on anything hidden.
        return False, difference(without_numbers(worlds.got_without_hidden(sql)), got, ordered)
    return expected.error is None, difference(expected, got, ordered)


@pytest.mark.timeout(120 + COUNT // 20)
@pytest.mark.parametrize("dialect", [*flavours(), "sqlite"])
def test_generated_queries_get_the_same_answer(dialect, server_of):
    faults, valid = [], 0
    with worlds_of(dialect, server_of) as worlds:
        for seed in range(FIRST_SEED, FIRST_SEED + COUNT):
            sql, ordered = Generator(seed, dialect).statement()
            is_valid, fault = compare(worlds, sql, ordered)
            valid += is_valid
            if fault:
                faults.append((len(sql), f"seed {seed}: {sql}\n    {fault[:300]}"))
    print(f"{dialect}: {valid} of {COUNT} were valid, and {len(faults)} answers differed")
    assert not faults, "\n".join(fault for _, fault in sorted(faults)[:30])
    assert valid > COUNT // 2

"""Generated queries get the same answer from the gateway as from the database.

READGATE_GENERATED sets how many there are, and READGATE_SEED the first seed.
"""
import os

import pytest

from differential.generator import Generator
from differential.worlds import difference, worlds_of
from harness.server import flavours

COUNT = int(os.environ.get("READGATE_GENERATED", 1000))
FIRST_SEED = int(os.environ.get("READGATE_SEED", 0))


@pytest.mark.timeout(120 + COUNT // 20)
@pytest.mark.parametrize("dialect", [*flavours(), "sqlite"])
def test_generated_queries_get_the_same_answer(dialect, server_of):
    faults, valid = [], 0
    with worlds_of(dialect, server_of) as worlds:
        for seed in range(FIRST_SEED, FIRST_SEED + COUNT):
            sql, ordered = Generator(seed, dialect).statement()
            expected = worlds.expected(sql)
            valid += expected.error is None
            if fault := difference(expected, worlds.got(sql), ordered):
                faults.append((len(sql), f"seed {seed}: {sql}\n    {fault[:300]}"))
    print(f"{dialect}: {valid} of {COUNT} were valid, and {len(faults)} answers differed")
    assert not faults, "\n".join(fault for _, fault in sorted(faults)[:30])
    assert valid > COUNT // 2

"""Generated queries get the same answer from the gateway as from the database.

READGATE_GENERATED sets how many there are, and READGATE_SEED the first seed.
"""
import collections
import os

import pytest

from differential.generator import Generator
from differential.worlds import NO_CAPS, TIMED_OUT, difference, worlds_of
from harness.server import flavours

COUNT = int(os.environ.get("READGATE_GENERATED", 800))
FIRST_SEED = int(os.environ.get("READGATE_SEED", 0))


def is_one_of(answers, got, ordered):
    """Where the database contradicts itself, any of its labels, types and rows will do."""
    answers = [answer for answer in answers
               if answer.error is None and len(answer.labels) == len(got.labels)]
    return got.error is None and any(
        difference(got._replace(rows=answer.rows), got, ordered) is None for answer in answers
    ) and all(value in [getattr(answer, part)[column] for answer in answers]
              for part in ("labels", "types") for column, value in enumerate(getattr(got, part)))


def compare(worlds, sql, ordered):
    """Returns what kind of query it is, and what is wrong with the gateway's answer."""
    expected = worlds.expected(sql)
    if (expected.error or "").startswith(TIMED_OUT):
        return "too large", None
    got = worlds.got(sql)
    if expected.error is not None:
        # Our SQL may run where the database trips over the typed one, but not on anything hidden.
        return "invalid", (None if got.error is not None else
                           difference(worlds.got_without_hidden(sql), got, ordered))
    if len(expected.rows) > NO_CAPS["max_rows"]:
        return "too large", "past the cap" if len(got.rows) > NO_CAPS["max_rows"] else None
    fault = difference(expected, got, ordered)
    if fault and is_one_of([expected, *worlds.under_other_plans(sql)], got, ordered):
        print(f"plan-dependent: {sql}\n    {fault[:300]}")
        return "plan-dependent", None
    return "valid", fault


@pytest.mark.timeout(120 + COUNT // 20)
@pytest.mark.parametrize("dialect", [*flavours(), "sqlite"])
def test_generated_queries_get_the_same_answer(dialect, server_of):
    faults, kinds = [], collections.Counter()
    with worlds_of(dialect, server_of) as worlds:
        for seed in range(FIRST_SEED, FIRST_SEED + COUNT):
            sql, ordered = Generator(seed, dialect).statement()
            kind, fault = compare(worlds, sql, ordered)
            kinds[kind] += 1
            if fault:
                faults.append((len(sql), f"seed {seed}: {sql}\n    {fault[:300]}"))
    print(f"{dialect}: {dict(kinds)}; {len(faults)} answers differed")
    assert not faults, "\n".join(fault for _, fault in sorted(faults)[:30])
    assert kinds["valid"] > COUNT // 2
    assert kinds["plan-dependent"] <= 2 + COUNT // 1000

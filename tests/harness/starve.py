"""Makes each allocation of some piece of the gateway's work fail in turn."""
import itertools
import mmap
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from .gateway import BUILD

COUNT, FIRST, END = range(3)  # the plan of tests/preload/starve.c
FOR_GOOD = 2**40

Outcome = TypeVar("Outcome")


class Starver:
    """Give `env` to the one process that is to starve."""

    def __init__(self, folder: Path):
        path = folder / "plan"
        path.write_bytes(bytes(24))
        with path.open("r+b") as file:
            self.plan = memoryview(mmap.mmap(file.fileno(), 0)).cast("q")
        known_leaks = folder / "leaks"
        known_leaks.write_text("leak:libmariadb.so\n")  # a result that it could read only in part
        self.env = {"LD_PRELOAD": str(BUILD / "starve.so"), "STARVE_FILE": str(path),
                    "ASAN_OPTIONS": "verify_asan_link_order=0",
                    "LSAN_OPTIONS": f"suppressions={known_leaks}"}

    def sweep(self, work: Callable[[], Outcome], in_a_row: int = 1, stride: int = 1,
              before: Callable[[], object] = lambda: None) -> Iterator[Outcome]:
        """Yields what `work` gives while its first allocation fails, then its second, and so on."""
        for spared in itertools.count(0, stride):
            before()
            first = self.plan[COUNT] + spared
            self.plan[FIRST], self.plan[END] = first, first + in_a_row
            try:
                outcome = work()
            finally:
                self.plan[END] = 0
            reached = self.plan[COUNT] > first
            yield outcome
            if not reached:
                assert spared > 0, "the work allocates nothing"
                return

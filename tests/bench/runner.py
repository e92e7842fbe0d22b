"""Runs the benchmarks: each bench_NAME.py beside this file has a function run(bench)."""
import argparse
import contextlib
import functools
import importlib
import os
import resource
import statistics
import subprocess
import sys
import traceback
from pathlib import Path

from harness import BUILD, LocalServer

NAMES = sorted(path.stem.removeprefix("bench_")
               for path in Path(__file__).parent.glob("bench_*.py"))


def figure(value):
    if not isinstance(value, (int, float)):
        return str(value)
    return f"{value:,.0f}" if isinstance(value, int) or abs(value) >= 100 else f"{value:.3g}"


class Bench:
    """What a benchmark is given. Its output is Markdown."""

    def __init__(self, options, cleanup):
        self.quick, self.match = options.quick, options.match
        self.rounds = options.rounds or (1 if options.quick else 3)
        self.cleanup = cleanup
        self.missed = []

    @functools.cached_property
    def server(self):
        """A MariaDB that all benchmarks share."""
        return self.cleanup.enter_context(
            LocalServer("mariadb", "--innodb-buffer-pool-size=1G", "--innodb-log-file-size=256M",
                        "--max-connections=2500", "--max-prepared-stmt-count=100000"))

    def interleave(self, contenders):
        """Calls each function in turn, for several rounds, so that drift hits all alike.

        Each returns a number or a dictionary of numbers. Returns their medians, by name.
        """
        samples = {name: [] for name in contenders}
        for _ in range(self.rounds):
            for name, measure in contenders.items():
                samples[name].append(measure())
        return {name: self.median(values) for name, values in samples.items()}

    @staticmethod
    def median(samples):
        if isinstance(samples[0], dict):
            return {key: statistics.median(sample[key] for sample in samples) for key in samples[0]}
        return statistics.median(samples)

    @staticmethod
    def program(name, *arguments, **environment):
        """Runs the program built from tests/bench/NAME.c, and returns its output."""
        return subprocess.run([BUILD / name, *map(str, arguments)], check=True, text=True,
                              stdout=subprocess.PIPE, env={**os.environ, **environment}).stdout

    @staticmethod
    def table(header, rows):
        cells = [[figure(value) for value in row] for row in [header, *rows]]
        widths = [max(map(len, column)) for column in zip(*cells)]
        cells.insert(1, ["-" * width for width in widths])
        print()
        for row in cells:
            print("|", " | ".join(cell.ljust(width) for cell, width in zip(row, widths)), "|")
        print(flush=True)

    def target(self, what, value, at_most=None, at_least=None):
        met = value <= at_most if at_least is None else value >= at_least
        bound = f"at most {figure(at_most)}" if at_least is None else f"at least {figure(at_least)}"
        print(f"- {what}: {figure(value)} (target {bound}: {'met' if met else 'MISSED'})",
              flush=True)
        if not met:
            self.missed.append(what)


def main():
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
    parser.add_argument("--quick", action="store_true", help="short runs and small data")
    parser.add_argument("--rounds", type=int, help="how often each contender is measured")
    parser.add_argument("--match", default="", help="only workloads whose name holds this text")
    options = parser.parse_args()
    if unknown := set(options.names) - set(NAMES):
        parser.error(f"no benchmark {min(unknown)}; choose from {', '.join(NAMES)}")

    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    broken = []
    with contextlib.ExitStack() as cleanup:
        bench = Bench(options, cleanup)
        for name in options.names or NAMES:
            try:
                module = importlib.import_module(f"bench_{name}")
                print(f"\n## {name}: {module.__doc__.splitlines()[0]}", flush=True)
                module.run(bench)
            except Exception:
                traceback.print_exc()
                broken.append(name)
    print(f"\nTargets missed: {'; '.join(bench.missed) or 'none'}")
    return f"Failed to run: {', '.join(broken)}" if broken else 0


if __name__ == "__main__":
    sys.exit(main())

#!/usr/bin/python3
"""Checks that includes follow the order of the folders in docs/architecture.md."""
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PAGE = "docs/architecture.md"
PARTS = ["common", "plugin", "proxy"]
ROW = re.compile(rf"^\| `((?:{'|'.join(PARTS)})[\w/]*)/` \|", re.MULTILINE)
INCLUDE = re.compile(r'#include (?:"(.*)/[^/]*"|<(readgate)/)')


def may_use(folder: str, used: str, order: list[str]) -> bool:
    shares_a_program = used.split("/")[0] in ("common", folder.split("/")[0])
    return shares_a_program and used in order[:order.index(folder) + 1]


def faults(order: list[str]) -> Iterator[str]:
    files = sorted(path.relative_to(ROOT) for part in PARTS
                   for path in (ROOT / part).rglob("*.[ch]"))
    folders = {str(path.parent) for path in files}
    for folder in sorted(folders.symmetric_difference(order)):
        yield f"{PAGE}: {folder}/ " + ("is not listed" if folder in folders else "has no code")
    for path in files:
        folder = str(path.parent)
        for number, line in enumerate((ROOT / path).read_text("utf-8").splitlines(), 1):
            if folder in order and (include := INCLUDE.match(line)):
                used = include[1] or "common/include/readgate"
                if not may_use(folder, used, order):
                    yield f"{path}:{number}: {folder}/ may not use {used}/; see {PAGE}"


def main() -> int:
    found = list(faults(ROW.findall((ROOT / PAGE).read_text("utf-8"))))
    for fault in found:
        print(fault, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())

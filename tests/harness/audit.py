"""Reading what a gateway has recorded."""
import json
from typing import Any

from .gateway import Gateway

Record = dict[str, Any]


def records(gateway: Gateway, *filters: object) -> list[Record]:
    """What `readgate audit export` prints, the oldest first."""
    done = gateway.cli("audit", "export", *filters)
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]

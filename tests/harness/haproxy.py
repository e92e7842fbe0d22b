"""HAProxy in TCP mode: a balancer for tests, and the benchmarks' proxy that only copies bytes."""
import tempfile
from pathlib import Path

from .process import LOOPBACK, Process, free_port, is_listening

CONFIGURATION = """global
    nbthread 1
    maxconn 4000
listen sql
    mode tcp
    bind {host}:{port}
    timeout connect 10s
    timeout client 10m
    timeout server 10m
    balance roundrobin
    retries 3
    option redispatch 1
"""


class HAProxy:
    """Spreads connections over the loopback `ports` for the length of a `with` block."""

    def __init__(self, *ports: int):
        self.host, self.port = LOOPBACK, free_port()
        self.scratch = tempfile.TemporaryDirectory(prefix="readgate-haproxy-")
        self.config = Path(self.scratch.name, "haproxy.cfg")
        self.config.write_text(
            CONFIGURATION.format(host=self.host, port=self.port)
            + "".join(f"    server s{port} {LOOPBACK}:{port}\n" for port in ports))

    def __enter__(self) -> "HAProxy":
        self.process = Process(["/usr/sbin/haproxy", "-db", "-f", self.config],
                               self.config.with_name("log"))
        self.pid = self.process.pid
        self.process.wait_for(lambda: is_listening(self.port), "HAProxy to listen")
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.scratch.cleanup()

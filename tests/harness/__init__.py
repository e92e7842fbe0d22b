"""Real servers and gateways on loopback, for the tests, the benchmarks and the demo."""
from .gateway import BUILD, READGATE, Gateway, cli
from .haproxy import HAProxy
from .process import ROOT, SECRET, cpu_seconds, free_port, memory_kb, wait_until
from .server import Database, LocalServer, Server, catch_up, fetch, replicated
from .settings import agent, datasource, role, simple_settings, table, write_settings
from .tls import Certificates

__all__ = [
    "BUILD", "READGATE", "ROOT", "SECRET", "Certificates", "Database", "Gateway", "HAProxy",
    "LocalServer", "Server", "agent", "catch_up", "cli", "cpu_seconds", "datasource", "fetch",
    "free_port", "memory_kb", "replicated", "role", "simple_settings", "table", "wait_until",
    "write_settings",
]

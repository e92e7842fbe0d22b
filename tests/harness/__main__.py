"""Keeps test servers running until it is ended, so that test runs need not start their own."""
import contextlib
import signal

from .server import LocalServer, local_flavours

signal.signal(signal.SIGTERM, signal.default_int_handler)
with contextlib.ExitStack() as stack, contextlib.suppress(KeyboardInterrupt):
    servers = [stack.enter_context(LocalServer(flavour)) for flavour in local_flavours()]
    urls = " ".join(server.url.replace("mysql", server.flavour, 1) for server in servers)
    print(f"export READGATE_TEST_SERVERS='{urls}'", flush=True)
    signal.pause()

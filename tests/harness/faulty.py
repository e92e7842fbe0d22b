"""An upstream that does what a real server cannot be made to do: stall or hang up mid-reply."""
import contextlib
import socket
import threading
from collections.abc import Callable, Iterator

from .process import LOOPBACK
from .server import Server

# Given a piece of the server's reply, yields what to send of it. It may sleep, or raise HangUp.
Fault = Callable[[bytes], Iterator[bytes]]


class HangUp(ConnectionError):
    pass


def faithful(reply: bytes) -> Iterator[bytes]:
    yield reply


class FaultyServer(Server):
    """Relays to `real` for the length of a `with` block, and puts its replies through `fault`."""

    def __init__(self, real: Server):
        self.listener = socket.create_server((LOOPBACK, 0))
        super().__init__(real.flavour, LOOPBACK, self.listener.getsockname()[1], real.user,
                         real.password)
        self.real = real
        self.fault: Fault = faithful
        self.clients: set[socket.socket] = set()

    @property
    def connection_count(self) -> int:
        return len(self.clients)

    def __enter__(self) -> "FaultyServer":
        threading.Thread(target=self.accept, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                client, _ = self.listener.accept()
                threading.Thread(target=self.relay, args=(client,), daemon=True).start()

    def relay(self, client: socket.socket) -> None:
        with client, socket.create_connection((self.real.host, self.real.port)) as server:
            requests = threading.Thread(target=copy, args=(client, server, faithful), daemon=True)
            self.clients.add(client)
            requests.start()
            copy(server, client, lambda reply: self.fault(reply))
            requests.join()
            self.clients.remove(client)


def copy(source: socket.socket, target: socket.socket, fault: Fault) -> None:
    with contextlib.suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(65536):
            for piece in fault(data):
                target.sendall(piece)
    for end in source, target:
        with contextlib.suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)

"""The readgate program: as a running gateway, and as a command."""
import contextlib
import http.client
import os
import re
import resource
import signal
import subprocess
import tempfile
import weakref
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from .process import (LOOPBACK, ROOT, SECRET, SECRET_VARIABLE, Process, cap_memory, free_port,
                      is_listening)
from .server import Rows, connect, fetch
from .settings import Settings, write_settings

READGATE = Path(os.environ.get("READGATE", ROOT / "build/readgate")).absolute()
BUILD = READGATE.parent
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING): \w+Sanitizer|: runtime error: ")


def environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name != "READGATE_URL"}
    return {**inherited, SECRET_VARIABLE: SECRET, **(extra or {})}


def cli(*arguments: object, env: Mapping[str, str] | None = None, program: Path = READGATE,
        **options: Any) -> "subprocess.CompletedProcess[Any]":
    """Runs one command, and fails on a crash. `options` are those of subprocess.run."""
    options = {"input": "", "text": True, "timeout": 60, **options}
    with tempfile.TemporaryDirectory() as state:
        done = subprocess.run([program, *map(str, arguments)], capture_output=True,
                              env=environment({"XDG_STATE_HOME": state, **(env or {})}), **options)
    assert done.returncode >= 0 and not SANITIZER_REPORT.search(str(done.stderr)), done.stderr
    return done


class Gateway:
    """Runs `readgate serve` for the length of a `with` block, and fails if it does not end well.

    `settings` needs no `listen`; with `http=True` it gets an HTTP listener too.
    """

    def __init__(self, settings: Settings, http: bool = False, env: Mapping[str, str] | None = None,
                 program: Sequence[object] = (READGATE,)):
        self.scratch = tempfile.TemporaryDirectory(prefix="readgate-")
        self.folder = Path(self.scratch.name)
        self.config = self.folder / "readgate.conf"
        self.host, self.port, self.http_port = LOOPBACK, free_port(), free_port()
        self.http_url = f"http://{LOOPBACK}:{self.http_port}"
        self.listeners = {"listen": f"{LOOPBACK}:{self.port}",
                          "http": f"{LOOPBACK}:{self.http_port}" if http else None}
        self.env, self.program = environment(env), program
        self.connections: weakref.WeakSet[Any] = weakref.WeakSet()
        self.running = False
        self.configure(settings)

    def __enter__(self) -> "Gateway":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self.scratch:
            for connection in list(self.connections):
                if connection.open:
                    connection.close()
            if self.running:
                self.stop()

    @property
    def pid(self) -> int:
        return self.process.pid

    @property
    def log(self) -> str:
        return self.process.log

    def configure(self, settings: Settings) -> None:
        self.settings = {**self.listeners, **settings}
        write_settings(self.config, self.settings)

    def start(self) -> None:
        self.process = Process([*self.program, "serve", "-c", self.config], self.folder / "log",
                               self.env)
        addresses = str([self.settings["listen"], self.settings["http"]])
        ports = [int(port) for port in re.findall(r":(\d+)'", addresses)]
        self.process.wait_for(lambda: all(map(is_listening, ports)), "readgate to listen")
        self.running = True

    def stop(self) -> None:
        """SIGTERM. It must exit with status 0 and without a sanitizer's report."""
        self.running = False
        status = self.process.terminate()
        assert status == 0, f"readgate ended with status {status}:\n{self.log[-8000:]}"
        self.assert_no_report()

    def kill(self) -> None:
        """SIGKILL. `start` runs it again in the same folder."""
        self.running = False
        self.process.kill()
        self.assert_no_report()

    def cap_memory(self, mebibytes: int) -> None:
        cap_memory(self.pid, mebibytes)

    @contextlib.contextmanager
    def without_descriptors(self) -> Iterator[None]:
        """It can open none above the highest that it has."""
        highest = max(map(int, os.listdir(f"/proc/{self.pid}/fd")))
        usual = resource.prlimit(self.pid, resource.RLIMIT_NOFILE)
        resource.prlimit(self.pid, resource.RLIMIT_NOFILE, (highest + 1, usual[1]))
        yield
        resource.prlimit(self.pid, resource.RLIMIT_NOFILE, usual)

    def assert_no_report(self) -> None:
        assert not SANITIZER_REPORT.search(self.log), self.log[-8000:]

    def reload(self, settings: Settings | None = None) -> str:
        """Sends SIGHUP, waits for the outcome, and returns what was logged meanwhile."""
        if settings is not None:
            self.configure(settings)
        start = len(self.log)
        self.process.signal(signal.SIGHUP)
        self.wait_for_log(r"reloaded|reload failed", start)
        return self.log[start:]

    def wait_for_log(self, pattern: str, start: int = 0) -> None:
        self.process.wait_for(lambda: re.search(pattern, self.log[start:]), f"log line {pattern}")

    def connect(self, user: str = "agent", database: str | None = None, password: str = SECRET,
                **options: Any) -> Any:
        connection = connect(self.host, self.port, user, password, database=database, **options)
        self.connections.add(connection)
        return connection

    def query(self, sql: str, user: str = "agent", database: str | None = None) -> Rows:
        with self.connect(user, database) as connection:
            return fetch(connection, sql)

    def cli(self, *arguments: object, **options: Any) -> "subprocess.CompletedProcess[Any]":
        """Runs a command on this gateway's configuration."""
        return cli(*arguments, "-c", self.config, env=self.env, **options)

    def get(self, path: str) -> tuple[int, str]:
        """The status and body of an HTTP GET."""
        connection = http.client.HTTPConnection(LOOPBACK, self.http_port, timeout=30)
        try:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

"""Child processes that never outlive their parent, and ways to wait for them."""
import os
import random
import resource
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

ROOT = Path(__file__).resolve().parents[2]
LOOPBACK = "127.0.0.1"
SECRET = "a-long-secret-for-tests-only"
SECRET_VARIABLE = "TEST_SECRET"

Result = TypeVar("Result")


def wait_until(condition: Callable[[], Result], timeout: float = 30, what: str = "") -> Result:
    """Returns the first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    pause = 0.002
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what or condition}")
        time.sleep(pause)
        pause = min(2 * pause, 0.05)
    return result


def free_port() -> int:
    """A port below the ephemeral range, where no outgoing connection can take it meanwhile."""
    while True:
        port = random.SystemRandom().randrange(12000, 32000)
        with socket.socket() as probe:
            try:
                probe.bind((LOOPBACK, port))
            except OSError:
                continue
        return port


def is_listening(port: int) -> bool:
    """Asks the kernel, so that the listener sees no connection."""
    tables = [path for name in ("tcp", "tcp6") if (path := Path("/proc/net", name)).exists()]
    for path in tables:
        with path.open() as lines:
            next(lines)
            for line in lines:
                _, address, _, state, _ = line.split(maxsplit=4)
                if state != "0A":  # listeners come first
                    break
                if address.endswith(f":{port:04X}"):
                    return True
    return False


class Process:
    """Runs `command` with its output appended to `log`. It dies with the thread that started it."""

    def __init__(self, command: Sequence[object], log: Path, env: Mapping[str, str] | None = None):
        self.log_path = log
        with log.open("ab") as output:
            self.child = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", *map(str, command)], env=env,
                stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True)
        self.pid = self.child.pid

    @property
    def log(self) -> str:
        return self.log_path.read_text(errors="replace")

    def wait_for(self, condition: Callable[[], object], what: str) -> None:
        """Ends the process and shows its log if it exits first or takes too long."""
        def reached() -> object:
            if self.child.poll() is not None:
                raise ChildProcessError(f"exit status {self.child.returncode}")
            return condition()

        try:
            wait_until(reached, 90, what)
        except (ChildProcessError, TimeoutError) as error:
            self.kill()
            raise RuntimeError(f"waiting for {what}: {error}\n{self.log[-6000:]}") from None

    def signal(self, number: int) -> None:
        self.child.send_signal(number)

    def terminate(self) -> int:
        """Sends SIGTERM and returns the exit status."""
        self.signal(signal.SIGCONT)
        self.signal(signal.SIGTERM)
        try:
            return self.child.wait(60)
        finally:
            self.kill()

    def kill(self) -> None:
        self.child.kill()
        self.child.wait()


def cpu_seconds(pid: int) -> float:
    """User and kernel time of all of a process's threads, ended ones too."""
    return time.clock_gettime((~pid << 3) | 2)  # the clock id that clock_getcpuclockid() gives


def memory_kb(pid: int, field: str = "VmRSS") -> int:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field + ":"))


def cap_memory(pid: int, mebibytes: int) -> None:
    """Lets it grow by that much."""
    limit = 1024 * memory_kb(pid, "VmData") + mebibytes * 2**20
    resource.prlimit(pid, resource.RLIMIT_DATA, (limit, resource.RLIM_INFINITY))


def cache_folder() -> Path:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "readgate")
    folder.mkdir(parents=True, exist_ok=True)
    return folder

"""The demo, which checks the outcome of each of its own steps."""
import os
import pty
import re
import signal
import subprocess
import sys
from pathlib import Path

DEMO = [sys.executable, Path(__file__).parents[2] / "scripts/demo.py"]


def environment(scratch):
    return {**os.environ, "PYTHONPATH": Path(__file__).parents[1], "TMPDIR": scratch}


def left_behind(scratch):
    running = subprocess.run(["ps", "-eww", "-o", "args"], capture_output=True, text=True).stdout
    return [*scratch.iterdir(), *(line for line in running.split("\n") if f"{scratch}/" in line)]


def test_without_a_terminal_it_exits(tmp_path):
    done = subprocess.run(DEMO, env=environment(tmp_path), stdin=subprocess.DEVNULL,
                          capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "ERROR 1227" in done.stdout
    assert left_behind(tmp_path) == []


def test_on_a_terminal_it_serves_until_interrupted(tmp_path):
    ours, theirs = pty.openpty()
    with subprocess.Popen(DEMO, env=environment(tmp_path), stdin=theirs, stdout=theirs) as demo, \
            open(ours) as screen:
        os.close(theirs)
        try:
            command = next(line for line in screen if re.match(r" +mariadb ", line))
            answer = subprocess.check_output([*command.split(), "-N"],
                                             input=b"SELECT MIN(id) FROM orders")
        finally:
            demo.send_signal(signal.SIGINT)
        assert demo.wait() == 0
    assert answer == b"2\n"
    assert left_behind(tmp_path) == []

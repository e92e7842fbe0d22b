"""The plugin works in a host of its own, and shows that host nothing but its table."""
import subprocess

import pytest

from harness import BUILD

PLUGIN = BUILD / "readgate_policy.so"


def run(*command):
    return subprocess.run(command, capture_output=True, text=True)


def check(sql):
    return run(BUILD / "example_check_sql", PLUGIN, sql)


def test_the_example_host_gets_guarded_sql():
    done = check("SELECT * FROM orders")
    assert (done.returncode, done.stderr) == (0, "")
    for part in ("`shop`.`orders`", "`owner` = ", "'alice'", "LIMIT 101"):
        assert part in done.stdout


@pytest.mark.parametrize("sql, told", [
    ("SELECT owner FROM orders", "error 1054 at character 8"),
    ("DELETE FROM orders", "error 1227 at character 1: only SELECT statements allowed"),
    ("SELECT USER()", "error 1227"),
    ("SHOW TABLES FROM shop", "only queries"),
])
def test_the_example_host_gets_refusals(sql, told):
    done = check(sql)
    assert (done.returncode, done.stderr) == (1, "")
    assert told in done.stdout


@pytest.mark.unsanitized
def test_the_library_exports_one_symbol_and_needs_only_libc():
    symbols = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", PLUGIN).stdout
    needed = [line.split()[1] for line in run("objdump", "-p", PLUGIN).stdout.splitlines()
              if "NEEDED" in line]
    assert (symbols.split(), needed) == (["readgate_plugin"], ["libc.so.6"])

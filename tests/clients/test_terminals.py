"""The command-line clients, in batch mode and on a terminal."""
import os
import subprocess

import pexpect
import pytest

from harness import SECRET

SCRIPT = """
SELECT name FROM customers ORDER BY id;
SHOW TABLES;
DESCRIBE customers;
SELECT remark FROM payroll;
SELECT password_hash FROM customers;
SELECT COUNT(*) FROM orders;
"""


def stock_command(name, conda_bin, target):
    tls = {"mariadb": "--ssl-verify-server-cert", "mysql": "--ssl-mode=VERIFY_IDENTITY"}[name]
    return [str(conda_bin / name) if name == "mysql" else name, "--no-defaults",
            "--default-character-set=utf8mb4", "--host=127.0.0.1", f"--port={target.port}",
            f"--user={target.user}", f"--password={SECRET}", target.database,
            *([f"--ssl-ca={target.ca}", tls] if target.ca else [])]


def batch(command, target):
    done = subprocess.run([*command, "--force", "--safe-updates"], input=SCRIPT,
                          capture_output=True, encoding="utf-8", timeout=60)
    return [text.replace(target.database, "x" * len(target.database))
            for text in (done.stdout, done.stderr)]


@pytest.mark.parametrize("name", ["mariadb", "mysql"])
def test_stock_client_runs_a_script(name, conda_bin, gateway, tls_gateway, twin):
    direct, _ = batch(stock_command(name, conda_bin, twin), twin)
    assert "zoë 🦊" in direct and "\n500\n" in direct
    for target in (gateway, tls_gateway):
        output, errors = batch(stock_command(name, conda_bin, target), target)
        assert output == direct
        assert errors.count("ERROR") == 2 and "ERROR 1146" in errors and "ERROR 1054" in errors


class Terminal:
    def __init__(self, command, home):
        environment = {**os.environ, "HOME": str(home), "TERM": "xterm", "LC_ALL": "C.UTF-8",
                       "PAGER": "cat", "PROMPT_TOOLKIT_NO_CPR": "1"}
        self.child = pexpect.spawn(command[0], command[1:], env=environment, encoding="utf-8",
                                   timeout=60, dimensions=(50, 200))
        self.child.expect("ready>")

    def type(self, keys, expected):
        self.child.send(keys)
        self.child.expect(expected)
        self.child.expect("ready>")

    def converse(self, target, cancelled):
        self.type("SELECT name FROM customers WHERE id = 3;\r", "zoë")
        self.type("SHOW TABLES;\r", "(?s)customers.*orders.*2 rows")
        self.type("INSERT INTO customers (name) VALUES ('x');\r", "1227")
        self.type("SELECT id FROM orders;\r", "1104")
        self.type(f"use {target.database}\r", "Database changed|You are now connected")
        self.type("status\r", "(?s)Current user:.*agent@.*TCP port")
        self.child.send(target.slow_sql + ";\r")
        target.wait_for_slow_queries(1)
        self.type("\x03", cancelled)
        target.wait_for_slow_queries(0)
        self.type("SELECT COUNT(*) + 277 FROM orders;\r", "777")

    def quit(self):
        self.child.send("quit\r")
        self.child.expect(pexpect.EOF)
        self.child.close()
        assert self.child.exitstatus == 0


@pytest.mark.parametrize("name", ["mariadb", "mysql"])
def test_stock_client_on_a_terminal(name, conda_bin, gateway, tmp_path):
    terminal = Terminal([*stock_command(name, conda_bin, gateway), "--prompt=ready> "], tmp_path)
    terminal.type("SELECT MAX( placed_\t) FROM orders;\r", "2024-01-21 20:00:00.25")
    terminal.converse(gateway, cancelled="1317")
    terminal.quit()


def test_mycli(gateway, tmp_path):
    terminal = Terminal(["mycli", "--host=127.0.0.1", f"--port={gateway.port}", "--user=agent",
                         f"--password={SECRET}", "--prompt=ready> ", gateway.database], tmp_path)
    terminal.converse(gateway, cancelled="(?i)cancelled query")
    terminal.child.send("SELECT * FROM orders WHERE placed_")
    terminal.child.expect("placed_at")
    terminal.type("at IS NULL;\r", "0 rows")
    terminal.quit()

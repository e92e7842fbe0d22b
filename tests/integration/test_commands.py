"""The command line, `secret` and `check`."""
import re
import subprocess

import pymysql
import pytest

from harness import (READGATE, ROOT, agent, cli, datasource, free_port, role, simple_settings,
                     table, write_settings)


def test_every_command_has_help():
    commands = re.findall(r"^  (\w+)  ", cli("--help").stdout, re.MULTILINE)
    assert len(commands) == 8
    for command in commands:
        done = cli(command, "--help")
        assert done.returncode == 0 and done.stdout.startswith(f"Usage: readgate {command}")
        assert max(map(len, done.stdout.splitlines())) <= 80
    assert cli("help", "serve").stdout == cli("serve", "-h").stdout
    assert re.fullmatch(r"readgate \d+\.\d+\.\d+\n", cli("--version").stdout)


@pytest.mark.parametrize("arguments, cause", [
    ([], "a command is needed"), (["sevre"], "did you mean 'serve'"),
    (["-c", "x", "serve"], "the command comes before"), (["serve"], "--config FILE is needed"),
    (["serve", "-c"], "-c needs a value"), (["serve", "--conf1g=x"], "unknown option"),
    (["check", "-c", "x", "-a", "y", "SELECT", "1"], "are quotes missing"),
    (["check", "-c", "x", "SELECT 1"], "need --agent"),
    (["query", "-c", "x", "SELECT 1"], "--agent")])
def test_a_wrong_command_line_says_why(arguments, cause):
    done = cli(*arguments)
    assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr


def test_output_that_cannot_be_written_is_a_failure():
    with open("/dev/full", "w") as full:
        done = subprocess.run([READGATE, "secret"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1 and "No space left" in done.stderr


@pytest.mark.only("mariadb")
def test_a_new_secret_logs_in_with_its_hash(shop, start_gateway):
    secret, line = cli("secret").stdout.splitlines()
    other, _ = cli("secret").stdout.splitlines()
    hashed = re.fullmatch(r'password_hash = "(.*)";', line)[1]
    gateway = start_gateway(simple_settings(shop, password_env=None, password_hash=hashed))

    gateway.connect(password=secret).ping()
    for wrong in other, hashed:
        with pytest.raises(pymysql.OperationalError, match="1045"):
            gateway.connect(password=wrong)


@pytest.fixture(scope="module")
def settings(shop):
    return {
        "mask_key_env": "MASK_KEY", "datasources": [datasource(shop.server)],
        "roles": [role(table(shop, "orders", columns=["id", "amount"], filter="tenant = :tenant"),
                       table(shop, "people", columns=["id", "email"],
                             masks=[{"column": "email", "kind": "hash"}]))],
        "agents": [agent(attributes={"tenant": "acme"})]}


@pytest.fixture
def check(settings, tmp_path):
    def run(*arguments, changes=None, **options):
        path = write_settings(tmp_path / "readgate.conf", {**settings, **(changes or {})})
        return cli("check", "-c", path, *arguments, env={"MASK_KEY": "the-key-of-the-mask"},
                   **options)
    return run


def test_check_names_ignored_indexes_and_an_account_that_can_write(check, tmp_path):
    done = check()
    assert done.returncode == 0
    assert re.search(r"readgate.conf:\d+: note: index 'created_at' .* is ignored", done.stdout)
    assert done.stdout.endswith("is valid: 1 datasource, 1 role, 1 agent\n")
    assert "can write" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["readgate.conf"]


def test_check_names_every_mistake_at_once(check, shop):
    wrong = role(table(shop, "orders", columns=["id", "amuont"]),
                 table(shop, "persons", columns=["id"]))
    done = check(changes={"roles": [wrong]})
    assert done.returncode == 2 and "valid" not in done.stdout
    assert "did you mean 'amount'" in done.stderr and "persons" in done.stderr


def test_check_shows_what_an_agent_can_see(check, shop):
    seen = check("--agent", "agent").stdout
    assert re.findall(r"^    (\w+)", seen, re.MULTILINE) == ["id", "amount", "id", "email"]
    assert f"{shop.name}.orders, only rows where tenant = :tenant\n" in seen
    assert ":tenant is acme" in seen and "masked (hash)" in seen
    assert "did you mean 'agent'" in check("--agent", "agnet").stderr


def test_the_sql_that_check_shows_gives_the_agents_answer(check, shop):
    with shop.server.general_log() as statements:
        done = check("--agent", "agent", "SELECT SUM(amount) FROM orders WHERE id < 4")
        assert not any("SUM(" in sql for sql in statements())
    assert done.stdout.startswith(f"-- allowed\n-- reads {shop.name}.orders: ")
    assert shop.run(done.stdout) == [(5,)]


def test_check_shows_no_mask_key(check):
    done = check("--agent", "agent", "SELECT email FROM people")
    assert done.returncode == 0 and "SHA2" in done.stdout
    assert "the-key" not in done.stdout and b"the-key".hex() not in done.stdout.lower()


@pytest.mark.parametrize("sql, code, words", [
    ("DELETE FROM orders", 3, "only SELECT"), ("SELECT * FROM payroll", 3, "payroll"),
    ("SELECT id FROM orders WHERE", 3, "at character"), ("USE nowhere", 3, "nowhere"),
    ("SELECT USER()", 0, "without the database"), ("SHOW TABLES", 0, "without the database"),
    ("-- why\nSELECT id FROM orders WHERE id = ?", 0, "?")])
def test_check_gives_a_verdict(check, shop, sql, code, words):
    done = check("--agent", "agent", "--schema", shop.name, sql)
    assert done.returncode == code and words in (done.stderr if code else done.stdout)


@pytest.mark.only("mariadb")
def test_a_sql_file_as_people_save_it_means_the_same(check):
    clean = "-- größe\nSELECT id\nFROM orders\nWHERE id = 1;\n"
    expected = check("--agent", "agent", "-", input=clean).stdout
    assert "allowed" in expected
    for saved in ["\ufeff" + clean, clean.replace("\n", "\r\n"), clean.replace("\n", "\r"),
                  clean.rstrip(), clean + "-- end"]:
        assert check("--agent", "agent", "-", input=saved).stdout == expected
    for encoding in "utf-16", "latin-1":
        done = check("--agent", "agent", "-", input="SELECT 'größe'".encode(encoding), text=False)
        assert done.returncode == 2 and b"save it as UTF-8" in done.stderr


@pytest.mark.only("mariadb")
def test_check_tells_a_database_that_is_down_from_a_wrong_file(check, shop):
    nowhere = f"127.0.0.1:{free_port()}"
    down = {"datasources": [datasource(shop.server, hosts=[nowhere])]}
    for arguments in [], ["--agent", "agent"], ["--agent", "agent", "SELECT 1"]:
        done = check(*arguments, changes=down)
        assert done.returncode == 4 and nowhere in done.stderr
    assert check(changes={**down, "roles": [role(table(shop, "orders", filter="id <"))]}
                 ).returncode == 2

    done = check(changes={
        "datasources": [datasource(shop.server, hosts=[shop.server.address, nowhere])]})
    assert done.returncode == 0 and f"warning: datasource 'db': {nowhere}" in done.stderr


@pytest.mark.only("mariadb")
@pytest.mark.parametrize("source, cause", [
    ("int other;", "not a readgate plugin"),
    ("#include <readgate/plugin.h>\nstruct rg_plugin readgate_plugin = { 99 };", "ABI version 99")])
def test_a_foreign_plugin_is_refused(check, tmp_path, source, cause):
    subprocess.run(["cc", "-shared", "-I", ROOT / "common/include", "-xc", "-", "-o",
                    tmp_path / "other.so"], input=source, text=True, check=True)
    done = check(changes={"plugin": "other.so"})
    assert done.returncode == 2 and cause in done.stderr

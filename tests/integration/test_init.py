"""`readgate init`, and READGATE_URL."""
import contextlib
import json
import re
import secrets
import sqlite3
from urllib.parse import quote

import pytest

from harness import Database, Gateway, cli, fetch, free_port

TABLES = """
CREATE TABLE users (
    id INT PRIMARY KEY, name VARCHAR(20), email VARCHAR(40), email_verified BOOLEAN,
    passwordHash VARCHAR(40), password_changed_at DATETIME, card_number BIGINT);
INSERT INTO users VALUES (1, 'alice', 'alice@example.com', 1, 'CANARY', NULL, 4111111111111111);
CREATE TABLE `odd "table` (`a\\b"c` INT, `größe` INT, `x\ny # token` TEXT, `/*` INT);
INSERT INTO `odd "table` VALUES (1, 2, 'CANARY', 3);
CREATE TABLE vault (secret TEXT);
CREATE VIEW names AS SELECT name FROM users;
"""
USER = (1, "alice", "a***@example.com", 1, None, "***1111")


def init(url, **options):
    return cli("init", env={"READGATE_URL": url}, **options)


@contextlib.contextmanager
def served(done, url):
    """A connection to a gateway that runs what `init` printed, with the secret that it gave."""
    gateway = Gateway({}, env={"READGATE_URL": url})
    gateway.config.write_text(done.stdout.replace("127.0.0.1:4406", gateway.settings["listen"]))
    with gateway:
        yield gateway.connect(password=done.stderr.split()[-1])


def assert_it_works(done, url):
    assert done.returncode == 0
    assert re.findall(r"(left out|masked) \w+\.(.*?)(?:,| \()", done.stderr) == [
        ("left out", 'odd "table.x\\ny # token'), ("masked", "users.email"),
        ("left out", "users.passwordHash"), ("masked", "users.card_number"),
        ("left out", "vault.secret")]
    assert done.stderr.split()[-1] not in done.stdout
    with served(done, url) as connection:
        assert fetch(connection, "SELECT * FROM users") == [USER]
        assert fetch(connection, 'SELECT * FROM `odd "table`') == [(1, 2, 3)]
        assert fetch(connection, "SELECT * FROM names") == [("alice",)]


@pytest.fixture(scope="module")
def users(server):
    with Database(server, TABLES) as database:
        yield database


def test_init_on_a_server(users, shop):
    done = init(users.url)
    assert_it_works(done, users.url)
    assert shop.name not in done.stdout and users.server.password not in done.stdout + done.stderr


def sqlite_file(path, script):
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript(script)
    return path


def test_init_on_sqlite(tmp_path):
    path = sqlite_file(tmp_path / "my app.db", TABLES)
    done = init("sqlite:my app.db", cwd=tmp_path)
    assert_it_works(done, "")
    assert f'"{path}"' in done.stdout and f'"{path}"' in init(f"sqlite://{quote(str(path))}").stdout


def test_an_empty_database_gives_a_valid_file(tmp_path):
    done = init(f"sqlite:{sqlite_file(tmp_path / 'empty.db', 'VACUUM')}")
    (tmp_path / "conf").write_text(done.stdout)
    assert "no table" in done.stderr and cli("check", "-c", tmp_path / "conf").returncode == 0


TREATMENTS = {
    "left out": "password passwd pwd user_pass PasswordSalt hashed_password api_key apiKey APIKey"
                " access_token refreshtoken client_secret private_key otp_secret cvv pin",
    "email": "email Email e_mail EmailAddress billing_email email2 mail",
    "last4": "phone PhoneNumber telephone mobile fax card credit_card CardNumber card_no iban",
    "redact": "ssn passport_no national_id tax_id address address2 BillingAddress street last_ip",
    "null": "dob birth_date BirthDate date_of_birth",
    None: "id name secretary passenger compass pass_rate input_tokens token_count token_type"
          " is_email_public card_type address_id discard shipping zip pinned key value hotel"
          " description company password_reset_at",
}


def test_columns_are_judged_by_name(tmp_path):
    names = [(name, kind) for kind, text in TREATMENTS.items() for name in text.split()]
    script = "".join(f"CREATE TABLE t{n} (`{name}` TEXT);" for n, (name, _) in enumerate(names))
    script += "CREATE TABLE api_keys (id INT, value TEXT);"
    notes = init(f"sqlite:{sqlite_file(tmp_path / 'names.db', script)}").stderr
    found = {name: "left out" for name in re.findall(r"left out main\.t\d+\.(\w+)", notes)}
    found.update(re.findall(r"masked main\.t\d+\.(\w+) \((\w+)\)", notes))
    assert found == {name: kind for name, kind in names if kind}
    assert "left out main.api_keys.value" in notes


def test_a_column_computed_from_a_secret_is_left_out(database):
    database.run("CREATE TABLE t (id INT, token CHAR(9), head CHAR(4) AS (LEFT(token, 4)))")
    assert 'columns = ["id"];' in init(database.url).stdout


def test_without_a_file_query_has_the_same_policy(users, tmp_path):
    with users.server.general_log() as statements:
        done = cli("query", "--json", "SELECT * FROM users",
                   env={"READGATE_URL": users.url, "XDG_STATE_HOME": "", "HOME": str(tmp_path)})
        assert len([sql for sql in statements() if ".COLUMNS" in sql and users.name in sql]) == 1
    assert (json.loads(done.stdout)["rows"], done.stderr) == ([list(USER)], "")
    assert (tmp_path / ".local/state/readgate/audit.db").exists()
    assert (tmp_path / ".local/state/readgate").stat().st_mode & 0o077 == 0


@pytest.fixture
def account(users):
    name, password = f"reader@{secrets.token_hex(4)}", "p@ss:w/rd?#%é &"
    users.run(f"CREATE USER %s IDENTIFIED BY %s; GRANT SELECT ON {users.name}.users TO %s",
              [name, password, name])
    yield f"{quote(name, safe='')}:{quote(password, safe='')}"
    users.run("DROP USER %s", [name])


def test_urls_as_people_write_them(users, account):
    server = users.server
    for url in [f"mysql://{account}@{server.address}/{users.name}",
                f"mariadb://{account}@localhost:{server.port}/{users.name}/",
                f"MySQL://{account}@{server.address}?tls=off\r",
                f"mysql://{account}@[::ffff:{server.host}]:{server.port}/"]:
        done = init(url)
        assert re.findall(r'table = "(.*)"', done.stdout) == ["users"], done.stderr
        assert "can write" not in done.stderr


@pytest.mark.parametrize("url, code, cause", [
    ("", 2, "READGATE_URL is not set"), ("postgres://u:hunter2@h/d", 2, "must start with mysql://"),
    ("mysql://localhost/d", 2, "needs a user"), ("mysql://u:hunter2@/d", 2, "and a host"),
    ("mysql://u:hunter2%@localhost", 2, "%25"), ("mysql://u:hunter2@localhost:0", 2, "port"),
    ("mysql://u:hunter2@::1", 2, "[::1]:3306"), ("mysql://u:hunter2@localhost?ssl=1", 2, "tls=off"),
    ("mysql://u:hunter2@127.0.0.1:PORT", 4, "127.0.0.1"), ("sqlite:", 2, "needs a file"),
    ("sqlite:none.db", 4, "No such file"), ("sqlite:text", 4, "not a database")])
def test_a_wrong_url_says_why_and_keeps_its_password(url, code, cause, tmp_path):
    (tmp_path / "text").write_text("no database " * 20)
    done = init(url.replace("PORT", str(free_port())), cwd=tmp_path)
    assert (done.returncode, done.stdout) == (code, "")
    assert cause in done.stderr and "hunter2" not in done.stderr
    assert not (tmp_path / "none.db").exists()


def test_an_unknown_schema_is_named(server):
    for schema in "nowhere", "mysql":
        done = init(f"{server.url}/{schema}")
        assert done.returncode == 2 and f"no schema '{schema}'" in done.stderr

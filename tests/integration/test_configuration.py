"""Configuration files as people save them, and the mistakes that they make in them."""
import contextlib
import json
import re
import sqlite3

import pytest

from harness import ROOT, SECRET, cli

CLEAN = """\
# A comment, with a "quote and a /* in it
listen = "127.0.0.1:4406";
datasources = (
  { id = "db"; sqlite = "the data.db"; }
);
roles = (
  { name = "reader"; datasource = "db";
    tables = (
      { schema = "main"; table = "städte"; columns = ["id", "größe", "email"];
        masks = ( { column = "email"; kind = "email"; } );
        filter = "id > :least
                  AND id < 100"; }
    ); }
);
agents = (
  { name = "zoë"; password_env = "TEST_SECRET"; roles = ["reader"];
    attributes = { least = 1; };
    limits = { max_rows = 7; }; }
);
"""
SEEN = """\
agent zoë
  limits: 7 rows, 65536 bytes a cell, 1048576 bytes a result, 5000 ms, 8 calls at once
  :least is 1

datasource db, role reader
  main.städte, only rows where id > :least AND id < 100
    id INTEGER
    größe INT
    email text, masked (email)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("settings") / "my föl der"
    made.mkdir()
    with contextlib.closing(sqlite3.connect(made / "the data.db")) as database:
        database.execute("CREATE TABLE städte (id INTEGER PRIMARY KEY, größe INT, email TEXT, x)")
    return made


def check(folder, content, *arguments, **options):
    path = folder / "read gate.conf"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return cli("check", "-c", path, *arguments, **options)


def changed(old, new):
    assert old in CLEAN
    return CLEAN.replace(old, new, 1)


SAVED = {
    "clean": CLEAN,
    "byte order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "final comment": CLEAN + "# the end",
    "tabs": CLEAN.replace("    ", "\t"),
    "pasted from a page": changed("    limits = {", "\u00a0\u00a0limits\u00a0= {"),
    "trailing commas": changed('"email"];', '"email",];').replace("7; }; }", "7; }; },"),
    "colons": changed("max_rows = 7", "max_rows: 7"),
    "leading zeros": changed("max_rows = 7", "max_rows = 007"),
    "one role without brackets": changed('["reader"]', '"reader"'),
    "square brackets": changed('( { column = "email"; kind = "email"; } )',
                               '[ { column = "email"; kind = "EMAIL" } ]'),
    "comments": changed("limits = {", "/* a\n b */ limits // c\n = {"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_means_the_same(folder, form):
    done = check(folder, SAVED[form], "--agent", "zoë")
    assert (done.stdout, done.stderr) == (SEEN, "")


@pytest.mark.parametrize("number", [3_000_000_000, 4_294_967_297, 10**15])
def test_a_large_number_does_not_wrap(folder, number):
    done = check(folder, changed("max_rows = 7", f"max_rows = {number}"), "--agent", "zoë")
    assert f" {number} rows" in done.stdout


MISTAKES = [
    # What libconfig would take, and then drop or change.
    ("        masks", "   /* masks", 10, "comment is not closed"),
    ("        masks", "   /* masks\n /* note */ masks", 10, "before the next /*"),
    ("least = 1", "least = 9223372036854775808", 17, "below 2^63"),
    ("        masks", '      " masks', 10, "expected a key"),
    ('"id", "größe"', '"id" "größe"', 9, "comma is missing"),
    ('"größe"', '"grö\\x00ße"', 9, "NUL"),
    ('"größe"', '"grö\0ße"', 9, "NUL"),
    ("least = 1", "least = 99999999999999999999", 17, "whole number"),
    ("max_rows = 7", 'max_rows = "7"', 18, "without quotes"),
    ("max_rows = 7", "max_rows = 7.5", 18, "whole number"),
    ("max_rows = 7", "max_rows = 1,000", 18, "expected a key, but found 000"),
    ("max_rows = 7", "max_rows = -1", 18, "must be from 1"),
    ("max_rows = 7", "max_rows = 7; max_rows = 8", 18, "given twice"),
    ("listen =", '@include "."\nlisten =', 2, "@include"),
    # Near misses.
    ("filter =", "filtre =", 11, "did you mean 'filter'"),
    ("masks =", "Masks =", 10, "did you mean 'masks'"),
    ("max_rows", "timeout", 18, "did you mean 'timeout_ms'"),
    ('kind = "email"', 'kind = "e-mail"', 10, '"redact", "null", "last4", "email" or "hash"'),
    ('["reader"]', '["raeder"]', 16, "did you mean 'reader'"),
    ('datasource = "db"', 'datasource = "bd"', 7, "no datasource 'bd'"),
    ('"größe"', '"große"', 9, "did you mean 'größe'"),
    ('table = "städte"', 'table = "towns"', 9, "no table main.towns"),
    ('column = "email"', 'column = "x"', 10, "not among the columns"),
    ("id < 100", "id <", 11, "filter"),
    ("id < 100", "number < 100", 11, "number"),
    ("least = 1", "most = 1", 11, "agent 'zoë' has no such attribute"),
    ('columns = ["id", "größe", "email"];', "", 9, "needs 'columns'"),
    ('["id", "größe", "email"]', '["*"]', 9, "list each column"),
    ('name = "reader"', "name = reader", 7, "needs double quotes"),
    ('name = "reader"', "name = 'reader'", 7, "straight double quotes"),
    ('name = "reader"', "name = “reader”", 7, "straight double quotes"),
    ('name = "reader"', 'name = "reader', 7, "closing quote"),
    ("    ); }\n);", "    );\n);", 14, "'{' of line 7 is not closed"),
    ('"TEST_SECRET"', '"UNSET_SECRET"', 16, "UNSET_SECRET is not set"),
    ('password_env = "TEST_SECRET";', "", 16, "needs 'password_hash'"),
    ('"TEST_SECRET"', '["A", "B", "C"]', 16, "at most 2 secrets"),
    ('name = "zoë"', 'name = "a+b"', 16, "cannot hold '+'"),
    ("127.0.0.1:4406", "127.0.0.1", 2, "needs a host and a port"),
    ("127.0.0.1:4406", "127.0.0.1:70000", 2, "port from 1 to 65535"),
    ("127.0.0.1:4406", "0.0.0.0:4406", 2, "needs tls"),
    ("listen =", 'http = "[::]:80"; listen =', 2, "needs tls"),
    ("listen =", 'tls = { certificate = "no.pem"; key = "no.pem"; }; listen =', 2, "No such file"),
    ('"the data.db"', '"audit.db"', 4, "is the audit store"),
    ('"the data.db";', '"the data.db"; user = "me";', 4, "does not apply"),
    # Values that are out of range, or that contradict each other.
    ("max_rows = 7", "max_rows = 0", 18, "must be from 1"),
    ("max_rows = 7", "timeout_ms = 86400001", 18, "to 86400000"),
    ('"größe"', '""', 9, "cannot be empty"),
    ('"größe"', '"gr\\xf6e"', 9, "not valid UTF-8"),
    ('datasource = "db";', 'datasource = "db"; explain = "false";', 7, "true or false"),
    ('"zoë"', f'"{"z" * 129}"', 16, "longer than 128 bytes"),
    ('"the data.db"', '"~/data.db"', 4, "'~' is not expanded"),
    ('"the data.db"; }', '"the data.db"; }, { id = "db"; sqlite = "b"; }', 4, "already a data"),
    ('"127.0.0.1:4406"', '["127.0.0.1:1", "127.0.0.1:1"]', 2, "127.0.0.1:1 twice"),
    ('"127.0.0.1:4406"', json.dumps([f"127.0.0.1:{n + 1}" for n in range(17)]), 2, "at most 16"),
    ('"127.0.0.1:4406"', "[]", 2, "empty only if there is 'http'"),
    ('["reader"]', "[]", 16, "at least one role"),
    ('["reader"]', '["reader", "reader"]', 16, "only one on each"),
    ("least = 1", 'least = 1; Agent = "x"', 17, "always the agent's name"),
    ("least = 1", "least = 1; a-b = 2", 17, "use '_'"),
    ('"TEST_SECRET"', '"EMPTY"', 16, "EMPTY is empty"),
    *(('sqlite = "the data.db";', keys, 4, cause) for keys, cause in {
        'hosts = []; user = "me";': "from 1 to 64 addresses",
        'hosts = "127.0.0.1:1";': "needs 'hosts' and 'user'",
        'url_env = "FILE_URL"; user = "me";': "give it or them",
        'url_env = "FILE_URL";': "'url_env' is for servers",
        'url_env = "FILE_URL"; tls = "off"; tls_ca = "ca.pem";': "'tls_ca' has no use",
        'hosts = "127.0.0.1:1"; user = "me"; password_env = "A"; password_file = "b";': "not both",
        'hosts = "127.0.0.1:1"; user = "me"; password_file = "the data.db";': "too large",
    }.items()),
]


@pytest.mark.parametrize("old, new, line, cause", MISTAKES, ids=lambda value: ascii(value)[:24])
def test_a_mistake_gets_file_line_and_cause(folder, old, new, line, cause):
    done = check(folder, changed(old, new).replace("\n", "\r\n"),
                 env={"EMPTY": "", "FILE_URL": "sqlite:other.db"})
    assert done.returncode == 2
    assert f"read gate.conf:{line}: " in done.stderr and cause in done.stderr


@pytest.mark.parametrize("content, cause", [
    (CLEAN.encode("utf-16"), "save it as UTF-8"),
    (CLEAN.encode("latin-1"), "save the file as UTF-8"),
    (b"", "needs 'datasources'"), (b"a = " + b"(" * 100_000, "nested too deeply")],
    ids=["UTF-16", "Latin-1", "empty", "deep"])
def test_a_file_that_cannot_be_read_says_why(folder, content, cause):
    done = check(folder, content)
    assert done.returncode == 2 and cause in done.stderr


def test_a_missing_file_or_a_folder_says_why(folder):
    assert "No such file" in cli("check", "-c", folder / "none").stderr
    assert "Is a directory" in cli("serve", "-c", folder).stderr


@pytest.mark.parametrize("key", ["password_env", "password_hash", "password"])
def test_a_secret_in_the_wrong_place_is_not_repeated(folder, key):
    done = check(folder, changed('password_env = "TEST_SECRET"', f'{key} = "{SECRET}"'))
    assert done.returncode == 2 and SECRET not in done.stderr


@pytest.mark.parametrize("old, new", [('"größe"', '"große"'), ("id < 100", "id <"),
                                      ("least = 1", "most = 1")])
def test_nothing_starts_on_a_wrong_policy(folder, old, new):
    mistake = check(folder, changed(old, new)).stderr
    done = cli("serve", "-c", folder / "read gate.conf")
    assert (done.returncode, done.stderr) == (2, mistake)
    assert not (folder / "audit.db").exists()


def test_every_key_is_documented():
    sources = "".join(path.read_text() for path in (ROOT / "proxy/settings").glob("*.c"))
    keys = re.findall(r'\.name = "(\w+)"|(?:NUMBER_KEY|REQUIRED_TEXT)\(struct \w+,\s+(\w+)'
                      r"|  SUBGROUP\((\w+)", sources)
    manual = (ROOT / "docs/configuration.md").read_text()
    assert len(keys) > 50
    assert [key for key in map("".join, keys) if f"`{key}`" not in manual] == []

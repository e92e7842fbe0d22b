"""All that real clients were seen to send succeeds, or is refused in a way that they survive."""
import re

import pytest

from harness import Database, Gateway, agent, role, simple_settings
from harness.raw import MORE_RESULTS, raw_connect
from harness.recorded import RECORDED_SCHEMA, RECORDING, is_metadata, recorded_statements
from harness.sqlite import write_file

pytestmark = pytest.mark.skipif(not RECORDING.exists(), reason=f"needs {RECORDING}")

# A server refuses the first four too. The rest come only when an application asks for them.
REFUSALS = {
    r"^DESCRIBE .*`(nope|select .*)`$": {1146},
    r"^select \$\$$": {1054, 1064},
    r"(?i)^KILL (QUERY )?42$": {1094},
    r"(?i)FROM mysql\.(user|help_topic)": {1146, 1227},
    r"LEVEL REPEATABLE READ$": {1231},
    r"WITH CONSISTENT SNAPSHOT$": {1235},
}
# Their answers hold statistics, a view's query or other schemas.
DIFFERENT = r"(?is)table_rows|SCHEMATA|CARDINALITY|^SHOW (DATABASES|SCHEMAS|KEYS|INDEX|FULL COL)" \
            r"|CREATE TABLE `(paid_orders|oddities)`"


@pytest.fixture(scope="module")
def data(server):
    with Database(server, RECORDED_SCHEMA) as database:
        yield database


@pytest.fixture(scope="module")
def gateway(data, tmp_path_factory):
    tables = data.columns()
    file = write_file(tmp_path_factory.mktemp("recorded") / "shop.db", "".join(
        f"CREATE TABLE {name} ({', '.join(columns)}, PRIMARY KEY ({columns[0]}));"
        for name, columns in tables.items()))
    settings = simple_settings(data)
    settings["datasources"].append({"id": "file", "sqlite": file})
    settings["roles"].append(role(*({"schema": "main", "table": name, "columns": columns}
                                    for name, columns in tables.items()),
                                  name="file", datasource="file"))
    settings["agents"].append(agent("file", roles=["file"]))
    with Gateway(settings) as running:
        yield running


def last_reply(client, sql):
    reply = client.query(sql, check=False)
    while not reply.error and reply.status & MORE_RESULTS:
        reply = client.read_reply(check=False)
    return reply


@pytest.mark.parametrize("user", ["agent", "file"])
def test_each_client_gets_through(gateway, data, flavour, user):
    schema = data.name if user == "agent" else "main"
    for name, statements in recorded_statements(flavour, schema).items():
        with raw_connect(gateway, schema, user, multi_statements=True) as client:
            for sql in statements:
                error = last_reply(client, sql).error
                expected = [numbers for pattern, numbers in REFUSALS.items()
                            if re.search(pattern, sql)]
                assert error.number in expected[0] if expected else not error, (name, sql, error)
            assert client.query("SELECT @@autocommit LIMIT 1").rows


def test_metadata_is_the_servers(gateway, data, flavour):
    statements = {sql for sent in recorded_statements(flavour, data.name).values() for sql in sent
                  if is_metadata(sql) and not re.search(DIFFERENT, sql)}
    assert len(statements) > 30
    with raw_connect(gateway, data.name) as client, raw_connect(data.server, data.name) as direct:
        for sql in statements:
            ours, theirs = client.query(sql, check=False), direct.query(sql, check=False)
            assert ours.rows == theirs.rows, sql
            assert [column.name for column in ours.columns] == [
                column.name for column in theirs.columns], sql

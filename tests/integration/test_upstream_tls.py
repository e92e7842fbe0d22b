"""TLS to the database: verified or refused, and never plain text by accident."""
import os
import select

import pymysql
import pytest

from harness import (Certificates, Database, LocalServer, cli, datasource, fetch, simple_settings,
                     write_settings)
from harness.faulty import FaultyServer, HangUp
from harness.server import local_flavours

# Resolves to the loopback address, but readgate cannot know that from its spelling.
NOT_PLAINLY_LOCAL = "127.1"
BIG = "SELECT REPEAT('x', 60000) FROM t"
START_OF_A_RECORD = b"\x17\x03\x03"


@pytest.fixture(scope="module")
def secured(flavour, certificates):
    """A database on a server that takes only TLS from the account `strict`."""
    if flavour not in local_flavours():
        pytest.skip("needs MYSQLD")
    with LocalServer(flavour, *certificates.server_flags) as server:
        server.run("CREATE USER strict IDENTIFIED BY %s REQUIRE SSL; GRANT SELECT ON *.* TO strict",
                   [server.password])
        yield Database(server, "CREATE TABLE t (id INT); INSERT INTO t VALUES (1), (2), (3)")


def settings_for(database, host="127.0.0.1", **keys):
    server = database.server
    return simple_settings(database) | {
        "datasources": [datasource(server, hosts=[f"{host}:{server.port}"], **keys)]}


@pytest.fixture
def check(tmp_path):
    return lambda settings, **options: cli(
        "check", "-c", write_settings(tmp_path / "readgate.conf", settings), **options)


def test_rows_and_kills_travel_over_tls(secured, certificates, start_gateway):
    settings = settings_for(secured, "localhost", user="strict", tls_ca=certificates.ca)
    settings["agents"][0]["limits"] = {"timeout_ms": 1000}
    gateway = start_gateway(settings)
    assert gateway.query(BIG) == [("x" * 60000,)] * 3
    with pytest.raises(pymysql.MySQLError, match="3024"):
        gateway.query(f"SELECT SUM({' * '.join(f't{n}.id' for n in range(25))})"
                      f" FROM {', '.join(f't t{n}' for n in range(25))}")
    assert gateway.query("SELECT COUNT(*) FROM t") == [(3,)]
    assert "warning" not in gateway.log


def test_a_lost_tls_connection_is_not_blamed_on_a_client(secured, certificates, start_gateway):
    """OpenSSL keeps errors for each thread, and takes an old one for the cause of a short read."""
    def hang_up(_):
        raise HangUp

    with FaultyServer(secured.server) as relay:
        gateway = start_gateway(simple_settings(secured) | {
            "tls": {"certificate": certificates.cert, "key": certificates.key},
            "datasources": [datasource(relay, user="strict", tls_ca=certificates.ca)]})
        client = gateway.connect(ssl_ca=certificates.ca)
        assert fetch(client, "SELECT COUNT(*) FROM t") == [(3,)]
        relay.fault = hang_up
        with pytest.raises(pymysql.MySQLError, match="1429"):
            fetch(client, "SELECT COUNT(*) FROM t")
        os.write(client._sock.fileno(), START_OF_A_RECORD)
        assert gateway.query("SELECT @@autocommit") == [(1,)]
        assert select.select([client._sock], [], [], 0)[0] == []


def test_a_certificate_that_does_not_verify_is_refused(secured, certificates, check, tmp_path):
    for keys in [{"tls": "verify"}, {"tls_ca": Certificates(tmp_path).ca},
                 {"tls_ca": tmp_path / "missing.pem"}, {"host": NOT_PLAINLY_LOCAL},
                 {"host": NOT_PLAINLY_LOCAL, "tls_ca": certificates.ca}]:
        done = check(settings_for(secured, **keys))
        assert done.returncode == 4 and "TLS" in done.stderr and "tls_ca" in done.stderr, keys


def test_without_tls_ca_the_systems_authorities_are_trusted(secured, certificates, check):
    settings = settings_for(secured, user="strict", tls="verify")
    assert check(settings, env={"SSL_CERT_FILE": str(certificates.ca)}).returncode == 0


def test_plain_text_is_for_loopback_or_for_those_who_ask(secured, check):
    assert check(settings_for(secured)).returncode == 0
    assert check(settings_for(secured, NOT_PLAINLY_LOCAL, tls="off")).returncode == 0
    assert "Access denied" in check(settings_for(secured, user="strict")).stderr

    by_socket = settings_for(secured)
    by_socket["datasources"][0]["hosts"] = [str(secured.server.socket)]
    assert check(by_socket).returncode == 0


@pytest.mark.only("mariadb")
def test_a_server_without_tls_gets_no_login(shop, certificates, check):
    def logins():
        return shop.run("SELECT COUNT(*) FROM mysql.general_log"
                        " WHERE command_type = 'Connect' AND argument LIKE 'stranger@%'")

    with shop.server.general_log():
        for keys in [{"host": NOT_PLAINLY_LOCAL}, {"tls": "verify"}, {"tls_ca": certificates.ca}]:
            done = check(settings_for(shop, user="stranger", **keys))
            assert done.returncode == 4 and 'tls = "off"' in done.stderr
        assert logins() == [(0,)]
        check(settings_for(shop, user="stranger"))
        assert logins() == [(1,)]


@pytest.mark.only("mariadb")
def test_a_reload_that_demands_tls_ends_the_use_of_plain_connections(shop, start_gateway):
    gateway = start_gateway(settings_for(shop))
    assert gateway.query("SELECT 1") == [(1,)]
    assert "reloaded" in gateway.reload(settings_for(shop, tls="verify"))
    with pytest.raises(pymysql.MySQLError, match="1429"):
        gateway.query("SELECT 1")


def test_a_url_names_the_authority_but_cannot_weaken_the_file(secured, certificates, check):
    url = secured.url.replace("admin", "strict")
    assert cli("init", env={"READGATE_URL": f"{url}?tls_ca={certificates.ca}"}).returncode == 0
    settings = simple_settings(secured) | {
        "datasources": [{"id": "db", "url_env": "URL", "tls_ca": certificates.ca}]}
    assert check(settings, env={"URL": f"{url}?tls=off"}).returncode == 0

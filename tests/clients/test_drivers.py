"""Each driver makes the tour in tours/, and must report what it reports on the twin."""
import json
import os
import subprocess
from pathlib import Path

import pytest

TOURS = Path(__file__).with_name("tours")
REFUSED = {
    "DELETE FROM orders WHERE id = 0": 1227,
    "SELECT remark FROM payroll": 1146,
    "SELECT password_hash FROM customers": 1054,
    "SELECT FROM": 1064,
    "SELECT id FROM orders": 1104,
}
EXPECTED = {
    "names": ["alice", "o'brien", "zoë 🦊"],
    "chosen": ["zoë 🦊"],
    "tables": ["customers", "orders"],
    "columns": ["id", "name", "email", "tier"],
    "refusals": list(REFUSED.values()),
    "cancelled": True,
    "afterwards": "500",
}
DRIVERS = [
    "python pymysql", "python mysqlclient", "python connector-c", "python connector-pure",
    "node mysql2", "node mariadb", "java client-side", "java server-side", "go sql", "php pdo",
    "php pdo-native", "php mysqli",
]


@pytest.fixture(scope="session")
def programs(conda_bin, tmp_path_factory):
    built = tmp_path_factory.mktemp("tours")
    classes = f"{built}:/usr/share/java/mariadb-java-client.jar"
    subprocess.run(["javac", "-encoding", "UTF-8", "-d", built, TOURS / "Tour.java"], check=True)
    subprocess.run(["go", "build", "-o", built / "tour", TOURS / "tour.go"], check=True,
                   env={**os.environ, "GO111MODULE": "off", "GOPATH": "/usr/share/gocode"})
    return {
        "python": [conda_bin / "python", TOURS / "tour.py"],
        "node": [conda_bin / "node", TOURS / "tour.js"],
        "java": ["java", "-XX:TieredStopAtLevel=1", "-Dfile.encoding=UTF-8", "-cp", classes,
                 "Tour"],
        "go": [built / "tour"],
        "php": ["php", TOURS / "tour.php"],
    }


def tour(command, target):
    output = target.run(command, REFUSED_SQL="\n".join(REFUSED))
    target.wait_for_slow_queries(0)
    return json.loads(output.replace(target.database, "store"))


@pytest.mark.parametrize("driver", DRIVERS)
def test_driver(driver, programs, gateway, tls_gateway, twin):
    language, variant = driver.split()
    command = [*programs[language], variant]
    # Connector's C extension lacks the login plugin of MariaDB's own accounts.
    direct = tour([*programs[language], variant.replace("connector-c", "connector-pure")], twin)
    for target in (gateway, tls_gateway):
        report = tour(command, target)
        assert report["tls"].startswith("TLS") == bool(target.ca)
        assert report == {**direct, **EXPECTED, "tls": report["tls"]}


def test_sqlalchemy_pandas_and_langchain(conda_bin, gateway, twin):
    command = [conda_bin / "python", TOURS / "toolkits.py"]
    report = tour(command, gateway)
    assert report == {**tour(command, twin), **EXPECTED}
    assert "zoë 🦊" in report["table_info"] and "FOREIGN KEY" in report["table_info"]

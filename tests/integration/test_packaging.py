"""readgate installed outside the checkout, by cmake and from the Debian package."""
import re
import subprocess

import pytest

from harness import BUILD, ROOT, cli, simple_settings

pytestmark = pytest.mark.unsanitized


def run(*command):
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE).stdout


@pytest.fixture(scope="session")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    return next(folder.glob("*.deb"))


@pytest.fixture(params=["cmake", "deb"])
def prefix(request, tmp_path):
    if request.param == "deb":
        run("dpkg-deb", "--extract", request.getfixturevalue("package"), tmp_path)
        return tmp_path / "usr"
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "first place")
    return (tmp_path / "first place").rename(tmp_path / "moved here")


@pytest.mark.only("mariadb")
def test_it_serves_with_its_own_plugin(prefix, shop, start_gateway, tmp_path):
    link = tmp_path / "link"
    link.symlink_to(prefix / "bin/readgate")
    gateway = start_gateway(simple_settings(shop), program=[link])

    assert gateway.query("SELECT COUNT(*) FROM orders", database=shop.name) == [(500,)]
    with open(f"/proc/{gateway.pid}/maps") as maps:
        assert str(prefix / "lib/readgate/readgate_policy.so") in maps.read()


@pytest.mark.only("mariadb")
def test_it_does_not_start_without_its_plugin(prefix, shop, start_gateway):
    (prefix / "lib/readgate/readgate_policy.so").unlink()
    with pytest.raises(RuntimeError, match="readgate_policy.so"):
        start_gateway(simple_settings(shop), program=[prefix / "bin/readgate"])


def test_each_installed_header_compiles_alone(prefix):
    headers = sorted((prefix / "include/readgate").glob("*.h"))
    assert "plugin.h" in [header.name for header in headers]
    run("cc", "-std=c11", "-Wall", "-Werror", "-fsyntax-only", "-I", prefix / "include", *headers)


def test_the_package_names_its_version_and_libraries(package):
    assert run("dpkg-deb", "--field", package, "Version").strip() in cli("--version").stdout
    depends = run("dpkg-deb", "--field", package, "Depends")
    assert all(library in depends for library in ("libmariadb", "libevent", "libsqlite3", "libssl"))


def test_the_manual_page_has_every_command():
    commands = re.findall(r"^  (\w+)  ", cli("--help").stdout, re.MULTILINE)
    documented = re.findall(r'^\.TP\n\.BI? "?([a-z]+)', (ROOT / "packaging/readgate.1").read_text(),
                            re.MULTILINE)
    assert sorted(commands) == sorted(documented)

"""Fixtures that several of the integration tests share."""
import pytest

from stores import open_stores


@pytest.fixture(scope="module")
def stores(flavour, server_of, tmp_path_factory):
    """Makes databases. With the mark ON_ALL_FLAVOURS, on SQLite as well as the servers."""
    with open_stores(flavour, server_of, tmp_path_factory) as opened:
        yield opened

"""Raw connections to the shop: through the module's `gateway`, and directly."""
import pytest

from harness.raw import raw_connect


@pytest.fixture
def client(gateway, shop):
    with raw_connect(gateway, shop.name) as connected:
        yield connected


@pytest.fixture
def direct(shop):
    with raw_connect(shop.server, shop.name) as connected:
        yield connected

import pytest

from tests.bridge.stand_in import StandIn
from tests.support.bridge import Bridge


@pytest.fixture
def bridge(tmp_path, provider):
    return Bridge(tmp_path, provider)


@pytest.fixture
def stand_in():
    with StandIn() as server:
        yield server

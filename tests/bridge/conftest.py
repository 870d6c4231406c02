import pytest

from tests.support.bridge import Bridge


@pytest.fixture
def bridge(tmp_path, provider):
    return Bridge(tmp_path, provider)

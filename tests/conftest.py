import pytest

from tests.support.provider import Provider


@pytest.fixture(scope="session")
def provider_server():
    server = Provider()
    yield server
    server.close()


@pytest.fixture
def provider(provider_server):
    """The scripted provider, with an empty script."""
    provider_server.reset()
    return provider_server

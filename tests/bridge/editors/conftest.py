import pytest

from tests.support.editor import connected
from tests.support.provider import Reply, ToolCall


@pytest.fixture
def client(bridge):
    """Connected, but not yet initialised."""
    with connected(bridge) as client:
        yield client


@pytest.fixture
def editor(client):
    """A plain ACP client with a session."""
    client.initialize()
    client.new()
    return client


@pytest.fixture
def script(provider):
    """Have the model make these calls, one a step, and then finish."""

    def script(*calls):
        provider.script(*(Reply(calls=[ToolCall(name, given)]) for name, given in calls), Reply("Done."))

    return script

"""What an effort and an overflow become on their way through a running gateway."""

import json

import pytest

from tests.support.bridge import Bridge
from tests.support.gateway import add_model, add_provider
from tests.support.provider import FORMATS, Reply


@pytest.fixture
def bridge(tmp_path, provider, gateway):
    return Bridge(tmp_path, provider)


def use_alias(bridge, gateway, wire, vendor, **fields):
    source = add_provider(api_key_env="SCRIPTED_KEY", vendor=vendor, urls={wire: bridge.provider.urls[wire]})
    account = gateway.account(models=[add_model(provider=source, **fields)])
    bridge.env |= {"TOLLBRIDGE_URL": account.url, "TOLLBRIDGE_API_KEY": account.key}
    bridge.configure('effort = "low"', model=None)


@pytest.mark.parametrize(
    ("wire", "vendor", "family", "style", "sent"),
    [
        ("chat", "mistral", "mistral-large-4", "effort", '"reasoning_effort": "low"'),
        ("chat", "openrouter", "openai/gpt-5.5", "effort", '"reasoning": {"effort": "low"'),
        ("responses", "xai", "grok-4.5", "effort", '"effort": "low"'),
        ("messages", "anthropic", "claude-opus-4-7", "adaptive", '"output_config": {"effort": "low"}'),
        ("messages", "anthropic", "claude-haiku-4-5", "budget", '"budget_tokens": 2048'),
        ("gemini", "google", "gemini-3-pro-preview", "level", '"thinking_level": "LOW"'),
        ("gemini", "google", "gemini-2.5-pro", "budget", '"thinking_budget": 2048'),
    ],
)
def test_an_effort_reaches_the_provider(bridge, gateway, provider, wire, vendor, family, style, sent):
    use_alias(bridge, gateway, wire, vendor, upstream_model=family, thinking=style, efforts=["low", "high"])
    provider.script(Reply("Hi."))
    result = bridge("run", "Go.")
    assert result.out == "Hi.\n", result.err
    assert sent in json.dumps(provider.requests[0].body)


@pytest.mark.parametrize("wire", FORMATS)
def test_an_overflow_is_still_known_for_one(bridge, gateway, provider, wire):
    use_alias(bridge, gateway, wire, "custom", upstream_model="some-model")
    provider.default = Reply("This model's maximum context length is 8 tokens.", status=400)
    (ended,) = bridge("run", "Go.", "--json").events("turn_ended")
    assert ended["error"] == "context_overflow"

from decimal import Decimal

import pytest
from genai_prices import Usage, calc_price

from billing.models import Plan
from billing.prices import Tokens
from gateway.catalog.apply import apply_catalog
from gateway.catalog.snapshot import load_plans
from gateway.catalog.starter import PRESETS, VARIABLES, _ollama_url, add_starter
from tests.support.services import free_port


@pytest.fixture(autouse=True)
def no_keys(db, monkeypatch):
    for name in VARIABLES:
        monkeypatch.delenv(name, raising=False)


def starter_models():
    return load_plans()[Plan.objects.get(name="starter").pk].models


@pytest.mark.parametrize("preset", PRESETS.values(), ids=PRESETS)
def test_a_providers_models_cost_its_list_prices_in_cents(preset, monkeypatch):
    monkeypatch.setenv(preset["provider"]["api_key_env"], "sk-test")
    list(add_starter())
    models = starter_models().values()
    assert [model.routes[0].upstream_model for model in models] == preset["models"]
    for model in models:
        for fresh in (1000, 400_000):
            usage = Usage(input_tokens=fresh + 500, cache_read_tokens=500, output_tokens=70)
            dollars = calc_price(
                usage, model.routes[0].upstream_model, provider_id=preset["priced_as"]
            ).total_price
            cost = model.price.rates(fresh + 500).cost(Tokens(fresh, 500, 0, 70))
            assert Decimal(cost) / 10**6 == dollars * 100 > 0
        assert model.routes[0].vendor == preset["priced_as"]


def test_later_runs_add_providers_and_keep_the_operators_edits(monkeypatch):
    assert list(add_starter()) == []
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test")
    list(add_starter())
    first = next(iter(starter_models()))
    apply_catalog({"plans": {"starter": {"allowance": 9, "models": [first]}}})
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-test")
    list(add_starter())
    assert list(starter_models()) == [first, *PRESETS["anthropic"]["models"]]
    assert Plan.objects.get(name="starter").allowance == 9_000_000


def test_ollama_offers_the_models_it_has(provider, monkeypatch):
    names = ["llama3:8b", "nomic-embed-text:latest", "hf.co/team/qwen3-coder:30b"]
    provider.listings["/api/tags"] = {"models": [{"name": name} for name in names]}
    monkeypatch.setenv("OLLAMA_HOST", provider.url.removeprefix("http://"))
    list(add_starter())
    models = starter_models()
    assert list(models) == ["qwen3-coder:30b", "llama3:8b"]
    assert models["qwen3-coder:30b"].routes[0].upstream_model == names[2]
    assert models["llama3:8b"].routes[0].provider.urls == {"chat": provider.url + "/v1"}


def test_ollama_that_is_not_running_is_reported(monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{free_port()}")
    assert "Start Ollama" in next(add_starter())


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":99", "http://127.0.0.1:99"),
        ("https://o.example", "https://o.example"),
    ],
)
def test_ollama_host_as_people_write_it(host, url):
    assert str(_ollama_url(host)) == url

from tests.support.gateway import add_model


def test_models_are_described_with_the_default_first(gateway):
    fast = {"input": 600, "output": "3000.5"}
    model = add_model(
        upstream_model="claude-opus-5-6",
        thinking="adaptive",
        efforts=["low", "high"],
        inputs=["text", "image"],
        fast_price=fast,
    )
    first, second = gateway.account(models=[model, "chat"]).get("/v1/models")["data"]
    expected = {
        "id": model,
        "default": True,
        "formats": ["chat", "gemini", "messages", "responses"],
        "family": "claude-opus-5-6",
        "thinking": "adaptive",
        "context": 200000,
        "max_output": 8192,
        "inputs": ["text", "image"],
        "efforts": ["low", "high"],
        "price": {
            "input": "300",
            "cache_read": "30",
            "cache_write": "375",
            "cache_write_1h": "600",
            "output": "1500",
        },
    }
    assert {name: first[name] for name in expected} == expected
    assert first["fast"]["price"].items() >= {"input": "600", "cache_read": "600", "output": "3000.5"}.items()
    assert (second["id"], second["default"], second["fast"]) == ("chat", False, None)


def test_a_key_limited_to_some_models_sees_only_those(gateway):
    [model] = gateway.account(key={"only_models": ["gemini"]}).get("/v1/models")["data"]
    assert (model["id"], model["default"]) == ("gemini", True)

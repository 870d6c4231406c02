import pytest

from tests.support.provider import Reply
from tollbridge.errors import BridgeError
from tollbridge.network import check_url, origin_of


def test_a_config_saved_by_windows_reads_the_same(bridge):
    (bridge.home / "config.toml").write_bytes(b'\xef\xbb\xbf[commands]\r\nallow = [\r\n"ls",\r\n]\r\n')
    assert bridge("policy", "check", "ls").out.startswith("allow ")


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (b'modle = "x"', "`modle`"),
        (b'run_summaries = "no"', "`run_summaries`"),
        (b"max_steps = 0", "`max_steps`"),
        (b"max_credits = 0", "`max_credits`"),
        (b'effort = "hard"', "`effort`"),
        (b"[storage]\nchat_mb = -1", "`storage.chat_mb`"),
        (b'[providers."a/b"]\nbase_url = "x"', "cannot hold a slash"),
        (b'[providers.vllm]\nvendor = "acme"', "`vendor`"),
        (b"[providers.vllm]\nprice = { input = -1, output = nan }", "`price`"),
        (b'[commands]\nallow = "ls"', "`commands.allow`"),
        (
            b'[providers.local]\nformat = "chat"',
            "[providers.local]: `base_url` is missing",
        ),
        (b'[providers.local]\nbase_url = "x"\nformat = "chatt"', "`format`"),
        (b'strict = true\nmodel = "x', "not valid TOML"),
        ("strict = true".encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_a_mistake_in_the_config_is_named(bridge, content, named):
    (bridge.home / "config.toml").write_bytes(content)
    result = bridge("run", "Go.")
    assert result.code == 1
    assert "config.toml" in result.err
    assert named in result.err


@pytest.mark.parametrize(
    ("model", "environment", "named"),
    [
        ("swift", {}, "Run `tollbridge login http://127.0.0.1:8000`, or set TOLLBRIDGE_API_KEY"),
        ("swift", {"TOLLBRIDGE_URL": "localhost:8000"}, "TOLLBRIDGE_URL must start with"),
        ("nowhere/x", {}, "[providers.nowhere]"),
        ("chat/", {}, "names no model"),
        ("chat/x", {"OWN_SECRET": ""}, "OWN_SECRET is not set"),
        ("chat/x", {"OWN_SECRET": "one\ntwo"}, "OWN_SECRET holds characters"),
    ],
)
def test_a_missing_setting_is_named(bridge, model, environment, named):
    bridge.env |= environment
    result = bridge("run", "Go.", "--model", model)
    assert result.code == 1
    assert named in result.err


@pytest.mark.parametrize(
    "url", ["http://gateway.example", "http://localhost.example", "http://127.0.0.1@a.example"]
)
def test_a_key_never_travels_over_plain_http_beyond_loopback(url):
    with pytest.raises(BridgeError, match="unencrypted"):
        check_url(url, "TOLLBRIDGE_URL", carries_key=True)
    assert check_url(url, "base_url", carries_key=False) == url


@pytest.mark.parametrize("url", ["https://gateway.example", "http://localhost:8000", "http://[::1]:8000"])
def test_https_and_loopback_may_carry_a_key(url):
    assert check_url(url + "/", "TOLLBRIDGE_URL", carries_key=True) == url


@pytest.mark.parametrize(
    ("url", "origin"),
    [
        ("HTTPS://Gateway.Example:443/keys/?a#b", "https://gateway.example"),
        ("https://gateway.example@other.example:8443", "https://other.example:8443"),
        ("http://[::1]:8000/", "http://[::1]:8000"),
        ("https://b\u00fccher.example", "https://xn--bcher-kva.example"),
    ],
)
def test_an_origin_is_spelt_one_way(url, origin):
    assert origin_of(url) == origin


def test_a_provider_needs_no_key(bridge, provider):
    bridge.configure(f'[providers.local]\nbase_url = "{provider.urls["chat"]}"', model="local/org/qwen")
    provider.script(Reply("Hi."))
    assert bridge("run", "Go.").out == "Hi.\n"
    assert provider.requests[0].body["model"] == "org/qwen"
    assert "authorization" not in provider.requests[0].headers


def test_the_prompt_can_come_from_standard_input(bridge, provider):
    provider.script(Reply("Hi."))
    assert bridge("run", "-", stdin="caf\u00e9?".encode()).code == 0
    assert provider.requests[0].body["messages"][-1]["content"] == "caf\u00e9?"
    assert "empty" in bridge("run", "-", stdin=b" \n").err
    assert "not UTF-8" in bridge("run", "-", stdin=b"caf\xe9").err

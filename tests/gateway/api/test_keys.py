import re
from decimal import Decimal

import pytest

from tests.support.gateway import Caller, code_of
from tests.support.oauth import SignIn
from tests.support.provider import Reply, Usage
from tests.support.session import session_for


@pytest.fixture
def device(account):
    flow = SignIn(account)
    return flow.caller(flow.tokens())


def test_a_key_is_created_limited_changed_and_revoked(device, provider):
    limits = {"name": "ci", "models": ["chat"], "cap": "1.5", "expires_at": "2100-01-01T00:00:00Z"}
    made = device.post("/api/v1/keys", limits).json()
    assert made.items() >= (limits | {"last_used_at": None}).items()
    key, path = Caller(device.url, made["key"]), f"/api/v1/keys/{made['id']}"

    provider.default = Reply("Hi", usage=Usage(0, 0, 0, 900))
    assert code_of(key.call("responses")) == "model_not_allowed"
    assert key.call().status_code == 200
    assert Decimal(key.usage()["available"]) == Decimal("0.15")
    assert code_of(key.call()) == "key_cap_reached"
    assert device.get(path)["last_used_at"]
    assert made["key"] not in str(device.get("/api/v1/keys"))

    assert device.request("PATCH", path, json={"cap": None}).json()["models"] == ["chat"]
    assert key.call().status_code == 200
    assert device.request("DELETE", path).status_code == 204
    assert code_of(key.call()) == "invalid_key"
    assert [key["name"] for key in device.get("/api/v1/keys")["results"]] == ["test"]


def test_a_key_cannot_create_keys_widen_itself_or_reach_the_others(gateway, account, device):
    made = device.post("/api/v1/keys", {"name": "narrow", "cap": "1"}).json()
    key, own, sibling = Caller(gateway.url, made["key"]), made["id"], account.key_row.pk
    assert key.post("/api/v1/keys", {"name": "child"}).json()["error"]["code"] == "key_not_enough"
    assert key.request("PATCH", f"/api/v1/keys/{own}", json={"cap": None}).status_code == 403
    assert key.request("PUT", f"/api/v1/keys/{own}", json={"name": "wide"}).status_code == 405
    assert key.request("DELETE", f"/api/v1/keys/{sibling}").status_code == 404
    assert [(key["name"], key["cap"]) for key in key.get("/api/v1/keys")["results"]] == [("narrow", "1")]
    for page in ("/keys/", "/device", "/oauth/authorize"):
        assert "/accounts/login/" in key.request("GET", page).headers["location"]
    assert key.request("DELETE", f"/api/v1/keys/{own}").status_code == 204


@pytest.mark.parametrize(
    "fields",
    [
        {"name": ""},
        {"models": ["other"]},
        {"cap": "-1"},
        {"cap": "lots"},
        {"expires_at": "2001-01-01"},
        {"caps": 1},
    ],
)
def test_a_limit_that_is_wrong_is_never_dropped(device, fields):
    reply = device.post("/api/v1/keys", {"name": "ci"} | fields)
    assert reply.status_code == 400
    assert reply.json()["error"]["message"].startswith(next(iter(fields)))


def test_the_page_shows_a_key_once(account):
    browser = session_for(account.url, account.user)
    form = {
        "name": "<i>ci</i>",
        "days": 30,
        "cap": "0",
        "only_models": ["chat", "gemini"],
        "concurrent_calls": 2,
    }
    form["once"] = "as the page gave it"
    [token] = re.findall(r"tbk_\w{48}", browser.post("/keys/", data=form).text)
    assert browser.post("/keys/", data=form).status_code == 302  # A reload makes no second key.
    page = browser.get("/keys/").text
    assert token not in page
    assert all(text in page for text in ("&lt;i&gt;ci", "chat, gemini", "0 credits a period", "2 at once"))
    key = Caller(account.url, token)
    assert code_of(key.call()) == "key_cap_reached"
    [described] = key.get("/api/v1/keys")["results"]
    assert described["expires_at"]
    browser.post(f"/keys/{described['id']}/revoke")
    assert code_of(key.call()) == "invalid_key"

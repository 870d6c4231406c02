"""An ordinary call, in each format."""

import json
import threading
import uuid
from decimal import Decimal

import pytest

from billing.models import Call
from gateway.catalog.models import Provider
from gateway.catalog.sealing import seal
from tests.support.gateway import (
    PRICE,
    PROVIDER_KEY,
    add_model,
    add_provider,
    cap_of,
    cost,
    http,
    request_for,
)
from tests.support.provider import FORMATS, Reply, Usage
from tests.support.services import wait_until

each_format = pytest.mark.parametrize("format", FORMATS)
FIRST_TEXT = {"chat": 2, "responses": 4, "messages": 3, "gemini": 1}  # Events up to the first piece of text.


@each_format
@pytest.mark.parametrize("stream", [False, True])
def test_a_call_is_forwarded_and_charged_exactly(account, provider, format, stream):
    usage = Usage(7, 1000, 0 if format == "gemini" else 200, 33)
    provider.script(Reply("Hi", usage=usage))
    reply = account.call(format, stream=stream)
    assert reply.status_code == 200
    assert '"Hi"' in reply.text

    [call] = account.calls()
    assert call["id"] == reply.headers["tollbridge-call"]
    assert (call["model"], call["format"], call["status"], call["estimated"]) == (format, format, "ok", False)
    assert Usage(call["fresh_input"], call["cache_read"], call["cache_write"], call["output"]) == usage
    assert Decimal(call["credits"]) == cost(usage)
    assert call["rates"].items() >= {name: str(rate) for name, rate in PRICE.items()}.items()
    assert 0 <= call["first_byte_ms"] <= call["duration_ms"]
    standing = account.usage()
    assert (standing["used"], standing["held"]) == (call["credits"], "0")
    assert Decimal(standing["available"]) == 5000 - cost(usage)
    assert Call.objects.get(pk=call["id"]).route == f"scripted-{format}/upstream-{format}"


@each_format
def test_only_the_model_cap_and_switches_change(account, provider, format):
    provider.script(Reply("Hi"))
    path, sent = request_for(format, stream=True, prompt='naïve "text" \u2028 😀')
    account.post(path, sent)
    [request] = provider.requests
    changes = {
        "chat": {"model": "upstream-chat", "max_tokens": 8192, "stream_options": {"include_usage": True}},
        "responses": {"model": "upstream-responses", "max_output_tokens": 8192, "store": False},
        "messages": {"model": "upstream-messages"},
        "gemini": {"generationConfig": {"maxOutputTokens": 8192}},
    }
    assert request.body == sent | changes[format]
    if format == "gemini":
        assert request.path == "/v1beta/models/upstream-gemini:streamGenerateContent"
        assert request.query == {"alt": "sse"}


def test_numbers_keep_their_spelling_and_a_repeated_key_is_sent_once(account, provider):
    provider.script(Reply("Hi"))
    tool = '{"type":"web_search","type":"function","function":{"name":"f","parameters":{"maximum":1.10e400}}}'
    body = f'{{"model":"dear","messages":[],"tools":[{tool}],"seed":{2**70},"\\u006dodel":"chat"}}'
    assert account.post("/v1/chat/completions", content=body).status_code == 200
    raw = provider.requests[0].raw
    assert b"dear" not in raw
    assert b"web_search" not in raw
    assert b"1.10e400" in raw
    assert str(2**70).encode() in raw


def test_a_body_saved_by_windows_is_read(account, provider):
    provider.script(Reply("Hi"))
    path, body = request_for("chat")
    content = json.dumps(body, indent=2).replace("\n", "\r\n").encode("utf-8-sig")
    assert account.post(path, content=content).status_code == 200


@pytest.mark.parametrize("header", ["authorization", "x-api-key", "x-goog-api-key", "api-key", None])
def test_the_key_goes_in_any_usual_place_and_never_upstream(account, provider, header):
    provider.script(Reply("Hi"))
    path, body = request_for("gemini")
    headers = (
        {header: f"Bearer {account.key}" if header == "authorization" else account.key} if header else {}
    )
    params = {} if header else {"key": account.key}
    assert http.post(account.url + path, json=body, headers=headers, params=params).status_code == 200
    [request] = provider.requests
    assert account.key not in repr(request)
    assert request.headers["x-goog-api-key"] == PROVIDER_KEY


def test_client_headers_go_upstream_by_allowlist(account, provider):
    provider.script(
        Reply("Hi", headers={"set-cookie": "a=b", "anthropic-organization-id": "org"}), Reply("Hi")
    )
    headers = {"anthropic-version": "2026-10-21", "cookie": "c=d", "anthropic-workspace-id": "other"}
    headers["anthropic-beta"] = "server-side-fallback-2026-07-01, interleaved-thinking-2025-05-14"
    reply = account.call("messages", headers=headers | {"tollbridge-chat": str(uuid.uuid4())})
    account.call("messages")
    first, second = (request.headers for request in provider.requests)
    plumbing = {"host", "accept", "accept-encoding", "content-length", "content-type", "user-agent"}
    assert {name: first[name] for name in first.keys() - plumbing} == {
        "x-api-key": PROVIDER_KEY,
        "anthropic-version": "2026-10-21",
        "anthropic-beta": "interleaved-thinking-2025-05-14",
    }
    assert "cookie" not in second
    assert not {"set-cookie", "anthropic-organization-id"} & set(reply.headers)


def test_a_provider_with_its_own_header_parameters_and_a_stored_key(gateway, provider):
    urls = {"chat": provider.url + "/openai/deployments/mine/"}
    name = add_provider(
        urls=urls, vendor="openai", auth_header="api-key", query={"api-version": "2026-10-01"}
    )
    row = Provider.objects.get(name=name)
    row.sealed_key = seal("stored-secret")
    row.save()
    model = add_model(provider=name)
    provider.script(Reply("Hi"))
    assert gateway.account(models=[model]).call(model=model, cap=50).status_code == 200
    [request] = provider.requests
    assert request.path == "/openai/deployments/mine/chat/completions"
    assert request.query == {"api-version": "2026-10-01"}
    assert request.headers["api-key"] == "stored-secret"
    assert "authorization" not in request.headers
    assert request.body["max_completion_tokens"] == cap_of(request) == 50


def test_a_call_records_its_client_but_no_content(gateway, account, provider):
    provider.script(Reply("private answer"))
    ids = {name: str(uuid.uuid4()) for name in ("chat", "run", "install")}
    headers = {f"tollbridge-{name}": value for name, value in ids.items()}
    headers |= {"tollbridge-version": "1.2.3", "tollbridge-platform": "linux-arm64"}
    account.call(prompt="private question", headers=headers)
    [call] = account.calls()
    assert (call["chat"], call["run"], call["installation"]) == tuple(ids.values())
    assert (call["client_version"], call["client_platform"]) == ("1.2.3", "linux-arm64")
    assert "private" not in str(Call.objects.values().get(pk=call["id"])) + gateway.log.read_text()


@each_format
def test_the_hold_is_committed_first_and_the_reply_streams(account, provider, format):
    go = threading.Event()
    provider.script(Reply("Streamed and then the rest", wait_for=go, wait_after=FIRST_TEXT[format]))
    with account.stream(format) as reply:
        lines = reply.iter_lines()
        assert any("Streamed" in line for line in lines)
        assert account.calls()[0]["status"] == "open"
        assert Decimal(account.usage()["held"]) > Decimal("12.288")  # 8192 tokens of output, and the input
        go.set()
        assert " and the" in "".join(lines)
    assert account.usage()["held"] == "0"


@each_format
def test_the_cap_is_the_models_at_most_and_shrinks_to_fit_the_credits(gateway, provider, format):
    provider.default = Reply("Hi")
    gateway.account().call(format, cap=1_000_000)
    gateway.account().call(format, cap=10)
    gateway.account(allowance=3).call(format)
    largest, asked, fitted = map(cap_of, provider.requests)
    assert (largest, asked) == (8192, 10)
    assert 1950 < fitted < 2000  # 3 credits buy 2,000 tokens of output, less the input


def test_a_cap_is_never_lowered_below_the_thinking_budget(gateway, provider):
    reply = gateway.account(allowance=3).call("messages", thinking={"type": "enabled", "budget_tokens": 4000})
    assert reply.status_code == 402
    assert not provider.requests


def test_a_change_to_the_catalog_or_the_key_acts_on_the_next_call(account, provider):
    provider.default = Reply("Hi")
    assert account.call().status_code == 200
    account.plan.offers.all().delete()
    assert account.call().status_code == 403
    account.user.is_active = False
    account.user.save()
    assert account.call().status_code == 401


def test_gemini_streams_as_a_json_list_without_alt_sse(account, provider):
    chunks = [
        {"candidates": [{"content": {"parts": [{"text": "a"}]}}], "usageMetadata": {"promptTokenCount": 15}},
        {
            "candidates": [{"finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": 13, "thoughtsTokenCount": 4},
        },
    ]
    provider.script(Reply(raw=[json.dumps(chunks).encode()], headers={"Content-Type": "application/json"}))
    reply = account.post("/v1beta/models/gemini:streamGenerateContent", request_for("gemini")[1])
    assert reply.json() == chunks
    assert (account.calls()[0]["fresh_input"], account.calls()[0]["output"]) == (13, 4)


def test_daphne_serves_the_same_call(gateway, provider, tmp_path):
    provider.script(Reply("Hi"), Reply("Never finished", wait_for=threading.Event(), wait_after=2))
    with type(gateway)(tmp_path / "log", "--daphne") as daphne:
        account = daphne.account()
        assert account.call(stream=True).text.endswith("data: [DONE]\n\n")
        assert Decimal(account.usage()["used"]) == cost(Usage())
        with account.stream() as reply:
            next(reply.iter_lines())
        wait_until(provider.requests[1].abandoned.is_set)
        assert account.settled_calls()[0]["status"] == "cancelled"


def test_half_an_emoji_is_replaced(account, provider):
    provider.script(Reply("Hi"))
    path, body = request_for("chat", prompt="😀 \\ud83d cut \ud83d")
    assert account.post(path, content=json.dumps(body)).status_code == 200
    assert provider.requests[0].body["messages"][0]["content"] == "😀 \\ud83d cut \ufffd"


def test_a_base_url_without_v1_is_explained(account):
    assert "/v1/chat/completions" in account.post("/chat/completions", {}).json()["error"]["message"]

"""Providers fail and clients leave."""

import json
import signal
import socket
import threading
import uuid
from decimal import Decimal

import httpx
import pytest

from billing.models import Call
from tests.support.gateway import PROVIDER_KEY, Gateway, add_model, add_provider, code_of, cost, request_for
from tests.support.provider import FORMATS, Reply, Usage
from tests.support.services import free_port, is_listening, wait_until
from tests.support.wire import sse

each_format = pytest.mark.parametrize("format", FORMATS)
NEVER = threading.Event()
TEXT = "12345678" * 50  # 100 tokens by the estimate, in 50 events.


def last_event(reply):
    return json.loads(reply.text.rstrip().rpartition("data: ")[2])


def summary(call):
    return call["status"], call["estimated"], Decimal(call["credits"]) > 0


@each_format
def test_a_client_that_leaves_closes_upstream_and_pays_a_fair_estimate(account, provider, format):
    provider.script(Reply(TEXT + "the end.", usage=Usage(700, 0, 0, 500), wait_for=NEVER, wait_after=30))
    with account.stream(format, prompt="word" * 1000) as reply:
        lines = reply.iter_lines()
        for _ in range(25):
            assert any("12345678" in line for line in lines)
    assert provider.requests[0].abandoned.wait(30)
    [call] = account.settled_calls()
    assert summary(call) == ("cancelled", True, True)
    # Two of the formats report the input as the reply begins.
    assert (
        call["fresh_input"] == 700 if format in ("messages", "gemini") else 1000 < call["fresh_input"] < 1040
    )
    assert 50 <= call["output"] <= 60
    assert account.usage()["held"] == "0"


def test_a_client_that_leaves_an_unstreamed_call(account, provider):
    provider.script(Reply(TEXT, wait_for=NEVER))
    with pytest.raises(httpx.ReadTimeout):
        account.post(*request_for("chat", cap=5), timeout=httpx.Timeout(30, read=1))
    assert wait_until(lambda: provider.requests)[0].abandoned.wait(30)
    [call] = account.settled_calls()
    assert (summary(call), call["output"]) == (("cancelled", True, True), 5)


def test_missing_usage_takes_the_chats_cache_share_but_no_more_than_it_had(account, provider):
    chat = {"tollbridge-chat": str(uuid.uuid4())}
    for prompt_tokens, cached in [(1000, range(900, 930)), (50_000, [2000])]:
        provider.script(Reply("Hi", usage=Usage(200, 1800)), Reply(TEXT, usage=None))
        account.call(headers=chat)
        account.call(headers=chat, stream=True, prompt="word" * prompt_tokens)
        call = account.calls()[0]
        assert (summary(call), call["output"]) == (("ok", True, True), 100)
        assert call["cache_read"] in cached


def test_hidden_reasoning_is_estimated_by_time_but_never_above_the_hold(gateway, provider):
    model = add_model(thinking="effort")
    account = gateway.account(models=[model])
    provider.default = Reply("Hi", usage=None, pause=0.3)
    account.call(model=model, stream=True)
    account.call(model=model, stream=True, cap=2)
    capped, free = Call.objects.filter(user=account.user).order_by("-started_at")
    assert 15 <= free.output <= free.duration_ms / 20
    assert (capped.output, capped.credits <= capped.hold) == (2, True)


@each_format
@pytest.mark.parametrize("reset", [False, True], ids=["closed", "reset"])
def test_a_stream_that_stops_early_ends_in_an_error_event(account, provider, format, reset):
    provider.script(Reply(TEXT, drop_last=10, reset=reset, pause=0.001))
    reply = account.call(format, stream=True)
    assert code_of(last_event(reply), format) == "provider_interrupted"
    assert ("event: error" in reply.text) == (format in ("messages", "responses"))
    [call] = account.calls()
    assert (summary(call), call["error"]) == (("error", True, True), "provider_interrupted")


def test_half_an_event_is_not_passed_on(account, provider):
    first = sse({"choices": [{"delta": {"content": "Hi"}}]})
    provider.script(Reply(raw=[first, b'data: {"choices": [{"del'], pause=0.01))
    content = account.call(stream=True).content
    assert content.removeprefix(first).startswith(b'data: {"error"')


def test_a_finish_without_its_ending_is_an_error_but_keeps_its_usage(account, provider):
    provider.script(Reply("Hi", drop_last=1, pause=0.01))
    assert code_of(last_event(account.call(stream=True))) == "provider_interrupted"
    assert Decimal(account.calls()[0]["credits"]) == cost(Usage())


@each_format
@pytest.mark.parametrize("status", [400, 429, 529])
def test_a_providers_refusal_is_passed_on_and_free(account, provider, format, status):
    provider.script(Reply(f"Not now, {PROVIDER_KEY}", status=status, headers={"Retry-After": "17"}))
    reply = account.call(format, stream=True)
    assert (reply.status_code, reply.headers["retry-after"]) == (status, "17")
    assert reply.json()["error"]["message"] == "Not now, [provider key]"
    assert summary(account.calls()[0]) == ("refused", False, False)
    assert account.usage()["available"] == "5000"


@each_format
def test_a_providers_401_is_the_operators_problem(gateway, account, provider, format):
    provider.script(Reply(f"Bad key {PROVIDER_KEY[:12]}***", status=401))
    reply = account.call(format)
    assert (reply.status_code, code_of(reply, format)) == (502, "provider_auth")
    assert "operator" in reply.text
    assert PROVIDER_KEY[:12] not in reply.text + gateway.log.read_text()


@pytest.mark.parametrize(
    ("reply", "status", "said"),
    [
        (Reply(raw=[b"model not loaded"], status=400), 400, "model not loaded"),
        (Reply("Your input was flagged", status=403), 403, "flagged"),
        (Reply(raw=[b'{"error": {"message": "overloaded"}}']), 502, "overloaded"),
        (Reply(raw=[b'{"detail": "no such deployment"}']), 502, "no such deployment"),
        (Reply(raw=[b"<html>Sign in to the proxy</html>"]), 502, "not JSON"),
        (Reply(status=307, headers={"Location": "/v1/responses"}), 502, "answered 307"),
    ],
)
def test_odd_answers_are_free_errors_that_keep_their_reason(account, provider, reply, status, said):
    provider.script(reply)
    answer = account.call()
    assert (answer.status_code, len(provider.requests)) == (status, 1)
    assert said in answer.json()["error"]["message"]
    assert account.usage()["used"] == "0"


def test_a_provider_without_its_key(gateway, provider):
    model = add_model(provider=add_provider(urls=provider.urls, api_key_env="NOT_SET_ANYWHERE"))
    assert code_of(gateway.account(models=[model]).call(model=model)) == "provider_not_configured"
    assert not provider.requests


@pytest.fixture
def two_routes(gateway):
    """Calls a model whose routes are known by their upstream names, and returns the routes it tried."""

    def make(provider, first="scripted", through=gateway):
        names = [f"{name}-{uuid.uuid4().hex}" for name in ("first", "second")]
        routes = [{"provider": "scripted", "upstream_model": names[1]}]
        model = add_model(provider=first, upstream_model=names[0], routes=routes)
        account = through.account(models=[model])

        def call(*replies, chat=None):
            provider.reset()
            provider.script(*replies)
            reply = account.call(model=model, stream=True, headers=chat and {"tollbridge-chat": chat})
            return reply, [request.body["model"].partition("-")[0] for request in provider.requests]

        return account, call

    return make


@pytest.mark.parametrize(
    "failure",
    [
        Reply(status=500),
        Reply(status=429),
        Reply(status=401),
        Reply(raw=[], reset=True),
        Reply(raw=[sse({"error": {"message": "overloaded"}})]),
    ],
)
def test_a_failed_route_is_passed_over_and_cools_down(two_routes, provider, failure):
    account, call = two_routes(provider)
    reply, tried = call(failure, Reply("Hi"))
    assert (tried, reply.text.endswith("[DONE]\n\n"), "overloaded" in reply.text) == (
        ["first", "second"],
        True,
        False,
    )
    assert call(Reply("Hi"))[1] == ["second"]
    assert [Decimal(call["credits"]) for call in account.calls()] == [cost(Usage())] * 2


def test_a_route_that_cannot_be_reached(two_routes, provider):
    _, call = two_routes(provider, add_provider(urls={"chat": f"http://127.0.0.1:{free_port()}/v1"}))
    assert call(Reply("Hi"))[1] == ["second"]


def test_no_failover_for_a_bad_request_or_after_the_first_byte(two_routes, provider):
    _, call = two_routes(provider)
    assert call(Reply(status=400))[1] == ["first"]
    assert call(Reply(TEXT, drop_last=5, pause=0.001))[1] == ["first"]


def test_a_chat_stays_on_its_route_whatever_the_worker_prefers(two_routes, provider):
    _, call = two_routes(provider)
    early, late = str(uuid.uuid4()), str(uuid.uuid4())
    assert call(Reply("Hi"), chat=early)[1] == ["first"]
    assert call(Reply(status=503), Reply("Hi"), chat=late)[1] == ["first", "second"]
    assert call(Reply("Hi"), chat=early)[1] == ["first"]  # Though it is cooling down.
    assert call(Reply(status=503), Reply("Hi"), chat=late)[1] == ["second", "first"]
    assert call(Reply("Hi"), chat=late)[1] == ["first"]


def test_timeouts(two_routes, provider, tmp_path):
    limits = {f"TOLLBRIDGE_{name}_SECONDS": 1 for name in ("CONNECT", "FIRST_BYTE", "IDLE")}
    # A server that accepts a connection and never speaks stalls the TLS handshake.
    with Gateway(tmp_path / "log", **limits) as hasty, socket.create_server(("127.0.0.1", 0)) as silent:
        account = hasty.account()
        provider.script(Reply("Hi", wait_for=NEVER), Reply(TEXT, wait_for=NEVER, wait_after=5))
        silence = account.call(stream=True)
        assert (silence.status_code, code_of(silence)) == (504, "provider_timeout")
        assert code_of(last_event(account.call(stream=True))) == "provider_timeout"
        assert [summary(call) for call in account.calls()] == [
            ("error", True, True),
            ("refused", False, False),
        ]
        assert all(request.abandoned.wait(30) for request in provider.requests)

        stalled = add_provider(urls={"chat": f"https://127.0.0.1:{silent.getsockname()[1]}/v1"})
        reply, tried = two_routes(provider, stalled, hasty)[1](Reply("Twenty-four characters..", pause=0.3))
        assert (tried, reply.text.endswith("[DONE]\n\n")) == (["second"], True)  # Longer than any one limit.


@pytest.mark.parametrize(
    ("workers", "how"), [("1", signal.SIGTERM), ("2", signal.SIGTERM), ("2", signal.SIGKILL)]
)
def test_workers_that_must_stop_let_open_streams_finish(live_db, provider, tmp_path, workers, how):
    go = threading.Event()
    provider.script(Reply("Hi", wait_for=go, wait_after=1))
    with Gateway(tmp_path / "log", "--workers", workers) as stopping:
        account = stopping.account()
        with account.stream() as reply:
            stopping.process.send_signal(how)
            wait_until(lambda: not is_listening(stopping.port))
            go.set()
            assert reply.read().endswith(b"[DONE]\n\n")
        stopping.process.wait(30)
    assert Call.objects.get(user=account.user).status == "ok"

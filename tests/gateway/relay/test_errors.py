"""Each refusal reaches the caller in their SDK's shape, and nothing is forwarded or charged."""

import http.client
import threading

import pytest

from billing.wallets import set_plan
from tests.support.gateway import Caller, code_of, request_for
from tests.support.provider import FORMATS, Reply
from tests.support.services import wait_until

pytestmark = pytest.mark.parametrize("format", FORMATS)


@pytest.fixture
def refused(provider, format):
    def check(reply, status, code, *words):
        assert (reply.status_code, code_of(reply, format)) == (status, code)
        assert reply.headers["tollbridge-error"] == code
        for word in words:
            assert word in reply.json()["error"]["message"]
        assert not provider.requests

    return check


def test_unknown_key(gateway, refused, format):
    refused(Caller(gateway.url, "tbk_wrong").call(format), 401, "invalid_key", gateway.url + "/keys/")


def test_model_not_in_the_plan(gateway, refused, format):
    other = FORMATS[FORMATS.index(format) - 1]
    account = gateway.account(models=[other])
    refused(account.call(format), 403, "model_not_in_plan", f"You can use: {other}.")
    refused(account.call(format, model="no-such"), 403, "model_not_in_plan", "no-such")


def test_model_not_allowed_for_the_key(gateway, refused, format):
    other = FORMATS[FORMATS.index(format) - 1]
    account = gateway.account(key={"only_models": [other]})
    refused(account.call(format), 403, "model_not_allowed", other)


def test_no_plan(account, refused, format):
    set_plan(account.user, None)
    refused(account.call(format), 403, "no_plan", "operator")


def test_format_not_served(account, refused, format):
    other = FORMATS[FORMATS.index(format) - 1]
    refused(account.call(format, model=other), 400, "format_not_served", f"Call it with: {other} (/v1")


def test_credits_spent(gateway, refused, format):
    account = gateway.account(allowance="0.01")
    reply = account.call(format)
    refused(reply, 402, "credits_spent", account.usage()["resets_at"], "0.01 are left")
    assert reply.headers["tollbridge-resets-at"] == account.usage()["resets_at"]
    assert account.calls() == []


def test_credits_held_by_another_call(gateway, provider, refused, format):
    account, go = gateway.account(allowance=5), threading.Event()
    provider.script(Reply("Hi", wait_for=go))
    first = threading.Thread(target=account.call)
    first.start()
    wait_until(lambda: provider.requests).clear()
    reply = account.call(format)
    go.set()
    first.join()
    refused(reply, 429, "credits_held")
    assert int(reply.headers["retry-after"]) > 0


@pytest.mark.parametrize("body", [b"", b'{"model": ', b"[]", b'{"model": "\xff"}', b'{"a":' + b"[" * 100_000])
def test_malformed_json(account, refused, format, body):
    refused(account.post(request_for(format)[0], content=body), 400, "malformed_json")


def test_body_too_large(account, refused, format):
    pieces = (b" " * 1_000_000 for _ in range(51))
    refused(account.post(request_for(format)[0], content=pieces), 413, "body_too_large", "50 MB")


def test_a_declared_size_is_refused_before_the_body_is_sent(gateway, account, format):
    connection = http.client.HTTPConnection("127.0.0.1", gateway.port)
    connection.request(
        "POST", request_for(format)[0], headers=account.headers | {"content-length": str(10**10)}
    )
    assert connection.getresponse().status == 413
    connection.close()


@pytest.mark.parametrize("cap", [-1, "100", 1.5, True, [1]])
def test_a_cap_that_is_not_a_count(account, refused, format, cap):
    refused(account.call(format, cap=cap), 400, "invalid_request", "whole number")


def test_wrong_method_or_address(account, refused, format):
    path = request_for(format)[0]
    refused(account.request("GET", path), 405, "method_not_allowed")
    refused(account.post(path + "/more", {}), 404, "not_found", "/v1/messages")

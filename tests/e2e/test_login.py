"""`tollbridge login` against a running gateway, with real Chromium as the person's browser."""

import contextlib
import platform
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from django.db import connection
from django.utils import timezone

from accounts.oauth.models import DeviceCode, Token
from tests.support.bridge import Bridge, finish
from tests.support.gateway import PASSWORD, Caller, Gateway
from tests.support.provider import FORMATS, Reply, ToolCall
from tests.support.services import wait_until


@pytest.fixture(scope="module")
def gateway_server(django_db_setup, tmp_path_factory):
    with Gateway(tmp_path_factory.mktemp("gateway") / "log", TOLLBRIDGE_DEVICE_POLL_SECONDS=0) as server:
        yield server


@pytest.fixture
def account(gateway):
    return gateway.account(password=PASSWORD)


@pytest.fixture
def bridge(tmp_path, provider):
    bridge = Bridge(tmp_path, provider)
    bridge.configure(model=None)
    return bridge


@pytest.fixture
def signed_in(bridge, account):
    sign_in(bridge, account)
    return bridge


def sign_in(bridge, account):
    """Without a browser: the device code is approved in the database."""
    with bridge.process("login", account.url, "--device") as process:
        shown_code(process)
        DeviceCode.objects.filter(user=None).update(user=account.user, approved=True)
        assert finish(process).code == 0


def shown_code(process):
    text = ""
    while "Waiting" not in text:
        text += (line := process.stderr.readline())
        assert line, text
    return re.search(r"open (\S+) and enter this code:\s+(\S+)\s+This link fills it in: (\S+)", text).groups()


def visit(page, url, account):
    page.goto(url)
    page.get_by_label("Email").fill(account.email)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign In")


def press(page, name):
    page.get_by_role("button", name=name).click()


def status_of(account, token):
    return Caller(account.url, token).request("GET", "/api/v1/me").status_code


def refreshes(account):
    return Token.objects.filter(device__user=account.user, is_refresh=True).count() - 1


def runs_a_prompt(bridge, provider, account):
    provider.script(Reply("Hello."))
    result = bridge.installed("run", "Go.")
    assert (result.code, result.out) == (0, "Hello.\n"), result.err
    return len(account.calls()) == 1


def test_the_browser_flow_refuses_a_wrong_state_then_signs_in_and_runs(bridge, account, provider, page):
    opened = bridge.catch_browser()
    with bridge.process("login", account.url) as process:
        url = httpx.URL(opened())
        visit(page, str(url.copy_set_param("state", "wrong")), account)
        press(page, "Allow")
        page.get_by_role("heading", name="Not signed in").wait_for()
        assert (process.poll(), account.user.devices.count()) == (None, 0)

        page.goto(str(url))
        press(page, "Allow")
        page.get_by_role("heading", name="Signed in to Tollbridge").wait_for()
        result = finish(process)
    assert (result.code, result.out) == (0, f"Signed in to {account.url} as {account.email}.\n")
    assert account.user.devices.get().name == platform.node()
    assert runs_a_prompt(bridge, provider, account)
    assert account.email in bridge.installed("whoami").out
    assert account.plan.name in bridge.installed("usage").out
    assert "upstream-chat" in bridge.installed("models").out


def test_over_ssh_a_device_code_signs_in_and_runs(bridge, account, provider, page):
    bridge.env["SSH_TTY"] = "/dev/pts/0"
    with bridge.process("login", account.url) as process:
        url, code, _ = shown_code(process)
        visit(page, url, account)
        page.get_by_label("Code").fill(code)
        press(page, "Continue")
        press(page, "Allow")
        assert finish(process).code == 0
    assert account.user.devices.get().name == platform.node()
    assert runs_a_prompt(bridge, provider, account)


def test_a_denial_is_explained_in_both_flows_and_keeps_the_earlier_sign_in(signed_in, account, page):
    opened = signed_in.catch_browser()
    with signed_in.process("login") as process:
        visit(page, opened(), account)
        press(page, "Deny")
        page.get_by_text("The sign-in was denied").wait_for()
        results = [finish(process)]
    with signed_in.process("login", "--device") as process:
        page.goto(shown_code(process)[2])
        press(page, "Continue")
        press(page, "Deny")
        results.append(finish(process))
    assert [(result.code, "was denied" in result.err) for result in results] == [(1, True)] * 2
    assert signed_in.installed("whoami").code == 0


def test_an_expired_device_code_is_explained(bridge, account):
    with bridge.process("login", account.url, "--device") as process:
        shown_code(process)
        DeviceCode.objects.filter(user=None).update(expires_at=timezone.now())
        result = finish(process)
    assert (result.code, bridge.secret_files()) == (1, [])
    assert "The code expired" in result.err


def test_a_new_login_and_a_logout_each_revoke(signed_in, account):
    first = signed_in.stored()["access"]
    sign_in(signed_in, account)
    second = signed_in.stored()["access"]
    assert (status_of(account, first), status_of(account, second)) == (401, 200)
    assert signed_in("logout").out == f"Signed out of {account.url}.\n"
    assert (status_of(account, second), signed_in.secret_files()) == (401, [])
    assert "Run `tollbridge login`" in signed_in("run", "Go.").err
    assert "were not signed in" in signed_in("logout").out


def test_an_api_key_is_checked_stored_and_never_revoked(signed_in, account, provider):
    assert signed_in("login", "--api-key", stdin=b"mistyped").code == 1
    assert signed_in("whoami").code == 0
    assert signed_in("login", "--api-key", stdin=f"\ufeff {account.key} \r\n".encode()).code == 0
    assert account.user.devices.get().revoked_at
    assert runs_a_prompt(signed_in, provider, account)
    assert "until you revoke it" in signed_in("logout").err
    assert status_of(account, account.key) == 200


def test_a_stored_key_that_was_revoked_says_to_log_in_again(bridge, account):
    bridge("login", account.url, "--api-key", stdin=account.key.encode())
    account.key_row.revoked_at = timezone.now()
    account.key_row.save()
    assert bridge("usage").err.endswith("was revoked. Run `tollbridge login` again.\n")


def test_a_key_in_the_environment_wins(signed_in, gateway):
    other = gateway.account()
    signed_in.env["TOLLBRIDGE_API_KEY"] = other.key
    assert other.email in signed_in("whoami").out
    assert "TOLLBRIDGE_API_KEY is still set" in signed_in("logout").err


def test_bridges_that_refresh_together_all_stay_signed_in(signed_in, account):
    for rounds in (1, 2):
        signed_in.change_stored(renew_at=0)
        with contextlib.ExitStack() as stack:
            bridges = [stack.enter_context(signed_in.process("whoami")) for _ in range(6)]
            assert [finish(process).err for process in bridges] == [""] * 6
        assert refreshes(account) == rounds


def run_around(happening, bridge, provider, model="chat"):
    """A run of two model calls, with `happening` between them."""
    go_on = threading.Event()
    provider.script(Reply(calls=[ToolCall("list_files")], wait_for=go_on), Reply("Done."))

    def meanwhile():
        try:
            wait_until(lambda: provider.requests)
            happening()
        finally:
            go_on.set()
            connection.close()

    with ThreadPoolExecutor() as pool:
        happened = pool.submit(meanwhile)
        result = bridge("run", "Go.", "--model", model)
        happened.result()
    return result


def test_a_token_is_renewed_before_it_expires_in_a_long_run(signed_in, account, provider, time_machine):
    time_machine.move_to(timezone.now())
    # Time passes for the bridge alone, so the gateway would still take the old token.
    assert run_around(lambda: time_machine.shift(3400), signed_in, provider).out == "Done.\n"
    assert refreshes(account) == 1


@pytest.mark.parametrize("wire", FORMATS)
def test_a_run_outlives_a_token_that_dies_early(signed_in, account, provider, wire):
    access = Token.objects.filter(device__user=account.user, is_refresh=False)
    result = run_around(lambda: access.update(expires_at=timezone.now()), signed_in, provider, wire)
    assert (result.out, refreshes(account)) == ("Done.\n", 1)


def test_a_run_outlives_a_new_login(signed_in, account, provider):
    assert run_around(lambda: sign_in(signed_in, account), signed_in, provider).out == "Done.\n"


def test_a_device_revoked_in_a_run_says_to_log_in_again(signed_in, account, provider):
    result = run_around(lambda: account.user.devices.update(revoked_at=timezone.now()), signed_in, provider)
    assert (result.code, signed_in.secret_files()) == (1, [])
    assert "has ended. Run `tollbridge login` again." in result.err


def test_a_gateway_that_is_down_costs_no_sign_in(bridge, live_db, tmp_path):
    gateway = Gateway(tmp_path / "log", TOLLBRIDGE_DEVICE_POLL_SECONDS=0)
    with gateway:
        sign_in(bridge, account := gateway.account())
    bridge.change_stored(renew_at=0, expires_at=0)
    assert f"The connection to the gateway at {gateway.url} failed" in bridge("whoami").err
    with gateway:
        assert account.email in bridge.installed("whoami").out

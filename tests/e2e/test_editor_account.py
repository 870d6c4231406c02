"""Signing in from an editor, against a running gateway."""

from decimal import Decimal

import pytest
from acp import RequestError

from accounts.oauth.models import DeviceCode
from tests.support.bridge import PATIENCE, Bridge
from tests.support.editor import connected
from tests.support.gateway import PASSWORD, Gateway
from tests.support.provider import Reply


@pytest.fixture(scope="module")
def gateway_server(django_db_setup, tmp_path_factory):
    with Gateway(tmp_path_factory.mktemp("gateway") / "log", TOLLBRIDGE_DEVICE_POLL_SECONDS=0) as server:
        yield server


@pytest.fixture
def account(gateway):
    return gateway.account(password=PASSWORD)


@pytest.fixture
def editor(tmp_path, provider, account):
    bridge = Bridge(tmp_path, provider)
    bridge.configure(model=None)
    bridge.env["TOLLBRIDGE_URL"] = account.url
    opened = bridge.catch_browser()
    with connected(bridge) as editor:
        editor.opened = opened
        yield editor


def test_a_plain_client_authenticates_through_the_browser(editor, account, provider, page):
    (method,) = editor.initialize()["authMethods"]
    editor.new()
    signing_in = editor.start("authenticate", methodId=method["id"])
    page.goto(editor.opened())
    page.get_by_label("Email").fill(account.email)
    page.get_by_label("Password").fill(PASSWORD)
    for button in ("Sign In", "Allow"):
        page.get_by_role("button", name=button).click()
    assert signing_in.result(PATIENCE) == {}
    provider.script(Reply("Hello."))
    assert editor.prompt("Hello.") == "end_turn"
    assert len(account.calls()) == 1


def test_a_code_signs_in_and_the_gauge_moves(editor, account, provider):
    editor.initialize(proposals=True)
    editor.new()
    assert editor.call("_tollbridge/account/status")["state"] == "signed_out"
    with pytest.raises(RequestError, match="not signed in") as refusal:
        editor.prompt("Hello.")
    assert refusal.value.code == RequestError.auth_required().code

    signing_in = editor.start("_tollbridge/account/sign_in", method="device")
    (page,) = editor.until(lambda: editor.sent("_tollbridge/account/open_page"))
    assert page["url"].startswith(account.url)
    assert page["code"]
    DeviceCode.objects.filter(user=None).update(user=account.user, approved=True)
    assert signing_in.result(PATIENCE)["person"]["email"] == account.email
    assert "model" in [option["id"] for option in editor.updates("config_option_update")[-1]["configOptions"]]

    provider.script(Reply("Hello."))
    assert editor.prompt("Hello.") == "end_turn"
    assert Decimal(editor.call("_tollbridge/account/status")["wallet"]["used"]) > 0
    assert editor.call("_tollbridge/account/sign_out")["state"] == "signed_out"
    assert editor.call("session/list")["sessions"] == []


def test_a_wrong_key_does_not_replace_one_that_works(editor, account):
    editor.initialize(proposals=True)
    editor.call("_tollbridge/account/sign_in", method="key", key=f" {account.key}\r\n")
    with pytest.raises(RequestError):
        editor.call("_tollbridge/account/sign_in", method="key", key="wrong")
    assert editor.call("_tollbridge/account/status")["state"] == "signed_in"
    editor.call("_tollbridge/account/sign_in", method="key", provider="chat", key="own-key-456")
    assert len(editor.bridge.secret_files()) == 2
    editor.call("_tollbridge/account/sign_out", provider="chat")
    editor.call("logout")
    assert editor.bridge.secret_files() == []

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from authlib.oauth2.rfc8414 import AuthorizationServerMetadata
from django.apps import apps
from django.utils import timezone

from accounts.oauth.models import AuthorizationCode, DeviceCode, Token
from tests.support.gateway import PASSWORD, Caller, Gateway, http
from tests.support.oauth import REDIRECT, SignIn, redirected
from tests.support.provider import Reply
from tests.support.session import session_for


@pytest.fixture
def flow(account):
    return SignIn(account)


def error_of(reply):
    assert reply.status_code == 400
    return reply.json()["error"]


def race(request):
    with ThreadPoolExecutor(6) as pool:
        return sorted(pool.map(lambda _: request().status_code, range(6)))


def test_metadata(gateway):
    metadata = http.get(gateway.url + "/.well-known/oauth-authorization-server").json()
    AuthorizationServerMetadata(metadata).validate_grant_types_supported()
    assert (metadata["issuer"], metadata["code_challenge_methods_supported"]) == (gateway.url, ["S256"])
    for name in ("token", "device_authorization", "revocation"):
        assert http.post(metadata[f"{name}_endpoint"]).json()["error"]


def test_a_code_buys_tokens_that_call_models_and_are_stored_as_hashes(flow, account, provider):
    answer = redirected(flow.authorize(device_name="laptop\x00"))
    assert answer["state"] == "the state"
    reply = flow.exchange(answer["code"])
    tokens = reply.json()
    assert (tokens["token_type"], tokens["expires_in"], reply.headers["cache-control"]) == (
        "Bearer",
        3600,
        "no-store",
    )
    provider.script(Reply("Hi"))
    assert flow.caller(tokens).call().status_code == 200
    assert account.calls()[0]["key"] is None
    assert (account.user.devices.get().name, bool(account.user.devices.get().last_used_at)) == (
        "laptop",
        True,
    )
    assert Caller(flow.url, tokens["refresh_token"]).call().status_code == 401

    started = flow.start_device()
    stored = str([list(model.objects.values()) for model in apps.get_app_config("oauth").get_models()])
    for secret in (
        answer["code"],
        tokens["access_token"],
        tokens["refresh_token"],
        *list(started.values())[:2],
    ):
        assert secret not in stored


def test_consent_is_asked_and_can_be_denied(flow):
    page = flow.browser.get(
        "/oauth/authorize", params=flow.parameters(device_name="<b>pc</b>", answer="allow")
    )
    assert "What is recorded" in page.text
    assert "&lt;b&gt;pc" in page.text
    assert page.headers["x-frame-options"] == "DENY"
    denied = redirected(flow.authorize("deny"))
    assert (denied["error"], denied["state"], "code" in denied) == ("access_denied", "the state", False)
    del flow.browser.headers["x-csrftoken"]
    assert flow.authorize().status_code == 403


@pytest.mark.parametrize("uri", ["http://127.0.0.1:1/", "http://[::1]:65535/a/b", "http://localhost:8080"])
def test_a_loopback_redirect_on_any_port(flow, uri):
    assert flow.authorize(redirect_uri=uri).headers["location"].startswith(uri + "?code=")


@pytest.mark.parametrize(
    "changes",
    [
        {"redirect_uri": "https://elsewhere.example/callback"},
        {"redirect_uri": "http://127.0.0.1.elsewhere.example/callback"},
        {"redirect_uri": "http://127.0.0.1:80@elsewhere.example/"},
        {"redirect_uri": "http://127.0.0.1\\@elsewhere.example/"},
        {"redirect_uri": "http://127.0.0.1:80/\n"},
        {"redirect_uri": "javascript://127.0.0.1/"},
        {"redirect_uri": None},
        {"redirect_uri": "https://elsewhere.example/", "response_type": "token"},
        {"client_id": "other"},
        {"client_id": "\x00"},
    ],
)
def test_a_foreign_redirect_or_client_is_refused_on_the_page(flow, changes):
    reply = flow.authorize(**changes)
    assert (reply.status_code, reply.headers.get("location")) == (400, None)


@pytest.mark.parametrize(
    "changes",
    [
        {"code_challenge_method": "plain"},
        {"code_challenge_method": None},
        {"code_challenge": None, "code_challenge_method": None},
        {"code_challenge": "short"},
        {"response_type": "token"},
    ],
)
def test_only_s256_gets_a_code(flow, changes):
    answer = redirected(flow.authorize(**changes))
    assert "error" in answer
    assert "code" not in answer


@pytest.mark.parametrize(
    ("changes", "error"),
    [
        ({"code_verifier": "x" * 50}, "invalid_grant"),
        ({"code_verifier": ""}, "invalid_request"),
        ({"redirect_uri": REDIRECT + "2"}, "invalid_grant"),
        ({"client_id": "other"}, "invalid_client"),
    ],
)
def test_a_code_needs_its_own_verifier_redirect_and_client(flow, changes, error):
    assert error_of(flow.exchange(redirected(flow.authorize())["code"], **changes)) == error


def test_a_replayed_code_is_refused_and_ends_its_sign_in(flow):
    code = redirected(flow.authorize())["code"]
    tokens = flow.exchange(code).json()
    assert error_of(flow.exchange(code)) == "invalid_grant"
    assert not flow.works(tokens)


def test_codes_and_refresh_tokens_work_once_when_raced(flow):
    code, tokens, started = redirected(flow.authorize())["code"], flow.tokens(), flow.start_device()
    flow.enter(started["user_code"], answer="allow")
    for request in (lambda: flow.exchange(code), lambda: flow.refresh(tokens), lambda: flow.poll(started)):
        assert race(request) == [200] + [400] * 5


def test_codes_and_access_tokens_expire(flow, account):
    code, tokens, started = redirected(flow.authorize())["code"], flow.tokens(), flow.start_device()
    AuthorizationCode.objects.update(expires_at=timezone.now())
    DeviceCode.objects.update(expires_at=timezone.now())
    Token.objects.filter(device__user=account.user, is_refresh=False).update(expires_at=timezone.now())
    assert error_of(flow.exchange(code)) == "invalid_grant"
    assert error_of(flow.poll(started)) == "expired_token"
    assert flow.enter(started["user_code"], answer="allow").status_code == 400
    assert not flow.works(tokens)
    assert flow.works(flow.refresh(tokens).json())


def test_refresh_tokens_rotate_and_reuse_revokes_the_family(flow):
    first, unrelated = flow.tokens(), flow.tokens()
    second = flow.refresh(first).json()
    assert second["refresh_token"] != first["refresh_token"]
    assert flow.works(first)
    assert error_of(flow.refresh(first)) == error_of(flow.refresh(second)) == "invalid_grant"
    assert [flow.works(tokens) for tokens in (first, second, unrelated)] == [False, False, True]
    assert error_of(flow.refresh({"refresh_token": unrelated["access_token"]})) == "invalid_grant"


@pytest.mark.parametrize("kind", ["access_token", "refresh_token"])
def test_revoking_either_token_ends_the_sign_in(flow, kind):
    tokens = flow.tokens()
    for token in (tokens[kind], "unknown"):
        assert flow.post("/oauth/revoke", token=token).status_code == 200
    assert not flow.works(tokens)
    assert error_of(flow.refresh(tokens)) == "invalid_grant"


def test_deactivation_ends_every_sign_in(flow, account):
    tokens, code = flow.tokens(), redirected(flow.authorize())["code"]
    account.user.is_active = False
    account.user.save()
    assert not flow.works(tokens)
    assert error_of(flow.refresh(tokens)) == error_of(flow.exchange(code)) == "invalid_grant"


def test_a_person_sees_and_revokes_their_devices(flow, gateway, account):
    laptop, desktop = flow.tokens(device_name="laptop"), flow.tokens(device_name="desktop")
    assert "laptop" in flow.browser.get("/devices/").text
    stranger = session_for(gateway.url, gateway.account().user)
    assert "laptop" not in stranger.get("/devices/").text
    flow.browser.post(f"/devices/{account.user.devices.get(name='laptop').pk}/revoke")
    assert (flow.works(laptop), flow.works(desktop)) == (False, True)


def test_a_device_code_waits_slows_down_and_is_typed_loosely(flow):
    started = flow.start_device(device_name="server")
    assert [error_of(flow.poll(started)) for _ in range(2)] == ["authorization_pending", "slow_down"]
    assert (
        started["user_code"] in flow.browser.get(started["verification_uri_complete"] + "&answer=allow").text
    )
    typed = f" {started['user_code'].lower().replace('-', ' ')} "
    assert "server" in flow.enter(typed).text
    assert error_of(flow.poll(started)) == "slow_down"
    flow.enter(typed, answer="allow")
    assert flow.works(flow.poll(started).json())


def test_a_denied_device_code_stays_denied(flow):
    started = flow.start_device()
    flow.enter(started["user_code"], answer="deny")
    assert flow.enter(started["user_code"], answer="allow").status_code == 400
    assert error_of(flow.poll(started)) == "access_denied"


def test_guessing_user_codes_is_cut_off(flow):
    started = flow.start_device()
    statuses = race(lambda: flow.enter("AAAA-AAAA")) + race(lambda: flow.enter("AAAA-AAAA", answer="allow"))
    assert statuses == [400] * 10 + [429] * 2
    assert flow.enter(started["user_code"], answer="allow").status_code == 429
    assert error_of(flow.poll(started)) == "authorization_pending"


def test_the_operators_links_and_cap_on_a_sign_ins_age(live_db, tmp_path):
    links = {
        f"TOLLBRIDGE_{name}_URL": f"https://example.com/{name}" for name in ("PRIVACY", "TERMS", "SUPPORT")
    }
    with Gateway(tmp_path / "log", TOLLBRIDGE_DEVICE_MAX_AGE_DAYS=7, **links) as gateway:
        flow = SignIn(account := gateway.account())
        page = flow.browser.get("/oauth/authorize", params=flow.parameters()).text
        assert all(f'href="{url}"' in page for url in links.values())
        tokens = flow.tokens()
        account.user.devices.update(created_at=timezone.now() - timedelta(days=6.9))
        assert flow.works(tokens := flow.refresh(tokens).json())
        account.user.devices.update(created_at=timezone.now() - timedelta(days=7))
        assert not flow.works(tokens)
        assert error_of(flow.refresh(tokens)) == "invalid_grant"


def test_a_new_password_signs_devices_out_and_points_at_keys(gateway):
    flow = SignIn(gateway.account(password=PASSWORD))
    tokens, new = flow.tokens(), "another long password"
    form = {"oldpassword": PASSWORD, "password1": new, "password2": new}
    assert (
        "API keys still work"
        in flow.browser.post("/accounts/password/change/", data=form, follow_redirects=True).text
    )
    assert not flow.works(tokens)

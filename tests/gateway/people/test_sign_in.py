"""Passwords, two-factor codes, limits and required single sign-on."""

import re
from urllib.parse import urlencode

import pytest
from allauth.mfa.models import Authenticator
from django.contrib.auth import authenticate
from django.core import mail
from django.core.management import CommandError

from accounts.first_admin import new_setup_token
from accounts.models import User
from gateway.catalog.sealing import unseal
from gateway.operations.models import Mail
from tests.support.gateway import PASSWORD
from tests.support.people import (
    address,
    browser,
    code_for,
    is_signed_in,
    mailed_path,
    path_in,
    person,
    run,
    turn_on_codes,
)

pytestmark = pytest.mark.usefixtures("site")
NEXT = "/oauth/authorize?client_id=tollbridge&redirect_uri=http%3A%2F%2F127.0.0.1%3A5%2Fcb&state=a+b"
NEW = {"password1": "another fine phrase", "password2": "another fine phrase"}


def sign_in(client, email, password=PASSWORD, next="", **request):
    return client.post("/accounts/login/", {"login": email, "password": password, "next": next}, **request)


def enter(client, code):
    return client.post("/accounts/2fa/authenticate/", {"code": code})


def test_any_letter_case_signs_in_and_only_this_site_can_be_next():
    user = person(PASSWORD)
    assert sign_in(browser(), f" {user.email.upper()} ", next=NEXT).url == NEXT
    for elsewhere in ("https://elsewhere.example/", "//elsewhere.example", "http://localhost/"):
        assert sign_in(browser(), user.email, next=elsewhere).url == "/"


def test_attempts_are_limited_for_an_account_and_for_a_client():
    user, other = person(PASSWORD), person(PASSWORD)
    for n in range(5):
        sign_in(browser(), user.email.upper() if n % 2 else user.email, "wrong", REMOTE_ADDR=f"192.0.2.{n}")
    assert "Too many failed" in sign_in(browser(), user.email).text
    for _ in range(10):
        sign_in(browser(), address(), REMOTE_ADDR="192.0.2.99")
    assert "Too many failed" in sign_in(browser(), other.email, REMOTE_ADDR="192.0.2.99").text
    assert sign_in(browser(), other.email).status_code == 302


def test_a_reset_link_works_once_and_keeps_the_destination():
    user, client = person(PASSWORD), browser()
    old_session = browser(user)
    for email in (address(), user.email.upper()):
        asked = client.post("/accounts/password/reset/", {"email": email, "next": NEXT}, follow=True)
        assert "If that address has an account" in asked.text
    assert [message.to for message in mail.outbox] == [[user.email]]
    assert client.post(client.get(mailed_path()).url, NEW).url == NEXT
    assert "no longer works" in browser().get(mailed_path(), follow=True).text
    assert not is_signed_in(old_session)
    assert sign_in(client, user.email, NEW["password1"]).status_code == 302


def test_with_no_mail_server_reset_says_so_and_the_operator_has_a_link(site, plan):
    site.MAIL_CONFIGURED = False
    email, client = address(), browser()
    assert "password-link" in run("user", "add", email, "--plan", plan)
    assert "no mail server" in client.post("/accounts/password/reset/", {"email": email}).text
    client.post(client.get(path_in(run("user", "password-link", email))).url, NEW)
    assert sign_in(client, email, NEW["password1"]).status_code == 302
    assert not mail.outbox


def test_a_reset_link_waits_in_the_outbox(outbox):
    browser().post("/accounts/password/reset/", {"email": (email := person().email)})
    assert email in unseal(Mail.objects.get().sealed)


def test_codes_are_set_up_stored_encrypted_and_each_work_once():
    user, client = person(PASSWORD), browser()
    sign_in(client, user.email)
    client.post(client.get("/accounts/2fa/totp/activate/").url, {"password": PASSWORD})
    secret = re.search(r'id="secret">(\w+)', client.get("/accounts/2fa/totp/activate/").text)[1]
    shown = client.post("/accounts/2fa/totp/activate/", {"code": code_for(secret)}, follow=True).text
    recovery = re.findall(r"\b\d{8}\b", shown)
    assert len(recovery) == 10
    stored = [row.data.get("secret") or row.data["seed"] for row in Authenticator.objects.filter(user=user)]
    assert [text[:6] for text in stored] == ["gAAAAA"] * 2  # How Fernet's tokens start.
    assert secret not in str([stored, dict(client.session)])

    for code in (code_for(secret), recovery[0]):
        first, second = browser(), browser()
        sign_in(first, user.email, next=NEXT)
        assert not is_signed_in(first)
        assert enter(first, code).url == NEXT
        sign_in(second, user.email)
        assert "Incorrect code" in enter(second, code).text


def test_codes_cannot_be_guessed_or_skipped_by_a_password_link():
    user, client = person(), browser()
    secret = turn_on_codes(user)
    client.post(client.get(path_in(run("user", "password-link", user.email))).url, NEW)
    sign_in(client, user.email, NEW["password1"])
    for _ in range(5):
        enter(client, "wrong")
    assert "Too many failed" in enter(client, code_for(secret)).text
    assert not is_signed_in(client)
    run("user", "reset-two-factor", user.email)
    assert sign_in(browser(), user.email, NEW["password1"]).url == "/"


def test_codes_survive_a_new_secret_key_only_with_the_old_one(site):
    user, client, old = person(PASSWORD), browser(), site.SECRET_KEY
    secret = turn_on_codes(user)
    site.SECRET_KEY = "another key"
    sign_in(client, user.email)
    assert "TOLLBRIDGE_OLD_SECRET_KEYS" in enter(client, code_for(secret)).text
    site.SECRET_KEY_FALLBACKS = [old]
    assert enter(client, code_for(secret)).url == "/"


def first_admin(client, **fields):
    User.objects.update(is_superuser=False)
    email = address()
    client.post(f"/setup/{new_setup_token()}", {"email": email, **fields})
    return User.objects.get(email=email, is_superuser=True)


def test_the_console_asks_for_a_code_in_the_first_session_and_in_later_ones():
    client, later = browser(), browser()
    admin = first_admin(client, password=PASSWORD)
    assert client.get("/admin/").status_code == 200
    secret = turn_on_codes(admin)
    asked = client.get("/admin/accounts/user/").url
    assert asked == "/accounts/2fa/reauthenticate/?" + urlencode({"next": "/admin/accounts/user/"})
    client.post("/accounts/reauthenticate/", {"password": PASSWORD})
    assert client.get("/accounts/2fa/totp/deactivate/").url.startswith("/accounts/2fa/reauthenticate/")
    assert client.post(asked, {"code": code_for(secret)}).url == "/admin/accounts/user/"
    assert client.get("/admin/accounts/user/").status_code == 200
    assert sign_in(later, admin.email, next="/admin/").url == "/accounts/2fa/authenticate/"
    assert later.get("/admin/").status_code == 302


def test_the_console_has_no_password_form_of_its_own():
    admin, other = person(admin=True), person(PASSWORD, admin=True)
    for client, expected in ((browser(), None), (browser(admin), str(admin.pk))):
        client.post("/admin/login/", {"username": other.email, "password": PASSWORD})
        assert client.session.get("_auth_user_id") == expected


def test_admins_can_be_made_to_use_codes(site):
    site.ADMINS_NEED_TWO_FACTOR = True
    client = browser(person(admin=True))
    assert client.get("/admin/").url == "/accounts/2fa/"
    assert client.get("/accounts/2fa/totp/activate/").status_code == 200  # Even with no password to ask for.


def test_required_single_sign_on_ends_every_use_of_a_password(site):
    admin, client = person(PASSWORD, admin=True), browser()
    sign_in(client, admin.email)
    link = path_in(run("user", "password-link", admin.email))
    site.REQUIRE_SSO, site.AUTHENTICATION_BACKENDS = True, ["accounts.backends.SingleSignOnOnly"]
    assert not is_signed_in(client)
    assert authenticate(None, email=admin.email, password=PASSWORD) is None
    assert sign_in(client, admin.email).status_code == 403
    assert 'type="password"' not in client.get("/admin/", follow=True).text
    for page in (link, "/accounts/password/reset/", "/accounts/password/set/", "/admin/password_change/"):
        assert browser(admin).get(page, follow=True).status_code == 403
    with pytest.raises(CommandError, match="single sign-on"):
        run("user", "password-link", admin.email)
    assert not first_admin(client).has_usable_password()
    assert not is_signed_in(client)


def test_deactivation_ends_sessions_and_sign_in():
    user = person(PASSWORD)
    client = browser(user)
    run("user", "deactivate", user.email)
    assert not is_signed_in(client)
    assert "deactivated" in sign_in(client, user.email, follow=True).text
    run("user", "activate", user.email)
    assert sign_in(browser(), user.email).url == "/"


def test_people_cannot_give_themselves_another_address():
    user = person()
    browser(user).post("/accounts/email/", {"email": address(), "action_add": ""})
    assert [row.email for row in user.emailaddress_set.all()] == [user.email]

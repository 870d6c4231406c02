"""Sign-in through providers, against gateway processes whose settings come from the environment."""

import html
import re
from urllib.parse import parse_qs, urlencode, urlsplit

import httpx
import pytest
from django.core.cache import cache
from django.core.exceptions import ImproperlyConfigured

from accounts.models import User
from billing.wallets import paying_wallet
from gateway.people.invitations import invite
from gateway.people.models import Domain, Invitation
from gateway.settings.providers import configured_providers
from tests.support.gateway import PASSWORD, Gateway, add_plan, unique
from tests.support.identity import IdentityProvider
from tests.support.people import address, code_for, person, team_of, turn_on_codes

NEXT = "/team/?redirect_uri=http%3A%2F%2F127.0.0.1%3A5%2Fcb&state=a+b"
LOGIN = "/accounts/login/?" + urlencode({"next": NEXT})


@pytest.fixture(scope="module")
def identity():
    with IdentityProvider() as server:
        yield server


@pytest.fixture(scope="module")
def server(django_db_setup, identity, tmp_path_factory):
    env = identity.settings("OIDC", "GITHUB", "GOOGLE")
    with Gateway(tmp_path_factory.mktemp("providers") / "log", **env) as gateway:
        yield gateway
    assert "Traceback" not in gateway.log.read_text()


@pytest.fixture
def domain(live_db):
    cache.clear()
    rule = Domain.objects.create(name=f"{unique('corp')}.example", plan=add_plan())
    yield rule
    rule.delete()


def press(client, button, page=LOGIN, **options):
    text = client.get(page).text
    forms = re.findall(r'action="([^"]+)">\s*<input[^>]+value="(\w+)"><button[^>]*>([^<]+)', text)
    [(action, token)] = [(action, token) for action, token, label in forms if label.endswith(button)]
    return client.post(html.unescape(action), data={"csrfmiddlewaretoken": token}, **options)


def sign_in(gateway, provider="Acme ID", answer="Allow"):
    """The page where the visitor ends up, and who they then are."""
    with httpx.Client(base_url=gateway.url, follow_redirects=True, timeout=60) as client:
        asked = press(client, provider).text
        end = client.get(html.unescape(re.search(f'href="([^"]+)">{answer}', asked)[1]))
        return end, client.get("/api/v1/me").json().get("email")


def keeps_next(end):
    return end.url.path == "/accounts/login/" and end.url.params["next"] == NEXT


def test_in_chromium_an_invited_person_signs_in_through_openid_connect(server, identity, live_db, page):
    email, team = address(), team_of(person())
    invite([email], team=team)
    identity.sign_in_as(email.upper())
    asked = []
    page.on("request", lambda request: asked.append(request.url))

    def go():
        page.goto(server.url + NEXT)
        page.get_by_role("button", name="Continue with Acme ID").click()
        page.get_by_role("link", name="Allow").click()

    go()
    page.get_by_role("heading", name=team.name).wait_for()
    assert page.url == server.url + NEXT
    assert User.objects.get(email=email).name == "Test Person"

    page.get_by_role("link", name="Account").click()
    page.get_by_role("link", name="Set up").click()
    page.get_by_role("link", name="Set up").click()
    page.get_by_label("Authenticator code").fill(code_for(secret := page.locator("#secret").inner_text()))
    page.get_by_role("button", name="Turn on").click()
    page.locator("#recovery-codes").wait_for()
    page.get_by_role("button", name="Sign out").click()
    go()
    page.get_by_label("Code").fill(code_for(secret))
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url(server.url + NEXT)
    assert [url for url in asked if not url.startswith((server.url, identity.url, "data:"))] == []


@pytest.mark.parametrize("provider", ["Acme ID", "GitHub"])
@pytest.mark.parametrize("unverified", [False, None, "false"])
def test_an_unverified_address_opens_nothing(server, identity, domain, provider, unverified):
    existing, invited, in_domain = person().email, address(), address(domain.name)
    invite([invited], plan=domain.plan)
    for email in (existing, invited, in_domain):
        identity.sign_in_as(email, unverified)
        end, who = sign_in(server, provider)
        assert (who, "has not verified" in end.text, keeps_next(end)) == (None, True, True)
    assert not User.objects.filter(email__in=[invited, in_domain])
    assert Invitation.objects.filter(email=invited)


@pytest.mark.parametrize("provider", ["Acme ID", "GitHub"])
def test_a_verified_address_needs_an_account_an_invitation_or_a_rule(server, identity, domain, provider):
    existing, invited, in_domain = person(), address(), address(domain.name)
    invite([invited], plan=domain.plan)
    for email in (existing.email, invited, in_domain):
        identity.sign_in_as(email.upper())
        end, who = sign_in(server, provider)
        assert (who, str(end.url)) == (email, server.url + NEXT)
    for email in (invited, in_domain):
        assert paying_wallet(User.objects.get(email=email)).plan == domain.plan
    identity.sign_in_as(address())
    assert "has no account here" in sign_in(server, provider)[0].text
    User.objects.filter(pk=existing.pk).update(is_active=False)
    identity.sign_in_as(existing.email)
    assert sign_in(server, provider)[1] is None


def test_of_githubs_addresses_only_a_verified_one_counts(server, identity, domain):
    work = address(domain.name)
    identity.sign_in_as(person().email, False, others=[(address(), True), (work, True)])
    assert sign_in(server, "GitHub")[1] == work
    assert User.objects.get(email=work).emailaddress_set.get().email == work


def test_a_provider_does_not_skip_the_code(server, identity, domain):
    turn_on_codes(user := person())
    identity.sign_in_as(user.email)
    end, who = sign_in(server)
    assert (end.url.path, who) == ("/accounts/2fa/authenticate/", None)


def test_a_refusal_or_an_outage_is_explained_and_keeps_the_destination(server, identity, domain, monkeypatch):
    end, _ = sign_in(server, answer="Deny")
    assert ("was cancelled" in end.text, keeps_next(end)) == (True, True)
    monkeypatch.setattr(identity, "is_down", True)
    with httpx.Client(base_url=server.url, follow_redirects=True) as client:
        end = press(client, "Acme ID")
    assert ("cannot be reached" in end.text, keeps_next(end)) == (True, True)


def test_google_is_asked_for_the_address_with_pkce(server):
    with httpx.Client(base_url=server.url) as client:  # The redirect is read, not followed.
        target = urlsplit(press(client, "Google").headers["location"])
    query = parse_qs(target.query)
    assert target.hostname == "accounts.google.com"
    assert query["redirect_uri"] == [server.url + "/accounts/google/login/callback/"]
    assert ("email" in query["scope"][0], query["code_challenge_method"]) == (True, ["S256"])


def test_required_single_sign_on_with_another_provider(server, identity, domain, tmp_path):
    admin = person(PASSWORD, admin=True)
    old_id = identity.sign_in_as(admin.email)
    assert sign_in(server)[1] == sign_in(server, "GitHub")[1] == admin.email
    with (
        IdentityProvider() as other,
        Gateway(tmp_path / "log", TOLLBRIDGE_REQUIRE_SSO=1, **other.settings("OIDC")) as strict,
        httpx.Client(base_url=strict.url, follow_redirects=True, timeout=60) as client,
    ):
        other.sign_in_as(address(), id=old_id)  # A stranger with the id that the admin had at the first.
        assert sign_in(strict)[1] is None
        client.get(LOGIN)
        form = {
            "login": admin.email,
            "password": PASSWORD,
            "csrfmiddlewaretoken": client.cookies["csrftoken"],
        }
        assert "Passwords are turned off" in client.post(LOGIN, data=form).text
        other.sign_in_as(admin.email)
        asked = press(client, "Acme ID", "/admin/").text
        end = client.get(html.unescape(re.search('href="([^"]+)">Allow', asked)[1]))
        assert (end.url.path, end.status_code) == ("/admin/", 200)
        assert client.get("/accounts/3rdparty/").status_code == 200


@pytest.mark.parametrize(
    ("env", "said"),
    [
        ({"GOOGLE_CLIENT_ID": "a"}, "TOLLBRIDGE_GOOGLE_CLIENT_SECRET"),
        ({"OIDC_CLIENT_ID": "a", "OIDC_CLIENT_SECRET": "b"}, "TOLLBRIDGE_OIDC_URL"),
        ({"OIDC_CLIENT_ID": "a", "OIDC_CLIENT_SECRET": "b", "OIDC_URL": "http://id.example"}, "https://"),
    ],
)
def test_settings_that_cannot_work_are_named(monkeypatch, env, said):
    variables = {f"TOLLBRIDGE_{name}": value for name, value in env.items()}
    monkeypatch.setattr("gateway.settings.providers.env.ENVIRON", variables)
    with pytest.raises(ImproperlyConfigured, match=said):
        configured_providers()

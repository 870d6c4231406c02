import re

import pytest
from django.contrib import admin

from accounts.models import Team, User
from billing import ledger
from billing.models import Wallet
from gateway.people.admission import rule_for
from gateway.people.models import Invitation
from tests.support.gateway import PASSWORD
from tests.support.people import address, browser, path_in, person, team_of, turn_on_codes


@pytest.fixture
def console(site):
    operator = person(admin=True)
    client = browser(operator)
    client.operator = operator
    return client


def save(console, user, **fields):
    form = {"email": user.email, "is_active": "on"} | fields
    return console.post(f"/admin/accounts/user/{user.pk}/change/", {k: v for k, v in form.items() if v})


def act(console, page, action, row):
    return console.post(f"/admin/{page}/", {"action": action, "_selected_action": row.pk})


def links(reply):
    return [path_in(link) for link in re.findall(r"<code.*?>(.*?)</code>", reply.text)]


def test_plans_and_teams_are_set_but_never_a_balance(console, plan):
    user = person()
    console.post("/admin/accounts/team/add/", {"name": "Core", "plan": plan.pk, "credits": 9})
    team = Team.objects.get(name="Core")
    for wallet in (user.wallet, team.wallet):
        ledger.grant(wallet, 5, "for a test")
    save(console, user, plan=plan.pk, team=team.pk, is_owner="on", cap="1.5", credits=9)
    console.post(f"/admin/accounts/team/{team.pk}/change/", {"name": "Core", "plan": plan.pk, "credits": 9})
    wallets = Wallet.objects.filter(pk__in=[user.wallet.pk, team.wallet.pk])
    assert list(wallets.values_list("plan", "credits")) == [(plan.pk, 5)] * 2
    assert list(team.memberships.values_list("user", "is_owner", "cap")) == [(user.pk, True, 1_500_000)]
    assert 'value="1.5"' in console.get(f"/admin/accounts/user/{user.pk}/change/").text
    members = re.search(r'href="(/admin/accounts/user/\?.*?)"', console.get("/admin/accounts/team/").text)
    assert console.get(members[1]).status_code == 200


def test_the_last_owner_and_oneself_are_not_lost_by_a_slip(console):
    team = team_of(owner := person())
    for slip in ({}, {"team": team.pk}, {"team": team.pk, "is_owner": "on", "is_active": ""}):
        assert "is the last owner" in save(console, owner, **slip).text
    save(console, owner, team=team.pk, is_owner="on", is_active="", force="on")
    assert not User.objects.get(pk=owner.pk).is_active
    save(console, console.operator, is_active="")
    assert console.get("/admin/").status_code == 200
    save(console, other := person(admin=True))
    assert not User.objects.get(pk=other.pk).is_superuser


def test_a_changed_address_replaces_the_old_one(console):
    user, email = person(), address()
    assert "already exists" in save(console, user, email=console.operator.email.upper()).text
    save(console, user, email=email.upper())
    assert list(user.emailaddress_set.values_list("email", "verified")) == [(email, True)]


def test_with_no_mail_server_an_admin_copies_links(console, site, plan):
    site.MAIL_CONFIGURED = False
    email, page = address(), "/admin/people/invitation/add/"
    assert "Choose a plan or a team" in console.post(page, {"emails": email}).text
    reply = console.post(page, {"emails": f"Ann <{email}>; {console.operator}", "plan": plan.pk})
    assert "already has an account" in reply.text
    assert "no-store" in reply["cache-control"]
    [first] = links(reply)
    [second] = links(act(console, "people/invitation", "new_links", Invitation.objects.get(email=email)))
    assert browser().get(first).status_code == 404
    assert browser().post(second, {"password": PASSWORD}).url == "/"


def test_password_links_and_lost_codes(console):
    turn_on_codes(user := person())
    [link] = links(act(console, "accounts/user", "password_links", user))
    assert "Save password" in browser().get(link, follow=True).text
    act(console, "accounts/user", "reset_two_factor", user)
    assert not user.authenticator_set.exists()


def test_domains(console, plan):
    page = "/admin/people/domain/add/"
    assert "Choose a plan or a team" in console.post(page, {"name": "corp.example"}).text
    console.post(page, {"name": "@Corp.Example", "plan": plan.pk})
    assert rule_for("ann@corp.example").plan == plan
    assert "already exists" in console.post(page, {"name": "CORP.example", "plan": plan.pk}).text


def test_only_admins_get_in_and_the_libraries_pages_are_gone(console):
    owner = person()
    team_of(owner)
    for page in (
        "accounts/user",
        "accounts/team",
        "people/invitation",
        "people/invitation/add",
        "people/domain",
    ):
        assert console.get(f"/admin/{page}/").status_code == 200
        assert browser(owner).get(f"/admin/{page}/", follow=True).status_code == 403
    assert not {model._meta.app_label for model in admin.site._registry} & {"mfa", "account", "socialaccount"}

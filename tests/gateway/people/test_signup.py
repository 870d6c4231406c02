"""Invitations and open sign-up."""

import io
from datetime import timedelta

import pytest
import time_machine
from django.core import mail
from django.core.management import CommandError
from django.utils import timezone

from accounts.models import User
from billing.wallets import paying_wallet
from gateway.people.admission import way_in
from gateway.people.invitations import invite
from gateway.people.models import Invitation
from tests.support.gateway import PASSWORD, add_plan
from tests.support.people import address, browser, is_signed_in, mailed_path, path_in, person, run, team_of

pytestmark = pytest.mark.usefixtures("site")


def create(path, client=None, password=PASSWORD):
    return (client or browser()).post(path, {"password": password})


def wallet_of(email):
    return paying_wallet(User.objects.get(email=email))


def ask(email, **fields):
    return browser().post("/accounts/signup/", {"email": email, **fields})


def test_sign_up_is_by_invitation_by_default():
    assert "by invitation" in ask(address()).text
    assert not mail.outbox


def test_an_invitation_is_stored_as_a_hash_and_works_once(plan):
    email, client = address(), browser()
    run("invitation", "send", f"Ann <{email.upper()}>", "--plan", plan)
    path = mailed_path()
    assert path.rpartition("/")[2] not in str(list(Invitation.objects.values()))
    assert "too common" in create(path, client, "password").text
    assert create(path, client).url == "/"
    assert is_signed_in(client)
    assert wallet_of(email).plan == plan
    assert create(path).status_code == 404


def test_a_link_dies_when_it_expires_or_is_replaced_or_withdrawn(plan):
    email = address()
    first, second = (path_in(invite([email], plan=plan)[0].link) for _ in range(2))
    assert (browser().get(first).status_code, browser().get(second).status_code) == (404, 200)
    with time_machine.travel(timezone.now() + timedelta(days=7, minutes=1)):
        assert create(second).status_code == 404
    assert email in run("invitation", "list")
    run("invitation", "withdraw", email.upper())
    assert create(second).status_code == 404


def test_a_link_never_opens_an_account_that_exists(plan):
    user, client = person(PASSWORD), browser()
    [invited] = invite([user.email], team=team_of(person()))
    assert create(path_in(invited.link), client, "another fine phrase").url == "/team/"
    assert not is_signed_in(client)
    assert User.objects.get(pk=user.pk).check_password(PASSWORD)
    assert browser(person()).get(path_in(invited.link)).status_code == 403
    assert invite([user.email], plan=plan)[0].skipped == "already has an account"


def test_with_no_mail_server_the_command_prints_links(site, monkeypatch):
    site.MAIL_CONFIGURED = False
    team, emails = team_of(person()), [address(), address()]
    monkeypatch.setattr("sys.stdin", io.StringIO("\ufeff" + ";\r\n".join(emails)))
    lines = run("invitation", "send", "--team", team, "--owner").splitlines()
    for email, line in zip(emails, lines, strict=True):
        create(path_in(line))
        assert team.memberships.get(user__email=email).is_owner
    assert not mail.outbox


def test_links_are_printed_in_case_the_mail_never_comes(plan, outbox):
    assert create(path_in(run("invitation", "send", address(), "--plan", plan))).status_code == 302


def test_one_bad_address_invites_nobody(plan):
    with pytest.raises(CommandError, match="'bob@'"):
        run("invitation", "send", email := address(), "bob@", "--plan", plan)
    assert not Invitation.objects.filter(email=email)


def test_open_sign_up_makes_the_account_only_after_the_address_is_verified(plan):
    run("signup", "open", "--everyone", "--plan", plan)
    email = address()
    assert "Check your mail" in ask(email.upper(), next="/team/?a=1&b=2").text
    assert not User.objects.filter(email=email)
    path = mailed_path()
    assert create(path.replace("/signup/", "/signup/x")).status_code == 404
    with time_machine.travel(timezone.now() + timedelta(hours=25)):
        assert create(path).status_code == 404
    assert create(path).url == "/team/?a=1&b=2"
    assert wallet_of(email).plan == plan
    assert create(path).status_code == 404

    assert "Check your mail" in ask(email).text
    assert mailed_path() == "/accounts/login/"
    ask(email)
    assert "Too many links" in ask(email).text


def test_a_domain_admits_exactly_its_own_addresses_while_it_is_open():
    team = team_of(person())
    run("signup", "open", " @Corp.Example ", "--team", team)
    for domain in ("example.com", "evilcorp.example", "sub.corp.example", "corp.example.com"):
        assert "not open to" in ask(address(domain)).text
    ask(email := address("corp.example"))
    create(mailed_path())
    assert wallet_of(email).team == team
    ask(address("corp.example"))
    run("signup", "close", "corp.example")
    assert create(mailed_path()).status_code == 404
    with pytest.raises(CommandError, match="not a domain"):
        run("signup", "open", "https://corp.example", "--team", team)


def test_with_no_mail_server_open_sign_up_says_so(site, plan):
    site.MAIL_CONFIGURED = False
    assert "EMAIL_URL" in run("signup", "open", "--everyone", "--plan", plan)
    assert "no mail server" in ask(address()).text
    assert not mail.outbox


def test_the_operator_outranks_a_teams_owner(plan):
    owner, email = person(), address("corp.example")
    team = team_of(owner)
    invite([email], team=team, owner=owner)
    assert way_in(email).team == team
    run("signup", "open", "--everyone", "--plan", add_plan())
    run("signup", "open", "corp.example", "--plan", plan)
    assert way_in(email).plan == plan
    invite([email], plan=(own := add_plan()))
    assert way_in(email).plan == own


def test_a_mailbox_gets_one_account_whatever_its_tag(plan):
    run("signup", "open", "--everyone", "--plan", plan)
    email = address()
    ask(email.replace("@", "+1@"))
    assert create(mailed_path()).status_code == 302
    for other in (email, email.replace("@", "+2@")):
        ask(other)
        assert create(mailed_path()).status_code == 409


def test_an_owner_does_not_replace_the_operators_invitation():
    team, email = team_of(owner := person()), address()
    [operators] = invite([email], team=team, makes_owner=True)
    assert invite([email], team=team, owner=owner)[0].skipped == "is already invited"
    create(path_in(operators.link))
    assert User.objects.get(email=email).membership.is_owner

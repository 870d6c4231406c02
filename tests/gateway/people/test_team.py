import re
from types import SimpleNamespace

import pytest
from django.core import mail
from django.core.management import CommandError

from accounts.models import Membership, Team
from billing.wallets import paying_wallet
from gateway.people.models import Invitation
from tests.support.gateway import PASSWORD, add_plan
from tests.support.people import address, browser, mailed_path, person, run, team_of


@pytest.fixture
def cast(site):
    owner, member = person(), person()
    return SimpleNamespace(owner=owner, member=member, outsider=person(), team=team_of(owner, member))


def post(user, path, **fields):
    return browser(user).post(f"/team/{path}", fields, follow=True)


def place(user):
    return Membership.objects.filter(user=user).values_list("team", "is_owner", "cap").first()


def invitation_for(user):
    return f"invitations/{Invitation.objects.get(email=user.email).pk}"


def test_someone_with_an_account_joins_only_by_accepting(cast):
    post(cast.owner, "invite", addresses=cast.outsider.email.upper())
    assert place(cast.outsider) is None
    offer = invitation_for(cast.outsider)
    assert f"Join {cast.team}?" in browser(cast.outsider).get(mailed_path(), follow=True).text
    for other in (cast.owner, cast.member):
        assert post(other, f"{offer}/accept").status_code == 404
    post(cast.outsider, f"{offer}/accept")
    assert paying_wallet(cast.outsider) == cast.team.wallet
    post(cast.outsider, "leave")
    assert post(cast.outsider, f"{offer}/accept").status_code == 404
    assert paying_wallet(cast.outsider).user == cast.outsider


@pytest.mark.parametrize("answer", ["decline", "withdraw"])
def test_an_invitation_can_be_declined_or_withdrawn(cast, answer):
    post(cast.owner, "invite", addresses=cast.outsider.email)
    post(cast.outsider if answer == "decline" else cast.owner, f"{invitation_for(cast.outsider)}/{answer}")
    assert browser().get(mailed_path()).status_code == 404


def test_only_this_teams_owner_changes_it(cast):
    post(cast.owner, "invite", addresses=cast.outsider.email)
    team_of(rival := person())
    paths = [f"members/{cast.member.pk}/{action}" for action in ("cap", "role", "remove")]
    for path in [*paths, f"{invitation_for(cast.outsider)}/withdraw"]:
        statuses = [
            post(who, path, cap=1, role="owner").status_code for who in (cast.member, cast.outsider, rival)
        ]
        assert statuses == [403, 403, 404]
    assert post(cast.member, "invite", addresses=address()).status_code == 403
    assert place(cast.member) == (cast.team.pk, False, None)
    assert cast.outsider.email not in browser(cast.member).get("/team/").text


def test_caps_are_in_credits_and_optional(cast):
    for typed, stored in (
        (" 12.5 ", 12_500_000),
        ("-1", 12_500_000),
        ("1,5", 12_500_000),
        ("0", 0),
        ("", None),
    ):
        page = post(cast.owner, f"members/{cast.member.pk}/cap", cap=typed).text
        assert place(cast.member)[2] == stored
        assert ("was not saved" in page) == (typed in ("-1", "1,5"))


def test_the_last_owner_stays_until_there_is_another(cast):
    owner = cast.owner
    team_of(rival := person())
    post(rival, "invite", addresses=owner.email)
    ways = [
        "leave",
        f"members/{owner.pk}/remove",
        f"members/{owner.pk}/role",
        f"{invitation_for(owner)}/accept",
    ]
    for way in ways:
        assert "is the last owner" in post(owner, way).text
    for command in (
        ["user", "deactivate", owner],
        ["team", "remove", cast.team, owner],
        ["team", "role", cast.team, owner, "member"],
        ["team", "join", rival.membership.team, owner],
        ["team", "add", "new", "--plan", add_plan(), "--owner", owner],
    ):
        with pytest.raises(CommandError, match="is the last owner"):
            run(*command)
    post(owner, f"members/{cast.member.pk}/role", role="owner")
    run("user", "deactivate", cast.member)
    assert "is the last owner" in post(owner, "leave").text
    run("user", "activate", cast.member)
    post(owner, ways[-1])
    assert place(owner) == (rival.membership.team_id, False, None)


def test_a_removed_person_has_no_way_back(cast):
    post(cast.owner, "invite", addresses=f"{cast.outsider}, {address()}")
    run("team", "join", cast.team, cast.outsider)
    run("team", "remove", cast.team, cast.outsider)
    assert "Accept" not in browser(cast.outsider).get("/team/").text
    run("team", "remove", cast.team, cast.owner, "--force")
    assert browser().post(mailed_path(), {"password": PASSWORD}).status_code == 404


def test_an_owner_never_sees_a_link(cast, site):
    site.MAIL_CONFIGURED = False
    page = post(cast.owner, "invite", addresses=address()).text
    assert "no mail server" in page
    assert not re.search(r"/invitations/\w{20}", page)
    assert not mail.outbox


def test_a_bad_list_comes_back_as_text_to_correct(cast):
    page = post(cast.owner, "invite", addresses="ann@example.com\n<script>bob").text
    assert "Not an email address" in page
    assert "ann@example.com\n&lt;script&gt;bob</textarea>" in page
    assert not cast.team.invitations.exists()


def test_the_operators_commands(plan):
    owner, member, other = person(), person(), add_plan()
    run("team", "add", "Core tools", "--plan", plan, "--owner", owner.email.upper())
    run("team", "join", "Core tools", member)
    run("team", "cap", "Core tools", member, "2.5")
    run("team", "plan", "Core tools", other)
    assert f"{member}\tmember\tcap: 2.5" in run("team", "list", "Core tools")
    assert f"Core tools\tplan: {other}\tmembers: 2" in run("team", "list")
    run("team", "cap", "Core tools", member, "none")
    assert place(member)[2] is None
    for command, said in (
        (["add", "Core tools", "--plan", plan], "already exists"),
        (["add", "Second", "--plan", "gold"], "no plan"),
        (["cap", "Core tools", person(), "1"], "is not in Core tools"),
        (["list", "Nope"], "no team"),
    ):
        with pytest.raises(CommandError, match=said):
            run("team", *command)
    assert not Team.objects.filter(name="Second")

"""What happens to a team on its page reaches the relay in every gateway process."""

import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

from django.core.exceptions import ValidationError
from django.db import connection

from accounts import teams
from accounts.keys import create_key
from gateway.people.admission import accept
from gateway.people.invitations import invite
from tests.support.gateway import Caller, Gateway
from tests.support.people import browser, person, run, team_of
from tests.support.provider import Reply


def test_caps_removal_and_deactivation_act_at_the_next_call_everywhere(gateway, provider, tmp_path):
    owner, member, other = person(), person(), person()
    team_of(owner, member, other)
    keys = {user: create_key(user, "test")[1] for user in (owner, member, other)}
    page = browser(owner)
    with Gateway(tmp_path / "log") as second:

        def statuses(user):
            provider.script(Reply("Hi."), Reply("Hi."))
            return [Caller(server.url, keys[user]).call().status_code for server in (gateway, second)]

        def used():
            return Decimal(Caller(gateway.url, keys[owner]).usage()["used"])

        assert statuses(member) == statuses(other) == [200, 200]
        assert used() > 0
        page.post(f"/team/members/{member.pk}/cap", {"cap": "0"})
        assert statuses(member) == [402, 402]
        page.post(f"/team/members/{member.pk}/cap", {"cap": ""})
        assert statuses(member) == [200, 200]

        before = used()
        page.post(f"/team/members/{member.pk}/remove")
        assert statuses(member) == [403, 403]
        run("user", "deactivate", other)
        assert statuses(other) == [401, 401]
        assert used() == before
        assert statuses(owner) == [200, 200]


def race(*jobs):
    """Runs the jobs at the same moment, and returns how many were not refused."""
    start = threading.Barrier(len(jobs))

    def attempt(job):
        start.wait()
        try:
            job()
        except ValidationError:
            return False
        finally:
            connection.close()
        return True

    with ThreadPoolExecutor(len(jobs)) as pool:
        return sum(pool.map(attempt, jobs))


def test_two_owners_cannot_both_leave_and_an_invitation_is_accepted_once(live_db):
    for _ in range(5):
        first, second, guest = person(), person(), person()
        team = team_of(first)
        teams.join(team, second, owner=True)
        assert race(*(lambda t=team, u=user: teams.leave(t, u) for user in (first, second))) == 1
        invitation = invite([guest.email], team=team)[0].invitation
        assert race(*[lambda i=invitation, u=guest: accept(i, u)] * 2) == 1

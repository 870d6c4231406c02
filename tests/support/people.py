"""People and teams for the tests of web accounts."""

import io
import re
import time

from allauth.mfa.totp.internal.auth import TOTP, format_hotp_value, generate_totp_secret, hotp_value
from django.conf import settings
from django.core import mail
from django.core.management import call_command
from django.test import Client

from accounts import teams
from accounts.models import Team
from accounts.people import add_person
from billing.wallets import set_plan
from tests.support.gateway import add_plan, unique


def address(domain="example.com"):
    return f"{unique('person')}@{domain}"


def person(password=None, **options):
    return add_person(address(), password, **options)


def team_of(owner, *members):
    team = Team.objects.create(name=unique("team"))
    set_plan(team, add_plan())
    teams.join(team, owner, owner=True)
    for member in members:
        teams.join(team, member)
    return team


def browser(user=None):
    client = Client()
    if user:
        client.force_login(user)
    return client


def run(*arguments):
    call_command(*map(str, arguments), stdout=(out := io.StringIO()), stderr=io.StringIO())
    return out.getvalue()


def path_in(text):
    """The one link in some text, which must start with the public URL."""
    [link] = re.findall(r"https?://[^\s<]+", text)
    assert link.startswith(settings.PUBLIC_URL + "/")
    return link.removeprefix(settings.PUBLIC_URL)


def mailed_path():
    return path_in(mail.outbox[-1].body)


def code_for(secret):
    return format_hotp_value(hotp_value(secret, int(time.time()) // 30))


def turn_on_codes(user):
    secret = generate_totp_secret()
    TOTP.activate(user, secret)
    return secret


def is_signed_in(client):
    return client.get("/accounts/").status_code == 200

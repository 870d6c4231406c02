"""Making and mailing invitations."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.core import mail
from django.core.exceptions import ValidationError
from django.db import transaction
from django.template.loader import render_to_string
from django.utils import timezone

from accounts.models import Team, User
from accounts.tokens import digest, new_token
from billing.models import Plan
from gateway.people.links import public_link
from gateway.people.models import PLAN_OR_TEAM, Invitation


@dataclass
class Invited:
    """What became of one address.

    Whoever holds `link` can open an account under that address, so only the operator may see it.
    """

    email: str
    skipped: str = ""
    invitation: Invitation | None = None
    link: str = ""


def invite(
    emails: Sequence[str],
    *,
    plan: Plan | None = None,
    team: Team | None = None,
    makes_owner: bool = False,
    owner: User | None = None,
) -> list[Invited]:
    """Replaces earlier invitations of the same kind. `owner` is the sender, unless that is the operator."""
    if bool(plan) == bool(team):
        raise ValidationError(PLAN_OR_TEAM)
    if makes_owner and not team:
        raise ValidationError("Only an invitation to a team can make someone an owner.")
    people = User.objects.filter(email__in=emails)
    present = (people.filter(membership__team=team) if team else people).values_list("email", flat=True)
    skipped = dict.fromkeys(present, f"is already in {team}" if team else "already has an account")
    if owner:  # An owner does not replace the operator's word.
        operators = Invitation.objects.live().filter(email__in=emails, team=team, owner=None)
        skipped |= dict.fromkeys(operators.values_list("email", flat=True), "is already invited")
    terms = {"plan": plan, "team": team, "makes_owner": makes_owner, "owner": owner}
    results = [
        Invited(email, skipped[email]) if email in skipped else _issue(Invitation(email=email, **terms))
        for email in emails
    ]
    with transaction.atomic():
        Invitation.objects.filter(email__in=set(emails) - skipped.keys(), team=team).delete()
        Invitation.objects.bulk_create(result.invitation for result in results if result.invitation)
    _mail(results)
    return results


def renew(invitations: Sequence[Invitation]) -> list[Invited]:
    """Gives each a new link and expiry. Only a hash is stored, so the old link cannot be shown again."""
    results = [_issue(invitation) for invitation in invitations]
    for invitation in invitations:
        invitation.owner = None  # The operator now stands behind it.
    Invitation.objects.bulk_update(invitations, ["digest", "expires_at", "owner"], batch_size=200)
    _mail(results)
    return results


def _issue(invitation: Invitation) -> Invited:
    token = new_token()
    invitation.digest = digest(token)
    invitation.expires_at = timezone.now() + timedelta(days=settings.INVITATION_DAYS)
    return Invited(invitation.email, invitation=invitation, link=public_link("invitation", token))


def _mail(results: Sequence[Invited]) -> None:
    if settings.MAIL_CONFIGURED:
        bodies = [
            (r.email, render_to_string("people/mail/invitation.txt", vars(r))) for r in results if r.link
        ]
        mail.send_mass_mail(("You are invited to Tollbridge", body, None, [to]) for to, body in bodies)

"""Who may have an account, and what they start with. Every address here has been verified."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q

from accounts import teams
from accounts.models import User
from billing.wallets import set_plan
from gateway.people.models import EVERYONE, Domain, Invitation


def rule_for(email: str) -> Domain | None:
    name = email.lower().rpartition("@")[2]
    rules = {rule.name: rule for rule in Domain.objects.filter(name__in=[name, EVERYONE])}
    return rules.get(name) or rules.get(EVERYONE)


def mailbox_is_taken(email: str) -> bool:
    """name+tag@ reaches the mailbox of name@, which must not collect an allowance for each tag."""
    name, _, domain = email.lower().rpartition("@")
    name = name.partition("+")[0]
    same = Q(email=f"{name}@{domain}") | Q(email__startswith=f"{name}+", email__endswith=f"@{domain}")
    return User.objects.filter(same).exclude(email=email.lower()).exists()


def way_in(email: str) -> Invitation | Domain | None:
    """The operator's word comes first, so a team's owner cannot draw off someone whom it covers."""
    invitations = Invitation.objects.live().filter(email=email.lower()).order_by("-id")
    return invitations.filter(owner=None).first() or rule_for(email) or invitations.first()


@transaction.atomic
def admit(user: User, invitation: Invitation | None = None) -> None:
    """Gives a new account its plan or team. Call it in the transaction that creates the account."""
    offer = invitation or way_in(user.email)
    if offer is None:
        raise ValidationError(f"{user.email} has no invitation, and sign-up is not open to it.")
    if isinstance(offer, Domain) and mailbox_is_taken(user.email):
        raise ValidationError(f"The mailbox of {user.email} already has an account. Sign in to that one.")
    if isinstance(offer, Invitation):
        accept(offer, user)
    elif offer.team:
        teams.join(offer.team, user)
    else:
        set_plan(user, offer.plan)
    # Invitations to other teams wait for an answer, but one to a plan has no later use.
    for other in Invitation.objects.live().filter(email=user.email, team=None):
        accept(other, user)


@transaction.atomic
def accept(invitation: Invitation, user: User) -> None:
    # Of two requests that race, only one finds the row to delete.
    still_open = Invitation.objects.filter(pk=invitation.pk, digest=invitation.digest, email=user.email)
    if not still_open.delete()[0]:
        raise ValidationError("This invitation has been used or withdrawn.")
    if invitation.team:
        teams.join(invitation.team, user, owner=invitation.makes_owner)
    else:
        set_plan(user, invitation.plan)

"""Whose wallet pays, and on which plan."""

from typing import Any

from django.db.models import Q

from accounts.models import Team, User
from billing.models import Plan, Wallet


def open_wallet(instance: User | Team, created: bool, raw: bool, **_: Any) -> None:
    """Every person and team has a wallet from the start, so that first calls have a row to lock."""
    if created and not raw:
        Wallet.objects.create(**{"team" if isinstance(instance, Team) else "user": instance})


def paying_wallet(user: User) -> Wallet:
    """The team's wallet for a member, else the person's own."""
    wallets = Wallet.objects.select_related("plan", "team")
    team = Team.objects.filter(memberships__user=user).first()
    return wallets.get(Q(team=team) if team else Q(user=user))


def set_plan(owner: User | Team, plan: Plan | None) -> None:
    # An update of this one column cannot write back a stale balance.
    Wallet.objects.filter(Q(team=owner) if isinstance(owner, Team) else Q(user=owner)).update(plan=plan)

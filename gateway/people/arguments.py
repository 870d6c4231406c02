"""What the operator's commands for people share."""

from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from accounts.models import Team
from gateway.management.base import find_plan

FORCE_HELP = "even if that leaves a team without an owner"


def find_team(name: str) -> Team:
    try:
        return Team.objects.get(name=name.strip())
    except Team.DoesNotExist:
        raise CommandError(
            f"There is no team `{name}`. `team list` shows them; `team add` makes one."
        ) from None


def add_plan_or_team(parser: ArgumentParser) -> None:
    either = parser.add_mutually_exclusive_group(required=True)
    either.add_argument("--plan", help="a plan that each person gets to themselves")
    either.add_argument("--team", help="a team whose wallet and plan they share")


def plan_or_team(plan: str | None, team: str | None) -> dict[str, Any]:
    return {"plan": None, "team": find_team(team)} if team else {"plan": find_plan(plan or ""), "team": None}

from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from accounts.people import add_person
from billing.wallets import set_plan
from gateway.management.base import OperatorCommand, find_person, find_plan, read_secret


class Command(OperatorCommand):
    help = "Manage people."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = self.actions(parser)
        add = actions.add_parser("add", help="add a person; the address counts as verified")
        add.add_argument("email")
        add.add_argument("--plan", required=True)
        add.add_argument("--admin", action="store_true")
        add.add_argument("--password-stdin", action="store_true", help="read a password from standard input")
        move = actions.add_parser("plan", help="put a person on another plan")
        move.add_argument("email")
        move.add_argument("plan")

    def add_(self, email: str, plan: str, admin: bool, password_stdin: bool, **_: Any) -> None:
        chosen = find_plan(plan)
        password = read_secret("Password: ") if password_stdin else None
        with transaction.atomic():
            user = add_person(email, password, admin=admin)
            set_plan(user, chosen)
        self.stdout.write(f"Added {user.email} on the {plan} plan.")

    def plan_(self, email: str, plan: str, **_: Any) -> None:
        user = find_person(email)
        set_plan(user, find_plan(plan))
        self.stdout.write(f"{user.email} is on the {plan} plan.")

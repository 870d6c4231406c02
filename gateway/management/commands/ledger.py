from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from billing.audit import discrepancies
from gateway.management.base import OperatorCommand


class Command(OperatorCommand):
    help = "Inspect the ledger."

    def add_arguments(self, parser: ArgumentParser) -> None:
        self.actions(parser).add_parser("check", help="exit 0 when the books balance")

    def check_(self, **_: Any) -> None:
        if found := list(discrepancies()):
            raise CommandError("The books do not balance.\n" + "\n".join(found))
        self.stdout.write("The books balance.")

from argparse import ArgumentParser
from typing import Any

from accounts.keys import create_key
from gateway.management.base import OperatorCommand, find_person


class Command(OperatorCommand):
    help = "Manage API keys."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = self.actions(parser).add_parser("add", help="create a key and print only the key")
        add.add_argument("email")
        add.add_argument("--name", default="API key")

    def add_(self, email: str, name: str, **_: Any) -> None:
        self.stdout.write(create_key(find_person(email), name)[1])

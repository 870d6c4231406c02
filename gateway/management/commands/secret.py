from argparse import ArgumentParser
from typing import Any

from allauth.mfa.models import Authenticator
from cryptography.fernet import InvalidToken
from django.core.management.base import CommandError
from django.db import transaction

from gateway.catalog.models import Provider
from gateway.catalog.sealing import seal, unseal
from gateway.management.base import OperatorCommand
from gateway.operations.models import Mail

SEALED_COLUMNS = ((Provider, "sealed_key"), (Mail, "sealed"))
SEALED_FACTORS = ("secret", "seed")  # Of an authenticator app, and of recovery codes.


class Command(OperatorCommand):
    help = "Manage the gateway's secret key."

    def add_arguments(self, parser: ArgumentParser) -> None:
        self.actions(parser).add_parser(
            "rotate", help="encrypt all that is stored under the current secret key"
        )

    @transaction.atomic
    def rotate_(self, **_: Any) -> None:
        for table, column in SEALED_COLUMNS:
            for row in table.objects.select_for_update().exclude(**{column: ""}):
                setattr(row, column, _resealed(getattr(row, column), row))
                row.save(update_fields=[column])
        for factor in Authenticator.objects.select_for_update():
            factor.data |= {
                name: _resealed(factor.data[name], factor.user)
                for name in SEALED_FACTORS
                if name in factor.data
            }
            factor.save(update_fields=["data"])
        self.stdout.write("Everything is encrypted under the current key. TOLLBRIDGE_OLD_SECRET_KEYS can go.")


def _resealed(sealed: str, owner: object) -> str:
    try:
        return seal(unseal(sealed))
    except InvalidToken:
        raise CommandError(
            f"Cannot read what is stored for {owner}. List the key that encrypted it in"
            " TOLLBRIDGE_OLD_SECRET_KEYS. Nothing was changed."
        ) from None

"""The short code that a person types to approve a device."""

import re
from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac

from accounts.models import User
from accounts.oauth.models import DeviceCode, WrongGuess

MOST_GUESSES = 10
GUESS_WINDOW = timedelta(minutes=15)


class TooManyGuesses(Exception):
    pass


def user_code_digest(code: str) -> str:
    # Keyed, because a code is short enough to be found from a plain hash.
    return salted_hmac("user code", re.sub(r"[^A-Z]", "", code.upper()), algorithm="sha256").hexdigest()


@transaction.atomic
def find_waiting(user: User, code: str) -> DeviceCode | None:
    User.objects.select_for_update(no_key=True).get(pk=user.pk)  # Guesses sent together are counted in turn.
    if WrongGuess.objects.filter(user=user, at__gt=timezone.now() - GUESS_WINDOW).count() >= MOST_GUESSES:
        raise TooManyGuesses
    waiting = DeviceCode.objects.filter(user=None, expires_at__gt=timezone.now()).select_related("client")
    found = waiting.filter(user_code_digest=user_code_digest(code)).first()
    if found is None:
        WrongGuess.objects.create(user=user)
    return found


def answer(code: DeviceCode, user: User, *, approved: bool) -> None:
    DeviceCode.objects.filter(pk=code.pk, user=None).update(user=user, approved=approved)

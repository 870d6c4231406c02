"""The one-time link that stands in for a default password."""

from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from accounts.models import SetupLink, User
from accounts.people import add_person
from accounts.tokens import digest, new_token

LIFETIME = timedelta(days=1)


def admin_exists() -> bool:
    return User.objects.filter(is_superuser=True, is_active=True).exists()


def new_setup_token() -> str:
    token = new_token()
    SetupLink.objects.create(digest=digest(token), expires_at=timezone.now() + LIFETIME)
    return token


def is_setup_token(token: str) -> bool:
    links = SetupLink.objects.filter(digest=digest(token), expires_at__gt=timezone.now())
    return links.exists() and not admin_exists()


@transaction.atomic
def create_first_admin(token: str, email: str, password: str | None = None) -> User:
    # Of two people who race, only one finds links left to delete.
    if not is_setup_token(token) or not SetupLink.objects.all().delete()[0]:
        raise ValidationError("This link has been used.")
    return add_person(email, password, admin=True)

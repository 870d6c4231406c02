"""Links that leave the gateway. They start with the public URL, whatever host a request named."""

from urllib.parse import urlencode

from allauth.account.forms import default_token_generator
from allauth.account.utils import user_pk_to_url_str
from django.conf import settings
from django.core.exceptions import ValidationError
from django.urls import reverse

from accounts.models import User


def with_next(url: str, next: str | None) -> str:
    return f"{url}?{urlencode({'next': next})}" if next else url


def public_link(name: str, *arguments: str, next: str | None = None) -> str:
    return with_next(settings.PUBLIC_URL + reverse(name, args=arguments), next)


def password_link(user: User) -> str:
    """Lets a person choose a password. It stops working once they have."""
    if settings.REQUIRE_SSO:
        raise ValidationError("This gateway requires single sign-on, so a password would not work.")
    if not user.is_active:
        raise ValidationError(f"{user} is deactivated.")
    token = default_token_generator.make_token(user)
    return public_link("account_reset_password_from_key", user_pk_to_url_str(user), token)

from typing import Any

from django.utils import timezone

from accounts.models import ApiKey, User
from accounts.tokens import digest, new_token


def create_key(user: User, name: str, **limits: Any) -> tuple[ApiKey, str]:
    """Returns the row and the key itself, which cannot be read again."""
    token = new_token("tbk_")
    key = ApiKey(user=user, name=name, prefix=token[:10], digest=digest(token), **limits)
    key.full_clean()
    key.save()
    return key, token


def revoke_key(key: ApiKey) -> None:
    ApiKey.objects.filter(pk=key.pk, revoked_at=None).update(revoked_at=timezone.now())

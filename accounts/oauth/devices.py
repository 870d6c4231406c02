"""Signed-in devices."""

from datetime import UTC, datetime
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone

from accounts.keys import keys_of
from accounts.models import User
from accounts.oauth.models import Device


def oldest_sign_in() -> datetime:
    if settings.DEVICE_MAX_AGE is None:
        return datetime(2000, 1, 1, tzinfo=UTC)
    return timezone.now() - settings.DEVICE_MAX_AGE


def signed_in() -> QuerySet[Device]:
    devices = Device.objects.filter(revoked_at=None, created_at__gt=oldest_sign_in())
    return devices.filter(user__is_active=True, client__is_active=True)


def sign_out(**which: Any) -> None:
    Device.objects.filter(revoked_at=None, **which).update(revoked_at=timezone.now())


def sign_out_everywhere(request: HttpRequest, user: User, **_: Any) -> None:
    if user.devices.filter(revoked_at=None).exists():
        sign_out(user=user)
        messages.info(request, "Your devices are signed out. Sign in again on each of them.")
    if keys_of(user).exists():  # Revoking these unasked would break the person's scripts.
        messages.warning(
            request, "Your API keys still work. Revoke any that you do not know on the API keys page."
        )

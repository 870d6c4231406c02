"""Signed-in devices."""

from datetime import UTC, datetime
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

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


def sign_out_everywhere(user: User, **_: Any) -> None:
    sign_out(user=user)

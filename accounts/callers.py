"""Who is behind a key or an access token. Read on every call, so that a revocation acts at once."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db import connection
from django.utils import timezone

from accounts.keys import KEY_PREFIX
from accounts.models import ApiKey
from accounts.oauth.devices import oldest_sign_in
from accounts.oauth.models import Device
from accounts.tokens import digest

LAST_USE_PRECISION = timedelta(minutes=1)

# Plain SQL, because building these with the ORM would cost more than the rest of a model call.
ACTIVE_PERSON = """
    JOIN accounts_user u ON u.id = c.user_id AND u.is_active
    LEFT JOIN accounts_membership m ON m.user_id = u.id
"""
LIVE_KEYS = f"""
    SELECT c.digest, c.last_used_at > %s, CAST(c.only_models AS text),
           u.id, m.team_id, m.cap, c.id, c.cap, c.requests_per_minute, c.concurrent_calls
    FROM accounts_apikey c {ACTIVE_PERSON}
    WHERE c.revoked_at IS NULL AND (c.expires_at IS NULL OR c.expires_at > %s) AND c.digest IN
"""
LIVE_ACCESS_TOKENS = f"""
    SELECT t.digest, c.last_used_at > %s, c.id, u.id, m.team_id, m.cap
    FROM oauth_token t JOIN oauth_device c ON c.id = t.device_id {ACTIVE_PERSON}
    JOIN oauth_client client ON client.id = c.client_id AND client.is_active
    WHERE NOT t.is_refresh AND c.revoked_at IS NULL AND t.expires_at > %s AND c.created_at > %s
      AND t.digest IN
"""


@dataclass(frozen=True, slots=True)
class Caller:
    user_id: int
    team_id: int | None = None
    member_cap: int | None = None
    key_id: int | None = None
    key_cap: int | None = None
    key_requests_per_minute: int | None = None
    key_concurrent_calls: int | None = None
    only_models: Sequence[str] = ()


def presented_token(headers: Mapping[str, str]) -> str:
    """The key in any of the headers that the providers' SDKs use."""
    scheme, _, token = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer" and token.strip():
        return token.strip()
    return headers.get("x-api-key") or headers.get("x-goog-api-key") or headers.get("api-key", "")


def identify(tokens: Sequence[str]) -> list[Caller | None]:
    """The caller behind each token, or None if it is unknown, expired or revoked."""
    digests = {token: digest(token) for token in set(tokens)}
    keys = [found for token, found in digests.items() if token.startswith(KEY_PREFIX)]
    others = [found for token, found in digests.items() if not token.startswith(KEY_PREFIX)]
    now = timezone.now()
    callers = dict([*_key_callers(keys, now), *_device_callers(others, now)])
    return [callers.get(digests[token]) for token in tokens]


def _key_callers(digests: list[str], now: datetime) -> Iterator[tuple[str, Caller]]:
    for found, used_lately, only_models, *columns in _rows(LIVE_KEYS, digests, now - LAST_USE_PRECISION, now):
        if not used_lately:
            ApiKey.objects.filter(digest=found).update(last_used_at=now)
        yield found, Caller(*[*columns, json.loads(only_models)])


def _device_callers(digests: list[str], now: datetime) -> Iterator[tuple[str, Caller]]:
    rows = _rows(LIVE_ACCESS_TOKENS, digests, now - LAST_USE_PRECISION, now, oldest_sign_in())
    for found, used_lately, device, *columns in rows:
        if not used_lately:
            Device.objects.filter(pk=device).update(last_used_at=now)
        yield found, Caller(*columns)


def _rows(sql: str, digests: list[str], *times: datetime) -> list[tuple[Any, ...]]:
    if not digests:
        return []
    with connection.cursor() as cursor:
        stamps = map(connection.ops.adapt_datetimefield_value, times)
        cursor.execute(f"{sql} ({', '.join(['%s'] * len(digests))})", [*stamps, *digests])
        return list(cursor.fetchall())

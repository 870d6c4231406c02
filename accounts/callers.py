"""Who is behind a key. Read from the database on every call, so that a revocation acts at once."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.db import connection
from django.utils import timezone

from accounts.models import ApiKey
from accounts.tokens import digest

LAST_USE_PRECISION = timedelta(minutes=1)

# Plain SQL, because building this query with the ORM would cost more than the rest of a model call.
LIVE_KEYS = """
    SELECT k.digest, k.last_used_at > %s, CAST(k.only_models AS text),
           k.user_id, m.team_id, m.cap, k.id, k.cap, k.requests_per_minute, k.concurrent_calls
    FROM accounts_apikey k
    JOIN accounts_user u ON u.id = k.user_id
    LEFT JOIN accounts_membership m ON m.user_id = u.id
    WHERE u.is_active AND k.revoked_at IS NULL AND (k.expires_at IS NULL OR k.expires_at > %s)
      AND k.digest IN ({})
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
    only_models: tuple[str, ...] = ()


def presented_token(headers: Mapping[str, str]) -> str:
    """The key in any of the headers that the providers' SDKs use."""
    scheme, _, token = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer" and token.strip():
        return token.strip()
    return headers.get("x-api-key") or headers.get("x-goog-api-key") or headers.get("api-key", "")


def identify(tokens: Sequence[str]) -> list[Caller | None]:
    """The caller behind each token, or None if it is unknown, expired or revoked."""
    digests = {token: digest(token) for token in set(tokens)}
    now, stamp = timezone.now(), connection.ops.adapt_datetimefield_value
    with connection.cursor() as cursor:
        cursor.execute(
            LIVE_KEYS.format(", ".join(["%s"] * len(digests))),
            [stamp(now - LAST_USE_PRECISION), stamp(now), *digests.values()],
        )
        rows = cursor.fetchall()
    callers = {}
    for found, used_lately, only_models, *columns in rows:
        callers[found] = Caller(*columns, only_models=tuple(json.loads(only_models)))  # type: ignore[misc]
        if not used_lately:
            ApiKey.objects.filter(digest=found).update(last_used_at=now)
    return [callers.get(digests[token]) for token in tokens]

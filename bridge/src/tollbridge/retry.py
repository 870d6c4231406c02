"""When to try a failed request again."""

import random

from tollbridge.errors import RequestError

ATTEMPTS = 4
FIRST_DELAY = 0.5
LONGEST_WAIT = 60


def retry_delay(error: RequestError, attempt: int) -> float | None:
    """Seconds to wait after failed attempt number `attempt` (from 1), or None to give up."""
    if not error.transient or attempt >= ATTEMPTS:
        return None
    if error.retry_after is not None:
        return error.retry_after if error.retry_after <= LONGEST_WAIT else None
    return FIRST_DELAY * 2.0 ** (attempt - 1) * random.uniform(0.75, 1.25)

"""How devices sign in, and what the consent page links to."""

from datetime import timedelta

from gateway.settings.site import env

ACCESS_TOKEN_SECONDS = env.int("TOLLBRIDGE_ACCESS_TOKEN_SECONDS", 3600)
DEVICE_POLL_SECONDS = env.int("TOLLBRIDGE_DEVICE_POLL_SECONDS", 5)

_days = env.float("TOLLBRIDGE_DEVICE_MAX_AGE_DAYS", 0)
DEVICE_MAX_AGE = timedelta(days=_days) if _days > 0 else None
# Otherwise a browser's older session could approve a device again without a new sign-in.
SESSION_COOKIE_AGE = int(min(DEVICE_MAX_AGE or timedelta.max, timedelta(days=14)).total_seconds())

OPERATOR_LINKS = {
    name.title(): url
    for name in ("PRIVACY", "TERMS", "SUPPORT")
    if (url := env.str(f"TOLLBRIDGE_{name}_URL", ""))
}

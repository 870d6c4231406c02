"""The database, the relay's limits and the logs."""

from typing import Any

from django.core.exceptions import ImproperlyConfigured

from gateway.settings.site import DATA_DIR, env

RELAY_MAX_BODY_BYTES = env.int("TOLLBRIDGE_MAX_BODY_MB", 50) * 1_000_000
RELAY_CONNECT_SECONDS = env.float("TOLLBRIDGE_CONNECT_SECONDS", 10)
RELAY_FIRST_BYTE_SECONDS = env.float("TOLLBRIDGE_FIRST_BYTE_SECONDS", 900)
RELAY_IDLE_SECONDS = env.float("TOLLBRIDGE_IDLE_SECONDS", 600)
HOLD_LEASE_SECONDS = env.float("TOLLBRIDGE_LEASE_SECONDS", 60)

_database = {"ENGINE": "django.db.backends.sqlite3", "NAME": str(DATA_DIR / "gateway.sqlite3")}
DATABASES: dict[str, dict[str, Any]] = {"default": env.db_url() if env.str("DATABASE_URL", "") else _database}
if DATABASES["default"].get("ENGINE") == "django.db.backends.sqlite3":
    DATABASES["default"]["OPTIONS"] = {
        # SQLite has no row locks, so a transaction takes the write lock when it begins.
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL",
    }
elif DATABASES["default"].get("ENGINE") == "django.db.backends.postgresql":
    DATABASES["default"]["CONN_HEALTH_CHECKS"] = True
    DATABASES["default"]["OPTIONS"] = {
        "connect_timeout": 5,
        "pool": {"min_size": 1, "max_size": 8, "timeout": 3, "reconnect_timeout": 2},
    } | DATABASES["default"].get("OPTIONS", {})
else:
    raise ImproperlyConfigured("DATABASE_URL must start with postgres:// or sqlite://.")

# With no mail server, pages offer links to copy instead.
MAIL_CONFIGURED = bool(env.str("EMAIL_URL", ""))
if MAIL_CONFIGURED:
    globals().update(env.email_url())

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django.request": {"level": "ERROR"},  # Its warnings print paths, and some paths are secrets.
        "pypdf": {"level": "CRITICAL"},  # Its warnings quote the document.
    },
}

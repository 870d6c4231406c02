"""Settings come from the environment, and none is required. docs/gateway.md lists them."""

import sys
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
import platformdirs
from django.core.exceptions import ImproperlyConfigured

from gateway.secret_key import stored_secret_key

env = environ.Env()

DATA_DIR = Path(env.str("TOLLBRIDGE_DATA_DIR", "") or platformdirs.user_data_dir("tollbridge-gateway"))
DATA_DIR = DATA_DIR.expanduser().resolve()
DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)

PUBLIC_URL = (env.str("TOLLBRIDGE_PUBLIC_URL", "") or "http://127.0.0.1:8000").rstrip("/")
_public = urlsplit(PUBLIC_URL)
if _public.scheme not in ("http", "https") or not _public.hostname or _public.path:
    raise ImproperlyConfigured(
        f"TOLLBRIDGE_PUBLIC_URL must look like https://gateway.example.com, not {PUBLIC_URL!r}."
    )

DEBUG = False
SECRET_KEY = env.str("TOLLBRIDGE_SECRET_KEY", "") or stored_secret_key(DATA_DIR)
SECRET_KEY_FALLBACKS = env.list("TOLLBRIDGE_OLD_SECRET_KEYS", default=[])
ALLOWED_HOSTS = [_public.hostname, "127.0.0.1", "localhost", "[::1]"]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _public.scheme == "https"

RELAY_MAX_BODY_BYTES = env.int("TOLLBRIDGE_MAX_BODY_MB", 50) * 1_000_000
RELAY_CONNECT_SECONDS = env.float("TOLLBRIDGE_CONNECT_SECONDS", 10)
RELAY_FIRST_BYTE_SECONDS = env.float("TOLLBRIDGE_FIRST_BYTE_SECONDS", 900)
RELAY_IDLE_SECONDS = env.float("TOLLBRIDGE_IDLE_SECONDS", 600)
HOLD_LEASE_SECONDS = env.float("TOLLBRIDGE_LEASE_SECONDS", 60)

INSTALLED_APPS = [
    "gateway",
    "gateway.catalog",
    "gateway.runs",
    "gateway.dashboard",
    "billing",
    "accounts",
    "unfold",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "rest_framework",
    "drf_spectacular",
]
if "runserver" in sys.argv:  # Installing Daphne imports Twisted, which no other command needs.
    INSTALLED_APPS.insert(0, "daphne")

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]
ROOT_URLCONF = "gateway.urls"
ASGI_APPLICATION = "gateway.asgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True  # Serves from the installed packages, so there is nothing to collect.
TIME_ZONE = "UTC"
USE_I18N = False
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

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

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
]
LOGIN_REDIRECT_URL = "/"
ACCOUNT_ADAPTER = "accounts.adapter.AccountAdapter"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*", "password2*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_EMAIL_VERIFICATION = "mandatory"

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "gateway.api.authentication.KeyAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_PAGINATION_CLASS": "gateway.api.paging.NewestFirst",
    "DEFAULT_SCHEMA_CLASS": "gateway.api.schema.SchemaWithErrors",
    "EXCEPTION_HANDLER": "gateway.api.errors.explain",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Tollbridge",
    "DESCRIPTION": "Usage, calls and runs. Amounts are credits, written as decimal strings.",
    "VERSION": "1",
    "COMPONENT_SPLIT_REQUEST": True,
}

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

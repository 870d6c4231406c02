"""Where the gateway lives, and its secret."""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
import platformdirs
from django.core.exceptions import ImproperlyConfigured

from gateway.settings.secret_key import stored_secret_key


class Environment(environ.Env):  # type: ignore[misc]
    def get_value(self, var: str, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().get_value(var, *args, **kwargs)
        except ValueError as error:
            raise ImproperlyConfigured(f"{var} is not valid: {error}.") from None


# Compose files pass a variable that was left out as an empty one.
env = Environment()
env.escape_proxy = True  # With the next line: a value that starts with $ is not another variable's name.
env.ENVIRON = {name: re.sub(r"^\$", r"\\$", value) for name, value in os.environ.items() if value}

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
if len(SECRET_KEY) < 32:
    raise ImproperlyConfigured(
        "TOLLBRIDGE_SECRET_KEY needs 32 characters or more. Try `openssl rand -hex 32`."
    )
SECRET_KEY_FALLBACKS = env.list("TOLLBRIDGE_OLD_SECRET_KEYS", default=[])
ALLOWED_HOSTS = [_public.hostname, "127.0.0.1", "localhost", "[::1]"]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _public.scheme == "https"

"""Reads the sign-in providers from the environment, in the shape that allauth takes."""

from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from gateway.settings.site import env


def _text(name: str) -> str:
    return str(env.str(f"TOLLBRIDGE_{name}", "")).strip()


def _client(provider: str, *also: str) -> dict[str, Any] | None:
    names = [f"{provider}_{part}" for part in ("CLIENT_ID", "CLIENT_SECRET", *also)]
    missing = [f"TOLLBRIDGE_{name}" for name in names if not _text(name)]
    if len(missing) == len(names):
        return None
    if missing:
        raise ImproperlyConfigured(f"A sign-in provider is half set up: set {' and '.join(missing)} too.")
    return {"client_id": _text(names[0]), "secret": _text(names[1])}


def _server(name: str) -> str:
    url = _text(name).removesuffix("/.well-known/openid-configuration").rstrip("/")
    parts = urlsplit(url)
    # Only TLS shows that an answer about who someone is came from the provider.
    is_local = parts.scheme == "http" and parts.hostname in ("127.0.0.1", "localhost", "::1")
    if not (parts.scheme == "https" and parts.hostname) and not is_local:
        raise ImproperlyConfigured(f"TOLLBRIDGE_{name} must start with https://, not {url!r}.")
    return url


def configured_providers() -> dict[str, dict[str, Any]]:
    providers: dict[str, dict[str, Any]] = {}
    if app := _client("GOOGLE"):
        providers["google"] = {"APP": app, "AUTH_PARAMS": {"prompt": "select_account"}}
    if app := _client("GITHUB"):
        providers["github"] = {"APP": app}
        if _text("GITHUB_URL"):
            providers["github"]["GITHUB_URL"] = _server("GITHUB_URL")
            app["settings"] = {"server_url": _server("GITHUB_URL")}
    if app := _client("OIDC", "URL"):
        app |= {"provider_id": "sso", "name": _text("OIDC_NAME") or "single sign-on"}
        providers["openid_connect"] = {"APP": app | {"settings": {"server_url": _server("OIDC_URL")}}}
    return {name: provider | {"OAUTH_PKCE_ENABLED": True} for name, provider in providers.items()}

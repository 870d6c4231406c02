"""Which gateway is meant, and with which credentials. The environment wins over what `login` stored."""

import os

from tollbridge.account.gateway import Gateway
from tollbridge.account.sign_in import SignIn, signed_in_origins
from tollbridge.home import Home
from tollbridge.network import check_url, fixed_token, is_loopback, origin_of

DEFAULT_URL = "http://127.0.0.1:8000"
URL_VARIABLE = "TOLLBRIDGE_URL"
KEY_VARIABLE = "TOLLBRIDGE_API_KEY"


def from_environment(variable: str) -> str:
    return os.environ.get(variable, "").strip()


def gateway_url(home: Home) -> str:
    if url := from_environment(URL_VARIABLE):
        return check_url(url, URL_VARIABLE, carries_key=True)
    return check_url(home.gateway() or DEFAULT_URL, str(home.gateway_path), carries_key=True)


def gateway_origin(home: Home, typed: str | None) -> str:
    """`typed` may be a bare host, or the address of any of the gateway's pages."""
    if typed is None:
        return origin_of(gateway_url(home))
    url = typed.strip()
    if "://" not in url:
        url = f"http://{url}" if is_loopback(f"http://{url}") else f"https://{url}"
    return origin_of(check_url(url, "The gateway's address", carries_key=True))


def has_gateway_credentials(home: Home) -> bool:
    return bool(from_environment(KEY_VARIABLE) or signed_in_origins(home))


def choose_gateway(home: Home) -> Gateway:
    url = gateway_url(home)
    if key := from_environment(KEY_VARIABLE):
        return Gateway(url, fixed_token(key, KEY_VARIABLE))
    return Gateway(url, SignIn(home, origin_of(url)).token)

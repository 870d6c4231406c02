"""Authlib's server, with its defaults tightened."""

import copy
import logging
from datetime import timedelta
from typing import Any

from authlib.integrations.django_oauth2 import AuthorizationServer
from authlib.oauth2.rfc7009 import RevocationEndpoint
from authlib.oauth2.rfc8628 import DeviceAuthorizationEndpoint, SlowDownError
from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from accounts.oauth import grants
from accounts.oauth.devices import sign_out
from accounts.oauth.grants import Request
from accounts.oauth.models import ACCESS_PREFIX, REFRESH_PREFIX, Client, DeviceCode, Token
from accounts.oauth.user_codes import user_code_digest
from accounts.tokens import digest, new_token

MOST_WAITING_PER_ADDRESS = 200  # Anyone may ask for a device code, so the table needs a bound.

logging.getLogger("authlib").setLevel(logging.INFO)  # Its debug lines hold whole tokens.


def origin(request: HttpRequest) -> str:
    """The gateway as this caller reached it, which through a tunnel is not its public address."""
    public = settings.PUBLIC_URL.partition("://")[2] == request.get_host()
    return str(settings.PUBLIC_URL) if public else f"{request.scheme}://{request.get_host()}"


class Server(AuthorizationServer[Client, User]):
    def query_client(self, client_id: str) -> Client | None:
        if not client_id.isprintable():
            return None
        return Client.objects.filter(client_id=client_id, is_active=True).first()


def new_tokens(**_: Any) -> dict[str, Any]:
    return {
        "token_type": "Bearer",
        "access_token": new_token(ACCESS_PREFIX),
        "refresh_token": new_token(REFRESH_PREFIX),
        "expires_in": settings.ACCESS_TOKEN_SECONDS,
    }


class DeviceEndpoint(DeviceAuthorizationEndpoint[Client, User]):
    CLIENT_AUTH_METHODS = ["none"]
    EXPIRES_IN = 900
    INTERVAL = settings.DEVICE_POLL_SECONDS
    request: Request

    def __call__(self, request: Request) -> Any:
        own = copy.copy(self)  # Authlib shares one endpoint, and does not pass the request on.
        own.request = request
        return own.create_endpoint_response(request)

    def get_verification_uri(self) -> str:
        return origin(self.request.framework_request) + reverse("device")

    def save_device_credential(self, client_id: str, scope: str | None, data: dict[str, Any]) -> None:
        now, address = timezone.now(), grants.address(self.request)
        waiting = DeviceCode.objects.filter(address=address, user=None, expires_at__gt=now)
        if waiting.count() >= MOST_WAITING_PER_ADDRESS:
            raise SlowDownError("Too many sign-ins are waiting from this address.", status_code=429)
        DeviceCode.objects.create(
            digest=digest(data["device_code"]),
            user_code_digest=user_code_digest(data["user_code"]),
            client=self.request.client,
            device_name=grants.device_name(self.request),
            address=address,
            expires_at=now + timedelta(seconds=self.EXPIRES_IN),
        )


class Revocation(RevocationEndpoint[Client, User, Token]):
    CLIENT_AUTH_METHODS = ["none"]

    def query_token(self, token_string: str, token_type_hint: str) -> Token | None:
        return Token.objects.filter(digest=digest(token_string)).first()

    def revoke_token(self, token: Token, request: Request) -> None:
        sign_out(pk=token.device_id)


server = Server(Client, Token)
server.register_token_generator("default", new_tokens)
server.register_grant(grants.BrowserGrant, [grants.S256Only()])
server.register_grant(grants.DeviceGrant)
server.register_grant(grants.RefreshGrant)
server.register_endpoint(DeviceEndpoint)
server.register_endpoint(Revocation)

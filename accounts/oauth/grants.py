"""The three ways to get tokens.

The token endpoint runs in one transaction, and each grant locks the row that it is about to use
up. So of two requests that race, the second finds it used.
"""

from datetime import timedelta
from typing import Any

from authlib.oauth2.rfc6749 import AccessDeniedError, OAuth2Request, grants
from authlib.oauth2.rfc7636 import CodeChallenge
from authlib.oauth2.rfc8628 import (
    AuthorizationPendingError,
    DeviceCodeGrant,
    ExpiredTokenError,
    SlowDownError,
)
from django.conf import settings
from django.utils import timezone

from accounts.models import User
from accounts.oauth.devices import sign_out, signed_in
from accounts.oauth.models import AuthorizationCode, Client, Code, Device, DeviceCode, Token
from accounts.tokens import digest

Request = OAuth2Request[Client, User]
CODE_LIFETIME = timedelta(minutes=5)


def device_name(request: Request) -> str:
    return "".join(filter(str.isprintable, request.payload.data.get("device_name", "")[:100]))


def address(request: Request) -> str:
    return str(request.framework_request.META.get("REMOTE_ADDR", ""))[:45]


def store_tokens(token: dict[str, Any], device: Device) -> None:
    expiry = timezone.now() + timedelta(seconds=token["expires_in"])
    Token.objects.create(
        digest=digest(token["access_token"]), device=device, is_refresh=False, expires_at=expiry
    )
    Token.objects.create(digest=digest(token["refresh_token"]), device=device, is_refresh=True)


def sign_in(code: Code, request: Request, token: dict[str, Any]) -> None:
    code.device = Device.objects.create(
        user=request.user, client=code.client, name=code.device_name, address=address(request)
    )
    code.save(update_fields=["device"])
    store_tokens(token, code.device)


class S256Only(CodeChallenge):
    SUPPORTED_CODE_CHALLENGE_METHOD = ["S256"]


class BrowserGrant(grants.AuthorizationCodeGrant[Client, User, AuthorizationCode]):
    TOKEN_ENDPOINT_AUTH_METHODS = ["none"]

    def save_authorization_code(self, code: str, request: Request) -> None:
        AuthorizationCode.objects.create(
            digest=digest(code),
            client=request.client,
            user=request.user,
            redirect_uri=request.payload.redirect_uri or "",
            code_challenge=request.payload.data["code_challenge"],
            device_name=device_name(request),
            expires_at=timezone.now() + CODE_LIFETIME,
        )

    def query_authorization_code(self, code: str, client: Client) -> AuthorizationCode | None:
        found = (
            AuthorizationCode.objects.select_for_update().filter(digest=digest(code), client=client).first()
        )
        if found and found.device_id:
            sign_out(pk=found.device_id)  # A code that comes twice has leaked.
        return found if found and not found.device_id and not found.is_expired() else None

    def authenticate_user(self, authorization_code: AuthorizationCode) -> User | None:
        return authorization_code.user if authorization_code.user.is_active else None

    def save_token(self, token: dict[str, Any]) -> None:
        sign_in(self.request.authorization_code, self.request, token)

    def delete_authorization_code(self, authorization_code: AuthorizationCode) -> None:
        """It stays, marked as used, so that a replay is recognised."""


class DeviceGrant(DeviceCodeGrant[Client, User, DeviceCode]):
    TOKEN_ENDPOINT_AUTH_METHODS = ["none"]

    def query_device_credential(self, device_code: str) -> DeviceCode | None:
        return DeviceCode.objects.select_for_update().filter(digest=digest(device_code), device=None).first()

    def validate_device_credential(self, credential: DeviceCode) -> User:
        if credential.is_expired():
            raise ExpiredTokenError
        if credential.user:
            if not (credential.approved and credential.user.is_active):
                raise AccessDeniedError
            return credential.user
        last, now = credential.polled_at, timezone.now()
        credential.polled_at = now
        credential.save(update_fields=["polled_at"])
        # A fifth is forgiven, since the network can bring two punctual polls closer together.
        hasty = last and (now - last).total_seconds() < settings.DEVICE_POLL_SECONDS * 0.8
        raise SlowDownError if hasty else AuthorizationPendingError

    def save_token(self, token: dict[str, Any]) -> None:
        sign_in(self.request.credential, self.request, token)


class RefreshGrant(grants.RefreshTokenGrant[Client, User, Token]):
    TOKEN_ENDPOINT_AUTH_METHODS = ["none"]
    INCLUDE_NEW_REFRESH_TOKEN = True

    def authenticate_refresh_token(self, refresh_token: str) -> Token | None:
        found = (
            Token.objects.select_for_update().filter(digest=digest(refresh_token), is_refresh=True).first()
        )
        if found and found.expires_at:
            sign_out(pk=found.device_id)  # Two parties hold this family, and we cannot tell which is right.
        return found if found and signed_in().filter(pk=found.device_id).exists() else None

    def authenticate_user(self, refresh_token: Token) -> User:
        return refresh_token.device.user

    def save_token(self, token: dict[str, Any]) -> None:
        store_tokens(token, self.request.refresh_token.device)

    def revoke_old_credential(self, refresh_token: Token) -> None:
        refresh_token.expires_at = timezone.now()
        refresh_token.save(update_fields=["expires_at"])

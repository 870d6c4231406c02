"""Talking to a gateway's OAuth server as its public client."""

import platform
import time
from dataclasses import dataclass
from typing import Annotated

import httpx2
import msgspec

from tollbridge.errors import RequestError
from tollbridge.network import decode_reply, origin_of, refusal, send_to_gateway

CLIENT_ID = "tollbridge"
RENEW_EARLY_SECONDS = 300
# Giving up on a refresh that the gateway goes on to complete would lose the sign-in, so be patient.
TIMEOUT_SECONDS = 45

Token = Annotated[str, msgspec.Meta(pattern=r"\A[!-~]+\Z")]


class Tokens(msgspec.Struct, frozen=True, tag="oauth"):
    access: str
    refresh: str
    renew_at: float
    expires_at: float


class OAuthError(RequestError):
    """The server's considered refusal. `reason` is OAuth's code for it."""

    def __init__(self, reason: str, description: str = "") -> None:
        if reason == "access_denied":
            message = "The sign-in was denied in the browser. Run `tollbridge login` to try again."
        else:
            message = f"The gateway refused the sign-in ({reason}). {description}".strip()
        super().__init__("sign_in_refused", message)
        self.reason = reason


class _Metadata(msgspec.Struct, frozen=True):
    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    device_authorization_endpoint: str
    revocation_endpoint: str


class _TokenReply(msgspec.Struct):
    access_token: Token
    refresh_token: Token
    expires_in: float


class _ErrorReply(msgspec.Struct):
    error: str
    error_description: str = ""


class DeviceCode(msgspec.Struct):
    device_code: str
    user_code: str
    verification_uri: str
    expires_in: float
    verification_uri_complete: str | None = None
    interval: float = 5


def device_name() -> str:
    """What the person will know this machine by in their list of devices."""
    return platform.node()


@dataclass(frozen=True)
class OAuthServer:
    metadata: _Metadata

    @classmethod
    async def discover(cls, origin: str) -> "OAuthServer":
        response = await send_to_gateway("GET", f"{origin}/.well-known/oauth-authorization-server")
        if response.status_code == 404:
            raise RequestError("bad_reply", f"{origin} offers no sign-in. Is it a Tollbridge gateway?")
        if not response.is_success:
            raise refusal(response)
        metadata = decode_reply(response, _Metadata)
        for url in msgspec.structs.astuple(metadata):
            if origin_of(url) != origin:
                message = f"{origin} sends its sign-in to {url}. Credentials never go to another origin."
                raise RequestError("bad_reply", message)
        return cls(metadata)

    async def request_device_code(self) -> DeviceCode:
        endpoint = self.metadata.device_authorization_endpoint
        return decode_reply(await self._post(endpoint, device_name=device_name()), DeviceCode)

    async def request_tokens(self, grant_type: str, **fields: str) -> Tokens:
        asked_at = time.time()
        response = await self._post(self.metadata.token_endpoint, grant_type=grant_type, **fields)
        reply = decode_reply(response, _TokenReply)
        expires_at = asked_at + reply.expires_in
        renew_at = expires_at - min(RENEW_EARLY_SECONDS, reply.expires_in / 2)
        return Tokens(reply.access_token, reply.refresh_token, renew_at, expires_at)

    async def revoke(self, tokens: Tokens) -> None:
        endpoint = self.metadata.revocation_endpoint
        await self._post(endpoint, token=tokens.refresh, token_type_hint="refresh_token")

    async def _post(self, url: str, **fields: str) -> httpx2.Response:
        form = {"client_id": CLIENT_ID, **fields}
        response = await send_to_gateway("POST", url, data=form, patience=TIMEOUT_SECONDS)
        if response.is_success:
            return response
        try:
            reply = msgspec.json.decode(response.content, type=_ErrorReply)
        except msgspec.DecodeError:
            raise refusal(response) from None
        if response.status_code not in (400, 401, 403) and reply.error != "slow_down":
            raise refusal(response)
        raise OAuthError(reply.error, reply.error_description)

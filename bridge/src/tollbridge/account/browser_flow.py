"""Signing in through a browser on this machine: authorization code, PKCE and a loopback redirect."""

import asyncio
import base64
import hashlib
import secrets
from collections.abc import Callable, Coroutine
from typing import Any

import httpx2

from tollbridge.account.callback import listen_for_redirect
from tollbridge.account.oauth import CLIENT_ID, OAuthError, OAuthServer, Tokens, device_name
from tollbridge.errors import BridgeError

WAIT_MINUTES = 15


class BrowserError(BridgeError):
    """No browser could be opened. A device code may still work."""


async def sign_in_with_browser(
    server: OAuthServer, open_url: Callable[[str], Coroutine[None, None, bool]]
) -> Tokens:
    """`open_url` says whether it worked. It may return at once, or only when the browser closes."""
    state, verifier = secrets.token_urlsafe(32), secrets.token_urlsafe(64)
    challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode().rstrip("=")
    async with listen_for_redirect(state) as callback:
        url = httpx2.URL(server.metadata.authorization_endpoint).copy_merge_params(
            {
                "response_type": "code",
                "client_id": CLIENT_ID,
                "redirect_uri": callback.uri,
                "state": state,
                "code_challenge": challenge,
                "code_challenge_method": "S256",
                "device_name": device_name(),
            }
        )
        answer = await _wait(callback.answer, asyncio.create_task(open_url(str(url))))
        try:
            if "error" in answer:
                raise OAuthError(answer["error"], answer.get("error_description", ""))
            tokens = await server.request_tokens(
                "authorization_code", code=answer["code"], redirect_uri=callback.uri, code_verifier=verifier
            )
        except BridgeError as error:
            callback.conclude("Not signed in", str(error).replace("`", ""))
            raise
        callback.conclude("Signed in to Tollbridge", "You can close this tab and go back to your work.")
        return tokens


async def _wait(answer: asyncio.Future[dict[str, str]], opening: asyncio.Task[bool]) -> dict[str, str]:
    try:
        async with asyncio.timeout(WAIT_MINUTES * 60):
            either: list[asyncio.Future[Any]] = [answer, opening]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if not answer.done() and not opening.result():
                raise BrowserError("The browser could not be opened.")
            return await answer
    except TimeoutError:
        message = f"The browser did not answer in {WAIT_MINUTES} minutes. Try `tollbridge login --device`."
        raise BridgeError(message) from None
    finally:
        opening.cancel()

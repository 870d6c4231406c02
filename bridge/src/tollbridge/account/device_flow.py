"""Signing in with a code that the person enters on any other device (RFC 8628)."""

from asyncio import sleep
from collections.abc import Callable
from time import time

from tollbridge.account.oauth import DeviceCode, OAuthError, OAuthServer, Tokens
from tollbridge.errors import BridgeError, RequestError

GRANT = "urn:ietf:params:oauth:grant-type:device_code"
SHORTEST_INTERVAL = 0.1
SLOW_DOWN_SECONDS = 5


async def sign_in_with_code(server: OAuthServer, show: Callable[[DeviceCode], None]) -> Tokens:
    code = await server.request_device_code()
    show(code)
    deadline, interval = time() + code.expires_in, max(code.interval, SHORTEST_INTERVAL)
    outage = None
    while (left := deadline - time()) > 0:
        await sleep(min(interval, left))
        outage = None
        try:
            return await server.request_tokens(GRANT, device_code=code.device_code)
        except OAuthError as error:
            if error.reason == "expired_token":
                break
            if error.reason == "slow_down":
                interval += SLOW_DOWN_SECONDS
            elif error.reason != "authorization_pending":
                raise
        except RequestError as error:
            # A restart of the gateway or a dropped connection should not waste the code.
            if not error.transient:
                raise
            outage, interval = error, max(interval + SLOW_DOWN_SECONDS, error.retry_after or 0)
    raise outage or BridgeError("The code expired before it was approved. Run `tollbridge login` again.")

"""Many calls at once."""

import asyncio
from dataclasses import dataclass

import aiohttp

from tests.support.gateway import request_for


@dataclass
class Result:
    status: int | None = None  # None if the connection failed first.
    call: str | None = None
    error: str | None = None
    body: bytes = b""

    @property
    def complete(self):
        return self.body.endswith(b"data: [DONE]\n\n")


async def stream(session, url, key, read_pause=0, **fields):
    path, body = request_for("chat", stream=True, **fields)
    result = Result()
    try:
        async with session.post(url + path, json=body, headers={"x-api-key": key}) as reply:
            result.status = reply.status
            result.call, result.error = (
                reply.headers.get(f"tollbridge-{name}") for name in ("call", "error")
            )
            async for chunk in reply.content.iter_chunked(2**16):
                result.body = result.body[-1000:] + chunk
                await asyncio.sleep(read_pause)
    except aiohttp.ClientError:
        pass
    return result


def new_session():
    return aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))


def at_once(count, urls, keys, **fields):
    """Spreads simultaneous streamed calls over the gateways and the keys."""

    async def run():
        async with new_session() as session:
            calls = (
                stream(session, urls[n % len(urls)], keys[n // 2 % len(keys)], **fields) for n in range(count)
            )
            return await asyncio.gather(*calls)

    return asyncio.run(run())

"""The caller's side of a call, over ASGI."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterator, Mapping
from typing import Any
from uuid import UUID

import msgspec
from django.conf import settings

from billing.tickets import Origin
from gateway.operations.logs import RequestLog
from gateway.relay.errors import Refusal

Message = Mapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]


class ClientLeft(Exception):
    pass


class Client:
    def __init__(self, scope: Message, receive: Receive, send: Send) -> None:
        self.method: str = scope["method"]
        self.path: str = scope["path"]
        self.query: str = scope["query_string"].decode("latin-1")
        self.headers: dict[str, str] = {}
        for raw_name, raw_value in scope["headers"]:
            name, value = raw_name.decode("latin-1"), raw_value.decode("latin-1")
            self.headers[name] = f"{self.headers[name]},{value}" if name in self.headers else value
        self.log = RequestLog(self.headers.get("x-request-id"))
        self.facts: dict[str, object] = {"method": self.method, "address": (scope.get("client") or [None])[0]}
        self.reply_headers = {"x-request-id": self.log.id}
        self.started = False
        self._receive, self._send = receive, send

    def origin(self) -> Origin:
        get = self.headers.get
        # Other clients are known by the first word of their user agent, and the platform their SDK names.
        version = get("tollbridge-version") or get("user-agent", "").partition(" (")[0]
        platform = get("tollbridge-platform") or get("x-stainless-os", "")
        ids = (self._id(f"tollbridge-{name}") for name in ("chat", "run", "install"))
        chat, run, installation = ids
        return Origin(chat, run, installation, version[:60], platform[:60])

    def _id(self, header: str) -> UUID | None:
        try:
            return UUID(self.headers[header]) if header in self.headers else None
        except ValueError:
            raise Refusal(400, "invalid_request", f"The header {header.title()} must be a UUID.") from None

    async def body(self) -> bytes:
        limit = settings.RELAY_MAX_BODY_BYTES
        pieces, size, more = [], 0, True
        declared = int(self.headers.get("content-length") or 0)
        while more and max(size, declared) <= limit:
            message = await self._receive()
            if message["type"] == "http.disconnect":
                raise ClientLeft
            pieces.append(message.get("body", b""))
            size += len(pieces[-1])
            more = message.get("more_body", False)
        if max(size, declared) > limit:
            advice = "Send fewer or smaller attachments, or start a new chat."
            raise Refusal(413, "body_too_large", f"The request is larger than {limit // 10**6} MB. {advice}")
        return b"".join(pieces)

    @contextlib.contextmanager
    def while_connected(self) -> Iterator[None]:
        """Interrupts the block with `ClientLeft` when the caller hangs up."""
        task = asyncio.current_task()
        assert task
        left = False

        async def watch() -> None:
            nonlocal left
            while (await self._receive())["type"] != "http.disconnect":
                pass
            left = True
            task.cancel()

        watcher = asyncio.create_task(watch())
        try:
            yield
        except asyncio.CancelledError:
            if left and task.uncancel() == 0:
                raise ClientLeft from None
            raise
        finally:
            watcher.cancel()

    async def start(self, status: int, headers: Mapping[str, str]) -> None:
        self.started = True
        self.facts["status"] = status
        pairs = [(name.encode(), value.encode()) for name, value in {**self.reply_headers, **headers}.items()]
        await self._send({"type": "http.response.start", "status": status, "headers": pairs})

    def write(self, data: bytes, *, more: bool = True) -> Awaitable[None]:
        return self._send({"type": "http.response.body", "body": data, "more_body": more})

    async def reply(self, status: int, body: object, headers: Mapping[str, str] = {}) -> None:
        data = body if isinstance(body, bytes) else msgspec.json.encode(body)
        await self.start(
            status, {**headers, "content-type": "application/json", "content-length": str(len(data))}
        )
        await self.write(data, more=False)

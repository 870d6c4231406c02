"""The page on 127.0.0.1 that the gateway sends the browser back to (RFC 8252)."""

import asyncio
import contextlib
import html
import secrets
from collections.abc import AsyncIterator
from http import HTTPStatus
from urllib.parse import parse_qsl

PATH = "/callback"
LONGEST_REQUEST = 1_000_000  # browsers send the cookies of every other server on 127.0.0.1
HEADERS = (
    "Content-Type: text/html; charset=utf-8",
    "Content-Security-Policy: default-src 'none'; style-src 'unsafe-inline'",
    "Cache-Control: no-store",
    "Referrer-Policy: no-referrer",
    "Connection: close",
)
PAGE = """<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>{title}</title>
<body style="font: 1rem/1.5 system-ui, sans-serif; max-width: 30rem; margin: 20vh auto; padding: 0 1rem">
<h1 style="font-size: 1.5rem">{title}</h1>
<p>{text}</p>
"""


class Callback:
    """Any program or web page can reach the port, so only a request with the right `state` counts."""

    def __init__(self, state: str) -> None:
        self.uri = ""
        self.answer: asyncio.Future[dict[str, str]] = asyncio.get_running_loop().create_future()
        self._state = state.encode()
        self._waiting: list[asyncio.StreamWriter] = []
        self._connections: dict[asyncio.Task[None], asyncio.StreamWriter] = {}

    def conclude(self, title: str, text: str) -> None:
        """The browser is kept waiting until now, so that its page tells what really happened."""
        for writer in self._waiting:
            _respond(writer, HTTPStatus.OK, title, text)

    def accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._connections[asyncio.create_task(self._serve(reader, writer))] = writer

    def hang_up(self) -> None:
        """Browsers open spare connections and leave them idle."""
        for task, writer in self._connections.items():
            task.cancel()
            writer.close()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            method, target, _ = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").split(" ", 2)
        except (asyncio.IncompleteReadError, asyncio.LimitOverrunError, OSError, ValueError):
            writer.close()
            return
        path, _, query = target.partition("?")
        fields = dict(parse_qsl(query))
        if (method, path) != ("GET", PATH):
            _respond(writer, HTTPStatus.NOT_FOUND, "Not found", "Tollbridge is waiting here for a sign-in.")
        elif not self._is_ours(fields):
            text = (
                "This is not the answer to the sign-in that Tollbridge is waiting for. Use its newest link."
            )
            _respond(writer, HTTPStatus.BAD_REQUEST, "Not signed in", text)
        else:
            self._waiting.append(writer)
            if not self.answer.done():  # the page may have been reloaded
                self.answer.set_result(fields)

    def _is_ours(self, fields: dict[str, str]) -> bool:
        has_outcome = "code" in fields or "error" in fields
        return has_outcome and secrets.compare_digest(fields.get("state", "").encode(), self._state)


@contextlib.asynccontextmanager
async def listen_for_redirect(state: str) -> AsyncIterator[Callback]:
    callback = Callback(state)
    server = await asyncio.start_server(callback.accept, "127.0.0.1", 0, limit=LONGEST_REQUEST)
    callback.uri = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}{PATH}"
    try:
        yield callback
    finally:
        server.close()
        callback.hang_up()


def _respond(writer: asyncio.StreamWriter, status: HTTPStatus, title: str, text: str) -> None:
    body = PAGE.format(title=html.escape(title), text=html.escape(text)).encode()
    head = (f"HTTP/1.1 {status.value} {status.phrase}", *HEADERS, f"Content-Length: {len(body)}", "", "")
    writer.write("\r\n".join(head).encode() + body)
    writer.close()

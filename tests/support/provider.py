"""The scripted model provider: four wire formats over real HTTP, on loopback."""

import asyncio
import json
import threading
from collections import deque
from dataclasses import dataclass, field

from aiohttp import web

from tests.support.wire import FORMATS, RENDERERS, Reply, ToolCall, Usage

__all__ = ["FORMATS", "Provider", "Reply", "Request", "ToolCall", "Usage"]


@dataclass
class Request:
    format: str
    path: str
    query: dict
    headers: dict  # names in lower case
    raw: bytes
    abandoned: threading.Event = field(default_factory=threading.Event)  # the caller hung up early

    @property
    def body(self):
        return json.loads(self.raw)


class Provider:
    """Answers with the scripted replies in order, then with `default`, and records every request.

    A reply may be a function of the request. With nothing left to say it answers 400, so that a
    surplus call fails its test without being retried.
    """

    def __init__(self):
        self.requests = []
        self.default = None
        self.listings = {}  # JSON bodies for other paths, such as a server's list of models
        self._replies = deque()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.url = self.run(self._listen())
        self.urls = {
            "chat": self.url + "/v1",
            "responses": self.url + "/v1",
            "messages": self.url,
            "gemini": self.url,
        }

    def script(self, *replies):
        self._replies.extend(replies)

    def reset(self):
        self._replies.clear()
        self.requests.clear()
        self.listings.clear()
        self.default = None

    def close(self):
        self.run(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _listen(self):
        app = web.Application(client_max_size=2**28)
        app.router.add_route("*", "/{path:.*}", self._handle)
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.1, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=4096).start()
        return f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    async def _handle(self, http):
        if http.path in self.listings:
            return web.json_response(self.listings[http.path])
        last = http.path.rpartition("/")[2]
        known = {"completions": "chat", "responses": "responses", "messages": "messages"}
        wire = "gemini" if last.endswith("enerateContent") else known.get(last)
        if wire is None:
            raise web.HTTPNotFound
        headers = {name.lower(): value for name, value in http.headers.items()}
        request = Request(wire, http.path, dict(http.query), headers, await http.read())
        self.requests.append(request)
        reply = self._replies.popleft() if self._replies else self.default
        reply = reply(request) if callable(reply) else reply
        try:
            return await self._answer(http, request, reply or Reply("No reply is scripted.", status=400))
        except (asyncio.CancelledError, ConnectionError):
            request.abandoned.set()
            raise

    async def _answer(self, http, request, reply):
        body = request.body
        if request.format == "gemini":
            body["model"], _, method = http.path.rpartition("/")[2].rpartition(":")
            body["stream"] = method.startswith("stream")
        streamed = body.get("stream") and reply.status == 200
        if reply.raw is not None:
            events = reply.raw
        elif reply.status != 200:
            error = {"message": reply.text, "type": "api_error", "code": reply.status, "status": "UNKNOWN"}
            events = [json.dumps({"type": "error", "error": error}).encode()]
        else:
            whole, stream = RENDERERS[request.format](reply, body)
            events = stream if streamed else [json.dumps(whole).encode()]

        async def stall(position):
            while reply.wait_for and reply.wait_after == position and not reply.wait_for.is_set():  # noqa: ASYNC110
                await asyncio.sleep(0.01)

        await stall(None)
        kind = "text/event-stream" if streamed else "application/json"
        response = web.StreamResponse(status=reply.status, headers={"Content-Type": kind} | reply.headers)
        await response.prepare(http)
        for position, event in enumerate(events[: len(events) - reply.drop_last]):
            await stall(position)
            await response.write(event)
            await asyncio.sleep(reply.pause)
        if reply.reset:
            http.transport.close()
        else:
            await response.write_eof()
        return response

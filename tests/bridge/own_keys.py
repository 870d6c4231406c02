"""Helpers for tests of own keys. A preset's address is always replaced by one on loopback."""

import asyncio
import contextlib
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock

from tollbridge.chats.records import UserMessage
from tollbridge.home import Home
from tollbridge.models.client import ModelClient
from tollbridge.models.endpoint import choose_endpoint
from tollbridge.models.providers import presets
from tollbridge.tools.registry import tool_schemas

KEY = "a-key-of-my-own-4711"


def unconfigured(bridge):
    configure(bridge, "")
    return bridge


def configure(bridge, text):
    (bridge.home / "config.toml").write_text(text)


def preset_endpoint(bridge, model_id, more=""):
    name = model_id.partition("/")[0]
    preset = presets()[name]
    configure(bridge, f'[providers.{name}]\nbase_url = "{bridge.provider.urls[preset.format]}"\n{more}')
    bridge.env |= dict.fromkeys(preset.key_variables[:1], KEY)
    return endpoint_of(bridge, model_id)


def endpoint_of(bridge, model_id):
    home = Home(bridge.home)
    with mock.patch.dict(os.environ, bridge.env, clear=True):
        return asyncio.run(choose_endpoint(model_id, home.config(), home))


def ask(endpoint, context=None, effort=None):
    async def call():
        async with contextlib.aclosing(ModelClient(endpoint, {})) as client:
            messages = context or [UserMessage("Go.")]
            return await client.ask("Be brief.", messages, tool_schemas(), lambda piece: None, effort=effort)

    return asyncio.run(call())


@contextlib.contextmanager
def list_server(body, status=200):
    """Answers every GET alike. Yields its address and the (path, headers) of each request."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append((self.path, {name.lower(): value for name, value in self.headers.items()}))
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", seen
        finally:
            server.shutdown()

"""A run: the model calls made for one prompt or one compaction, counted and reported together."""

import contextlib
import uuid
from collections.abc import AsyncIterator
from importlib import import_module

from tollbridge.account.gateway import call_headers
from tollbridge.agent.asking import Asker
from tollbridge.agent.events import Event, Listener, RunEnded
from tollbridge.agent.summary import Tally, close_run
from tollbridge.config import Config
from tollbridge.home import Home
from tollbridge.models.endpoint import Endpoint
from tollbridge.threads import in_daemon_thread


class Run:
    def __init__(self, chat_id: str, endpoint: Endpoint, home: Home, listener: Listener) -> None:
        self.id = str(uuid.uuid4())
        self.tally = Tally()
        self._chat_id = chat_id
        self._endpoint = endpoint
        self._home = home
        self._listener = listener

    def emit(self, event: Event) -> None:
        self.tally.count(event)
        self._listener(event)

    @contextlib.asynccontextmanager
    async def asking(self, effort: str | None) -> AsyncIterator[Asker]:
        endpoint = self._endpoint
        headers = call_headers(self._chat_id, self.id, self._home.install_id()) if endpoint.gateway else {}
        # Loading an SDK takes seconds, in which a cancel must still be heard.
        client = await in_daemon_thread(
            lambda: import_module("tollbridge.models.client").ModelClient(endpoint, headers)
        )
        async with contextlib.aclosing(client):
            yield Asker(client, effort, self.emit)

    async def report(self, config: Config) -> None:
        model, gateway, tally = self._endpoint.id, self._endpoint.gateway, self.tally
        credits = tally.credits
        try:
            if gateway:
                credits = None  # only the gateway knows what it charged
                credits = await close_run(gateway, tally.summary(self.id, model), send=config.run_summaries)
        finally:
            self._listener(
                RunEnded(
                    self.id, self._chat_id, model, tally.outcome, tally.model_calls, tally.tokens, credits
                )
            )

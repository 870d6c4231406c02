"""Asking the model, with retries."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import msgspec

from tollbridge.agent.events import Listener, ModelAsked, Retrying
from tollbridge.chats.context import Message
from tollbridge.chats.records import ModelReply, Text, Thinking
from tollbridge.errors import RequestError
from tollbridge.models.endpoint import Endpoint
from tollbridge.retry import retry_delay

if TYPE_CHECKING:
    from tollbridge.models.client import ModelClient


@dataclass(frozen=True)
class Asker:
    client: "ModelClient"
    effort: str | None
    emit: Listener

    @property
    def endpoint(self) -> Endpoint:
        return self.client.endpoint

    async def ask(
        self,
        instructions: str,
        context: Sequence[Message],
        tools: Mapping[str, dict[str, Any]],
        show: Callable[[Text | Thinking], None] | None = None,
    ) -> ModelReply:
        shown = False

        def pass_on(piece: Text | Thinking) -> None:
            nonlocal shown
            if show:
                shown = True
                show(piece)

        attempt = 0
        while True:
            attempt += 1
            self.emit(ModelAsked())
            try:
                reply = await self.client.ask(instructions, context, tools, pass_on, effort=self.effort)
                return msgspec.structs.replace(reply, credits=self.endpoint.cost(reply.tokens))
            except RequestError as error:
                # Once part of a reply is on show, a second attempt would repeat or contradict it.
                if shown or (delay := retry_delay(error, attempt)) is None:
                    raise
                self.emit(Retrying(error.code, str(error), delay))
            await asyncio.sleep(delay)

"""The agent loop: ask the model, run its calls through the gate, repeat."""

import asyncio
from dataclasses import dataclass

from tollbridge.agent.events import Listener, ModelAsked, Retrying, ToolOutput, ToolProposed
from tollbridge.agent.prompt import build_instructions
from tollbridge.chats.context import derive_context
from tollbridge.chats.log import Chat
from tollbridge.chats.records import (
    ModelReply,
    PrefixStarted,
    Record,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
    TurnEnded,
    UserMessage,
)
from tollbridge.errors import RequestError, ToolError
from tollbridge.models.client import ModelClient
from tollbridge.policy.terms import Mode
from tollbridge.retry import retry_delay
from tollbridge.tools.gate import Gate
from tollbridge.tools.registry import tool_schemas


@dataclass
class Agent:
    chat: Chat
    model: ModelClient
    gate: Gate
    emit: Listener
    max_steps: int

    async def turn(self, prompt: str) -> None:
        """Work on one message from the person. Cancel the task to stop it; the chat stays resumable."""
        endpoint, policy = self.model.endpoint, self.gate.context.policy
        instructions = build_instructions(self.gate.context)
        prefix = PrefixStarted(endpoint.id, endpoint.family, endpoint.format, instructions)
        if prefix != self.chat.prefix:
            self._record(prefix)
        prompt = self.gate.context.masker.mask(prompt)
        self._record(UserMessage(prompt, read_only=not policy.trusted or policy.mode is Mode.PLAN))
        try:
            self._record(await self._work(instructions))
        except RequestError as error:
            self._record(TurnEnded("failed", str(error), error.code))
        except asyncio.CancelledError:
            self._record(TurnEnded("cancelled", "Cancelled."))
            raise

    async def _work(self, instructions: str) -> TurnEnded:
        for _ in range(self.max_steps):
            reply = await self._ask_with_retries(instructions)
            self._record(reply)
            if reply.finish == "length":
                message = "The reply reached the model's output limit, so no call in it was run."
                return TurnEnded("limited", message, "output_limit")
            if reply.finish == "filtered":
                return TurnEnded("failed", "The provider's content filter stopped the reply.", "filtered")
            if not reply.calls:
                said = any(isinstance(part, Text) and part.text.strip() for part in reply.parts)
                return TurnEnded("completed", "" if said else "The model's reply was empty.")
            for call in reply.calls:
                self._record(await self._call(call))
        return TurnEnded("limited", f"Stopped after {self.max_steps} steps (max_steps).", "step_limit")

    async def _ask_with_retries(self, instructions: str) -> ModelReply:
        context = derive_context(self.chat.records)
        tools = tool_schemas() if self.gate.context.policy.has_folder else {}
        pieces: list[Text | Thinking] = []

        def pass_on(piece: Text | Thinking) -> None:
            pieces.append(piece)
            self.emit(piece)

        attempt = 0
        try:
            while True:
                attempt += 1
                self.emit(ModelAsked())
                try:
                    return await self.model.ask(instructions, context, tools, pass_on)
                except RequestError as error:
                    # Once part of a reply is on show, a second attempt would repeat or contradict it.
                    if pieces or (delay := retry_delay(error, attempt)) is None:
                        raise
                    self.emit(Retrying(error.code, str(error), delay))
                await asyncio.sleep(delay)
        except (RequestError, asyncio.CancelledError):
            if shown := "".join(piece.text for piece in pieces if isinstance(piece, Text)):
                self._record(ModelReply([Text(shown)], "cut"))
            raise

    async def _call(self, call: ToolCall) -> ToolResult:
        try:
            output = await self.gate.call(
                call.name,
                call.arguments,
                lambda preview: self.emit(ToolProposed(call.id, call.name, preview)),
                lambda text: self.emit(ToolOutput(call.id, text)),
            )
        except ToolError as error:
            return ToolResult(call.id, call.name, str(error), error=error.code)
        return ToolResult(call.id, call.name, output.text, seen=output.seen)

    def _record(self, record: Record) -> None:
        self.chat.append(record)
        self.emit(record)

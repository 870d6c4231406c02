"""The agent's events, live or from a chat's log, as session updates."""

import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from acp import schema

from tollbridge.acp.client import Window, meta
from tollbridge.acp.content import fenced, text_block, tool_text, visible
from tollbridge.acp.types import ToolMeta, UsageMeta
from tollbridge.agent.events import (
    Event,
    ModelAsked,
    Notice,
    Retrying,
    ToolOutput,
    ToolProposed,
    UsageUpdated,
)
from tollbridge.agent.markdown import literal
from tollbridge.chats.records import (
    Compacted,
    ModelReply,
    PlanUpdated,
    Record,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
    TurnEnded,
    UserMessage,
)
from tollbridge.tools.base import Preview

KINDS: dict[str, schema.ToolKind] = {
    "read_file": "read",
    "command_output": "read",
    "list_files": "search",
    "search": "search",
    "edit_file": "edit",
    "write_file": "edit",
    "delete_path": "delete",
    "move_path": "move",
    "run_command": "execute",
    "fetch_url": "fetch",
    "update_plan": "think",
}
OUTPUT_SHOWN = 4_000  # characters; plain ACP can only replace a call's content, not add to it


class Updates:
    def __init__(self, window: Window) -> None:
        self._window = window
        self._reply = _new_id()
        self._calls: dict[str, ToolCall] = {}  # of the last reply
        self._running: dict[str, Preview] = {}
        self._output: dict[str, str] = {}
        self._in_text = False

    def call_id(self, id: str) -> str:
        """Some models give every step's calls the same ids."""
        return f"{self._reply}-{id}"

    def send(self, update: object) -> None:
        self._window.client.update(self._window.session_id, update)

    def show(self, event: Event) -> None:
        match event:
            case ModelAsked():
                self._reply = _new_id()
            case Text(text=text) if text:
                self._in_text = True
                self.send(schema.AgentMessageChunk(content=text_block(text), message_id=self._reply))
            case Thinking(text=text) if text:
                self.send(schema.AgentThoughtChunk(content=text_block(text), message_id=f"{self._reply}-t"))
            case UserMessage() if self._window.client.extended:
                self._user_message(event)
            case ModelReply():
                self._calls = {call.id: call for call in event.calls}
            case ToolProposed() | ToolOutput() | ToolResult():
                self._tool(event)
            case PlanUpdated(steps=steps):
                entries = [
                    schema.PlanEntry(content=s.text, priority="medium", status=s.status) for s in steps
                ]
                self.send(schema.AgentPlanUpdate(entries=entries))
            case _:
                self._aside(event)

    def replay(self, records: Sequence[Record]) -> None:
        for record in records:
            match record:
                case UserMessage():
                    self._abandon_calls()
                    self._user_message(record)
                case ModelReply(parts=parts):
                    self._abandon_calls()
                    self.show(ModelAsked())
                    self.show(record)
                    for part in parts:
                        self.show(_proposed(part) if isinstance(part, ToolCall) else part)
                case TurnEnded(outcome="failed", message=message):  # live, it is the prompt's error
                    self.notice(message)
                case _:
                    self.show(record)
        self._abandon_calls()

    def say(self, markdown: str) -> None:
        """In the bridge's own voice. Clients that ignore message ids need the blank lines."""
        gap, self._in_text = "\n\n" * self._in_text, False
        self.send(schema.AgentMessageChunk(content=text_block(f"{gap}{markdown}\n\n"), message_id=_new_id()))

    def notice(self, text: str) -> None:
        session = self._window.client.can.session
        if session and session.notices:
            self.send(schema.SessionUpdateNotice(severity="info", title=text))
        else:
            self.say(literal(text))

    def content(self, preview: Preview) -> list[Any]:
        if preview.new_text is not None:
            path = self._window.spell(Path(preview.path))
            return [
                schema.FileEditToolCallContent(
                    path=path, old_text=preview.old_text, new_text=preview.new_text
                )
            ]
        if preview.command:
            limit = f"up to {preview.seconds:g} s" if preview.seconds else ""
            where = literal("; ".join(filter(None, [preview.folder, preview.sandbox, limit])))
            return [tool_text(f"{fenced(visible(preview.command), 'sh')}\n{where}")]
        return [tool_text(fenced(visible(preview.diff), "diff"))] if preview.diff else []

    def _aside(self, event: Event) -> None:
        match event:
            case Notice(text=text):
                self.notice(text)
            case Retrying(message=message, seconds=seconds):
                self.notice(f"{message} Trying again in {seconds:.0f} s.")
            case Compacted(summary=summary):
                self.say(f"**The chat was compacted to this summary.**\n\n{summary}")
            case UsageUpdated(context_used=used, context_size=int(size), credits=credits):
                self.send(schema.UsageUpdate(used=used, size=size, field_meta=meta(UsageMeta(credits))))
            case TurnEnded(outcome=outcome, message=message):
                self._abandon_calls()
                if message and outcome in ("completed", "limited"):
                    self.notice(message)
                self._in_text = False

    def _user_message(self, message: UserMessage) -> None:
        self._in_text = False
        self.send(schema.UserMessageChunk(content=text_block(message.text), message_id=message.id))

    def _tool(self, event: ToolProposed | ToolOutput | ToolResult) -> None:
        id, self._in_text = self.call_id(event.call_id), False
        if isinstance(event, ToolProposed):
            self._start(id, event)
        elif event.call_id not in self._running:
            return  # a background command goes on printing after its call has ended
        elif isinstance(event, ToolOutput) and self._window.client.extended:
            self.send(schema.ToolCallProgress(tool_call_id=id, field_meta=meta(ToolMeta(output=event.text))))
        elif isinstance(event, ToolOutput):
            tail = self._output[id] = (self._output.get(id, "") + event.text)[-OUTPUT_SHOWN:]
            self.send(schema.ToolCallProgress(tool_call_id=id, content=[tool_text(fenced(tail))]))
        else:
            self._finish(event)

    def _start(self, id: str, event: ToolProposed) -> None:
        preview = self._running[event.call_id] = event.preview
        call, locations = self._calls.get(event.call_id), None
        if (name := preview.path or (call and _arguments(call).get("path"))) and isinstance(name, str):
            locations = [schema.ToolCallLocation(path=self._window.spell(self._window.cwd / name))]
        details = ToolMeta(
            preview.command or None, preview.folder or None, preview.sandbox or None, preview.seconds
        )
        self.send(
            schema.ToolCallStart(
                tool_call_id=id,
                title=title_of(preview),
                name=event.name,
                kind=KINDS.get(event.name, "other"),
                status="in_progress",
                content=self.content(preview),
                locations=locations,
                field_meta=meta(details),
            )
        )

    def _finish(self, result: ToolResult) -> None:
        id, preview = self.call_id(result.call_id), self._running.pop(result.call_id)
        self._output.pop(id, None)
        # Editors keep their own logs, so what our log leaves out is not shown here either.
        text = "[Not shown: it may come from a secret file.]" if result.private else result.text
        keeps_diff = preview.new_text is not None and not result.error
        self.send(
            schema.ToolCallProgress(
                tool_call_id=id,
                status="failed" if result.error else "completed",
                content=self.content(preview) if keeps_diff else [tool_text(fenced(text))],
                field_meta=meta(ToolMeta(seconds=result.seconds, error=result.error)),
            )
        )

    def _abandon_calls(self) -> None:
        """Otherwise a call that was interrupted would spin in the editor for ever."""
        for id in list(self._running):
            self._finish(ToolResult(id, "", "Interrupted.", "interrupted"))


def title_of(preview: Preview) -> str:
    title = f"Run {preview.command}" if preview.command else preview.title
    return visible(title).replace("\n", "\\n")


def _new_id() -> str:
    return uuid.uuid4().hex[:12]


def _arguments(call: ToolCall) -> dict[str, object]:
    with suppress(msgspec.DecodeError, RecursionError, UnicodeError):
        return msgspec.json.decode(call.arguments, type=dict[str, object])
    return {}


def _proposed(call: ToolCall) -> ToolProposed:
    """Previews are not logged, so a loaded chat describes a call by its arguments."""
    given = _arguments(call)
    subject = given.get("pattern") or given.get("path") or ""
    title = f"{call.name.replace('_', ' ').capitalize()} {subject}".strip()
    return ToolProposed(call.id, call.name, Preview(title, command=str(given.get("command", ""))))

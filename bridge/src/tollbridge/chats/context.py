"""What the model is sent, derived from the log. Wherever the log stops, the result is a valid request."""

from collections.abc import Iterator, Sequence

from tollbridge.chats.records import (
    ModelReply,
    Part,
    PrefixStarted,
    Record,
    Text,
    ToolCall,
    ToolResult,
    UserMessage,
)

Message = UserMessage | ModelReply | ToolResult

INTERRUPTED = "Interrupted. This call may have run in full, in part or not at all; check before repeating it."
# Told in the conversation, because changing the instructions would throw away the cached prefix.
READ_ONLY = "[You can only read for now: changes and commands will be refused. Say what you would do.]"
WRITABLE = "[You can now change files and run commands.]"


def derive_context(records: Sequence[Record]) -> list[Message]:
    prefix_start = max(
        (i for i, record in enumerate(records) if isinstance(record, PrefixStarted)), default=0
    )
    messages: list[Message] = []
    waiting: list[ToolCall] = []
    read_only = False
    for index, record in enumerate(records):
        if isinstance(record, ToolResult):
            if waiting and waiting[0].id == record.call_id:
                del waiting[0]
                messages.append(record)
        elif isinstance(record, UserMessage | ModelReply):
            messages += _interrupted(waiting)
            waiting = []
            if isinstance(record, UserMessage):
                note = f"\n\n{READ_ONLY if record.read_only else WRITABLE}"
                messages.append(record if record.read_only == read_only else UserMessage(record.text + note))
                read_only = record.read_only
                continue
            reply = record if record.finish == "complete" and index > prefix_start else _unsigned(record)
            if any(
                isinstance(part, ToolCall) or (isinstance(part, Text) and part.text) for part in reply.parts
            ):
                messages.append(reply)
                waiting = reply.calls
    return [*messages, *_interrupted(waiting)]


def _interrupted(calls: list[ToolCall]) -> Iterator[ToolResult]:
    return (ToolResult(call.id, call.name, INTERRUPTED, error="interrupted") for call in calls)


def _unsigned(reply: ModelReply) -> ModelReply:
    """The reply without thinking or provider state, and without calls that were never to be run."""
    parts: list[Part] = []
    for part in reply.parts:
        if isinstance(part, Text) and part.text.strip():
            parts.append(Text(part.text))
        elif isinstance(part, ToolCall) and reply.finish == "complete":
            parts.append(ToolCall(part.id, part.name, part.arguments))
    return ModelReply(parts, reply.finish)

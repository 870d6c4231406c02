"""A model that was allowed to read a secret may repeat it. Its reply is saved without it."""

import json
from collections.abc import Callable

import msgspec

from tollbridge.chats.records import ModelReply, Part, Text, Thinking, ToolCall


def without_secrets(reply: ModelReply, mask: Callable[[str], str]) -> ModelReply:
    """A part that changes loses its signature. Thinking is of no use without one, so it is left out."""
    parts: list[Part] = []
    for part in reply.parts:
        match part:
            case Text() if (text := mask(part.text)) != part.text:
                parts.append(Text(text))
            case ToolCall() if (arguments := _mask_json(part.arguments, mask)) != part.arguments:
                parts.append(ToolCall(part.id, part.name, arguments))
            case Thinking() if mask(part.text) != part.text:
                pass
            case _:
                parts.append(part)
    return msgspec.structs.replace(reply, parts=parts)


def _mask_json(arguments: str, mask: Callable[[str], str]) -> str:
    """Escapes would hide a secret, so each argument is masked as the text that it stands for."""
    try:
        given = msgspec.json.decode(arguments, type=dict[str, object])
    except (msgspec.DecodeError, RecursionError):
        return mask(arguments)
    masked = {name: mask(value) if isinstance(value, str) else value for name, value in given.items()}
    return mask(arguments if masked == given else json.dumps(masked))

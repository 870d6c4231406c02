"""Reads a request's JSON without trusting its shape.

What is checked is the decoded value, and what is forwarded is that value encoded again, so a
provider's parser cannot read a repeated or oddly escaped key differently from ours.
"""

import codecs
import contextlib
import re
from collections.abc import Container
from typing import Any

import msgspec

from gateway.relay.errors import Refusal, invalid, unsupported

Json = dict[str, Any]

# Decimal numbers stay as they were written.
_decoder = msgspec.json.Decoder(Json, float_hook=lambda text: msgspec.Raw(text.encode()))

# JavaScript writes half of an emoji when it cuts a string, and a chat that holds one would be stuck.
# The first two alternatives step over an escaped backslash and a whole pair.
_HALF_PAIR = re.compile(rb"(?i)(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w")


def decode(raw: bytes) -> Json:
    try:
        raw = raw.removeprefix(codecs.BOM_UTF8)
        with contextlib.suppress(msgspec.DecodeError):
            return _decoder.decode(raw)
        return _decoder.decode(_HALF_PAIR.sub(lambda match: match[1] or rb"\ufffd", raw))
    except (ValueError, RecursionError) as error:
        message = f"The request body is not a valid JSON object ({error}). Send UTF-8 JSON, uncompressed."
        raise Refusal(400, "malformed_json", message) from None


def child(parent: Json, field: str) -> Json:
    value = parent.get(field)
    if value is None:
        return {}
    if not isinstance(value, dict):
        raise invalid(field, "an object")
    return value


def children(parent: Json, field: str) -> list[Json]:
    """The objects in a field that holds a list of them, one of them, or plain text."""
    value = parent.get(field)
    if value is None or isinstance(value, str):
        return []
    found = []
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, dict):
            found.append(item)
        elif not isinstance(item, str):
            raise invalid(field, "text or a list of objects")
    return found


def text(parent: Json, field: str, default: str = "") -> str:
    value = parent.get(field)
    if value is None:
        return default
    if not isinstance(value, str):
        raise invalid(field, "a string")
    return value


def positive(parent: Json, field: str) -> int | None:
    value = parent.get(field)
    if value is not None and (type(value) is not int or value < 1):
        raise invalid(field, "a whole number above 0")
    return value


def flag(parent: Json, field: str) -> bool:
    value = parent.get(field)
    if value is not None and not isinstance(value, bool):
        raise invalid(field, "true or false")
    return bool(value)


def only_fields(parent: Json, allowed: Container[str], path: str = "") -> None:
    for field, value in parent.items():
        if value is not None and field not in allowed:
            raise unsupported(path + field)


def only_values(parent: Json, field: str, allowed: tuple[object, ...], path: str = "") -> Any:
    value = parent.get(field)
    if value is not None and value not in allowed:
        raise unsupported(f"{path}{field} = {msgspec.json.encode(value).decode()}")
    return value

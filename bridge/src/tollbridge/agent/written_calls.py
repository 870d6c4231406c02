"""Recovering tool calls that a local model wrote as text, because its server did not parse them.

A call counts only if it ends the reply, on lines of its own, outside any quotation.
"""

import json
import re
import uuid
from collections.abc import Iterable
from typing import Any

import msgspec

from tollbridge.chats.records import ModelReply, Text, ToolCall
from tollbridge.tools.registry import TOOLS, tool_schemas

OPENING = re.compile(r"^(?:<tool_call>|<function=|\[TOOL_CALLS\]|<\|python_tag\|>)", re.M)
WRAPPING = re.compile(r"(?:\s|</?tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>)*")
FUNCTION = re.compile(r"<function=(\w+)>(.*?)</function>", re.S)
PARAMETER = re.compile(r"<parameter=(\w+)>\n?(.*?)\n?</parameter>", re.S)
ALL_FENCED = re.compile(r"```(?:json|tool_call)?\n(.*)\n```", re.S)
NAMED = re.compile(r"""(?:name\\*["']\s*:\s*\\*["']|<function=)(\w+)""")

Written = tuple[str, dict[str, Any]]


def recover_calls(reply: ModelReply, read: Iterable[str]) -> ModelReply:
    """`read` is what the model was shown. If that spells out a call of a tool, this one could be a copy."""
    text = reply.text.lstrip("\r\n").rstrip()
    if (
        reply.calls or reply.finish != "complete" or text.startswith(("    ", "\t"))
    ):  # indented, it is a quote
        return reply
    text = text.lstrip()
    if fenced := ALL_FENCED.fullmatch(text):
        text = fenced[1].strip()
    opening = None if text.startswith(("{", "[")) else OPENING.search(text)
    start = opening.start() if opening else 0
    prose = text[:start].rstrip()
    if prose.count("```") % 2 or prose.count("~~~") % 2 or not (written := _parse(text[start:])):
        return reply
    if {name for name, _ in written} & {name for source in read for name in NAMED.findall(source)}:
        return reply
    # Nine letters and digits is the only form of id that Mistral's templates take.
    calls = [ToolCall(uuid.uuid4().hex[:9], name, json.dumps(arguments)) for name, arguments in written]
    thoughts = [part for part in reply.parts if not isinstance(part, Text)]
    return msgspec.structs.replace(reply, parts=[*thoughts, *([Text(prose)] if prose else []), *calls])


def _parse(text: str) -> list[Written]:
    """The calls, if the text holds nothing else."""
    written: list[Written] = []
    position = 0
    try:
        while (gap := WRAPPING.match(text, position)) and gap.end() < len(text):
            if function := FUNCTION.match(text, gap.end()):
                written.append(_from_tags(function[1], function[2]))
                position = function.end()
            else:
                value, position = json.JSONDecoder(strict=False).raw_decode(text, gap.end())
                written += map(_from_json, value if isinstance(value, list) else [value])
    except (ValueError, RecursionError):
        return []
    return written if all(name in TOOLS for name, _ in written) else []


def _from_json(value: object) -> Written:
    match value:
        case {"name": str(name), "arguments": dict(given)} | {"name": str(name), "parameters": dict(given)}:
            return name, given
    raise ValueError("not a call")


def _from_tags(name: str, body: str) -> Written:
    if body.lstrip().startswith("{"):
        return _from_json({"name": name, "arguments": json.loads(body)})
    if body.count("<parameter=") != body.count("</parameter>"):
        raise ValueError("not a call")
    fields = tool_schemas().get(name, {}).get("properties", {})
    return name, {
        key: json.loads(value) if fields.get(key, {}).get("type") == "array" else value
        for key, value in PARAMETER.findall(body)
    }

"""What a provider would demand of a request's history, in each of the four formats."""

import json
from itertools import pairwise

HISTORY = {"chat": "messages", "responses": "input", "messages": "messages", "gemini": "contents"}


def without_cache_marks(request):
    return json.loads(request.raw, object_hook=lambda d: {k: v for k, v in d.items() if k != "cache_control"})


def items(request):
    """The history as one flat list of (kind, key, part); the kinds are user, model, call and result."""
    flat = []
    for message in without_cache_marks(request)[HISTORY[request.format]]:
        role = "model" if message.get("role", "model") in ("assistant", "model") else message["role"]
        content = message.get("parts") or message.get("content")
        if request.format in ("messages", "gemini"):
            assert content, "an empty message"
            parts = content if isinstance(content, list) else [content]
        else:
            parts = [message, *message.get("tool_calls", [])]
        if role not in ("system", "developer"):
            flat += [(*_kind(part, role), part) for part in parts]
    return flat


def _kind(part, role):
    match part:
        case (
            {"type": "function_call", "call_id": key}
            | {"type": "function" | "tool_use", "id": key}
            | {"functionCall": {"name": key}}
        ):
            return "call", key
        case (
            {"type": "function_call_output", "call_id": key}
            | {"tool_call_id": key}
            | {"tool_use_id": key}
            | {"functionResponse": {"name": key}}
        ):
            return "result", key
    return role, None


def assert_valid(request):
    """It starts with the person, ends with something to answer, and each call is followed by its result."""
    flat, waiting, answering = items(request), [], False
    assert flat[0][0] == "user"
    assert flat[-1][0] in ("user", "result")
    for kind, key, _ in flat:
        if kind == "result":
            assert waiting, "a result without its call"
            assert waiting.pop(0) == key
            answering = bool(waiting)
        else:
            assert not answering, "something between the results of one reply"
            assert kind != "user" or not waiting, "a call without its result"
            waiting += [key] * (kind == "call")
    assert not waiting
    if request.format == "messages":
        assert all(a["role"] != b["role"] for a, b in pairwise(request.body["messages"]))


def extends(earlier, later):
    before = items(earlier)
    return items(later)[: len(before)] == before

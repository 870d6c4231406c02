"""Our own streams, covering each provider's way of reporting usage."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from billing.prices import Tokens
from gateway.relay.events import Framer, payloads
from gateway.relay.formats import WIRES
from gateway.relay.meter import Meter
from tests.support.wire import FORMATS, RENDERERS, Reply, ToolCall, Usage, sse


def metered(format, *chunks):
    meter, framer, passed = Meter(), Framer(), b""
    for chunk in chunks:
        passed += (events := framer.whole_events(chunk))
        for payload in payloads(events):
            WIRES[format].watch(payload, meter)
    assert passed + framer.rest == b"".join(chunks)
    return meter


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.sampled_from(FORMATS), st.text(), st.lists(st.integers(1, 400), min_size=1), st.booleans())
def test_any_split_gives_the_same_counts(format, text, sizes, crlf):
    text += '\n\ndata: [DONE]\n\n"usage": {"output_tokens": 1}'  # A model's text is never taken for usage.
    reply = Reply(text, [ToolCall("f", {"usage": {"output_tokens": 2}})], "hm", usage=Usage(5, 40, 0, 9))
    data = b"".join(RENDERERS[format](reply, {"model": "m", "stream_options": {"include_usage": True}})[1])
    data = data.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n") if crlf else data
    chunks = []
    while data:
        size = sizes[len(chunks) % len(sizes)]
        chunks, data = [*chunks, data[:size]], data[size:]
    meter = metered(format, *chunks)
    assert (meter.tokens, meter.done, meter.failed) == (Tokens(5, 40, 0, 9), True, False)


def chat_usage(**fields):
    return {"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 10} | fields}


def start(**usage):
    return {"type": "message_start", "message": {"usage": usage}}


def delta(**usage):
    return {"type": "message_delta", "usage": usage}


CASES = {
    "a total that repeats is not added up": ("chat", [chat_usage(), chat_usage()], Tokens(100, 0, 0, 10)),
    "DeepSeek's cache hits": ("chat", [chat_usage(prompt_cache_hit_tokens=64)], Tokens(36, 64, 0, 10)),
    "xAI's reasoning is extra": ("chat", [chat_usage(total_tokens=150)], Tokens(100, 0, 0, 50)),
    "details may be null": ("chat", [chat_usage(prompt_tokens_details=None)], Tokens(100, 0, 0, 10)),
    "more cached than sent": (
        "chat",
        [chat_usage(prompt_tokens_details={"cached_tokens": 120})],
        Tokens(0, 120, 0, 10),
    ),
    "nonsense counts": (
        "chat",
        [chat_usage(prompt_tokens=-5, completion_tokens=10**30)],
        Tokens(output=2**29),
    ),
    "Mistral's content is a list": (
        "chat",
        [chat_usage() | {"choices": [{"delta": {"content": [{"type": "thinking", "thinking": []}]}}]}],
        Tokens(100, 0, 0, 10),
    ),
    "no usage is not zero usage": ("chat", [{"choices": [], "usage": {}}], None),
    "the hour split comes only at the start": (
        "messages",
        [
            start(
                input_tokens=3,
                cache_creation_input_tokens=90,
                cache_creation={"ephemeral_1h_input_tokens": 60},
            ),
            delta(input_tokens=None, output_tokens=7),
        ],
        Tokens(3, 0, 90, 7, 60),
    ),
    "compaction's iterations": (
        "messages",
        [
            start(input_tokens=1),
            delta(
                input_tokens=20,
                output_tokens=2,
                iterations=[
                    {"input_tokens": 1, "cache_read_input_tokens": 900, "output_tokens": 30},
                    {"input_tokens": 20, "output_tokens": 2},
                ],
            ),
        ],
        Tokens(21, 900, 0, 32),
    ),
    "Gemini's thoughts and tool prompts are extra": (
        "gemini",
        [
            {"usageMetadata": {"promptTokenCount": 15}},
            {
                "usageMetadata": {
                    "promptTokenCount": 13,
                    "toolUsePromptTokenCount": 2,
                    "thoughtsTokenCount": 50,
                }
            },
        ],
        Tokens(15, 0, 0, 50),
    ),
}


@pytest.mark.parametrize(("format", "events", "tokens"), CASES.values(), ids=CASES)
def test_usage(format, events, tokens):
    noise = b": keep-alive\n\ndata: not json\n\ndata: 5\n\n"
    assert metered(format, noise, *map(sse, events)).tokens == tokens


@pytest.mark.parametrize(
    ("format", "stream"),
    [
        ("chat", sse({"error": {"message": "no"}}, "error")),
        ("messages", sse({"type": "error", "error": {"type": "overloaded_error"}}, "error")),
        ("responses", sse({"type": "error", "code": "server_error"}, "error")),
        ("responses", sse({"type": "response.failed", "response": {"error": {"code": "x"}}})),
        ("gemini", json.dumps({"error": {"code": 503}}, indent=2).encode() + b"\r\n\r\n"),
    ],
)
def test_a_providers_error_is_seen(format, stream):
    assert metered(format, stream).failed

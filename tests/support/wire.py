"""What a scripted reply looks like on the wire, in each of the four formats."""

import json
import uuid
from dataclasses import dataclass, field
from threading import Event

FORMATS = ["chat", "responses", "messages", "gemini"]


@dataclass
class Usage:
    fresh_input: int = 100
    cache_read: int = 0
    cache_write: int = 0
    output: int = 20

    @property
    def prompt(self):
        return self.fresh_input + self.cache_read + self.cache_write


@dataclass
class ToolCall:
    name: str
    args: dict | str = field(default_factory=dict)  # a string is sent as it is, valid or not
    id: str = field(default_factory=lambda: "call_" + uuid.uuid4().hex[:12])

    @property
    def text(self):
        return self.args if isinstance(self.args, str) else json.dumps(self.args)


@dataclass
class Reply:
    text: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    thinking: str = ""
    signature: str = "c2lnbmVk"  # sent with `thinking`; base64, as Gemini requires
    usage: Usage | None = field(default_factory=Usage)
    length: bool = False  # ended by the output cap

    # Faults and timing.
    status: int = 200
    headers: dict = field(default_factory=dict)
    raw: list[bytes] | None = None  # these pieces are the whole body
    drop_last: int = 0  # leave off this many final events
    reset: bool = False  # break the connection instead of closing the body
    pause: float = 0  # seconds between events
    wait_for: Event | None = None  # stall until this is set ...
    wait_after: int | None = None  # ... after this many events, or else before the headers


def pieces(text):
    return [text[i : i + 8] for i in range(0, len(text), 8)]


def sse(data, name=None, end="\n\n"):
    return ((f"event: {name}\n" if name else "") + "data: " + json.dumps(data) + end).encode()


def chat(reply, request):
    """Each renderer returns the unstreamed body and the stream's events."""
    head = {"id": "chatcmpl-1", "created": 1, "model": request["model"]}
    finish = "length" if reply.length else "tool_calls" if reply.calls else "stop"
    usage = reply.usage and {
        "prompt_tokens": reply.usage.prompt,
        "completion_tokens": reply.usage.output,
        "total_tokens": reply.usage.prompt + reply.usage.output,
        "prompt_tokens_details": {
            "cached_tokens": reply.usage.cache_read,
            "cache_write_tokens": reply.usage.cache_write,
        },
    }
    calls = [
        {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.text}}
        for c in reply.calls
    ]
    message = {"role": "assistant", "content": reply.text or None}
    message |= {"tool_calls": calls} if calls else {}
    message |= {"reasoning_content": reply.thinking} if reply.thinking else {}
    choice = {"index": 0, "message": message, "finish_reason": finish}
    body = head | {"object": "chat.completion", "choices": [choice], "usage": usage}

    deltas = [{"role": "assistant", "content": ""}]
    deltas += [{"reasoning_content": piece} for piece in pieces(reply.thinking)]
    deltas += [{"content": piece} for piece in pieces(reply.text)]
    for i, call in enumerate(calls):
        name, arguments = call["function"].values()
        deltas.append({"tool_calls": [call | {"index": i, "function": {"name": name, "arguments": ""}}]})
        deltas += [{"tool_calls": [{"index": i, "function": {"arguments": p}}]} for p in pieces(arguments)]
    head |= {"object": "chat.completion.chunk", "usage": None}
    events = [head | {"choices": [{"index": 0, "delta": d, "finish_reason": None}]} for d in deltas]
    events.append(head | {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]})
    if usage and request.get("stream_options", {}).get("include_usage"):
        events.append(head | {"choices": [], "usage": usage})
    return body, [*map(sse, events), b"data: [DONE]\n\n"]


def responses(reply, request):
    head = {"id": "resp_1", "object": "response", "created_at": 1, "model": request["model"]}
    head |= {"tools": [], "tool_choice": "auto", "parallel_tool_calls": True, "error": None}
    opening = head | {"status": "in_progress", "output": [], "usage": None}
    events = [("created", {"response": opening})]
    items = []

    def add(item, empty, steps):
        place = {"output_index": len(items)}
        events.append(("output_item.added", place | {"item": item | empty}))
        events.extend((name, place | {"item_id": item["id"]} | data) for name, data in steps)
        events.append(("output_item.done", place | {"item": item}))
        items.append(item)

    def new_id(kind):
        return f"{kind}_{uuid.uuid4().hex}"

    if reply.thinking:
        part, at = {"type": "summary_text", "text": reply.thinking}, {"summary_index": 0}
        add(
            {
                "id": new_id("rs"),
                "type": "reasoning",
                "summary": [part],
                "encrypted_content": reply.signature,
            },
            {"summary": [], "encrypted_content": None},
            [
                ("reasoning_summary_part.added", at | {"part": part | {"text": ""}}),
                *(("reasoning_summary_text.delta", at | {"delta": p}) for p in pieces(reply.thinking)),
                ("reasoning_summary_text.done", at | {"text": reply.thinking}),
                ("reasoning_summary_part.done", at | {"part": part}),
            ],
        )
    if reply.text:
        part, at = {"type": "output_text", "text": reply.text, "annotations": []}, {"content_index": 0}
        add(
            {"id": new_id("msg"), "type": "message", "role": "assistant", "status": "completed"}
            | {"content": [part]},
            {"content": [], "status": "in_progress"},
            [
                ("content_part.added", at | {"part": part | {"text": ""}}),
                *(("output_text.delta", at | {"delta": p, "logprobs": []}) for p in pieces(reply.text)),
                ("output_text.done", at | {"text": reply.text, "logprobs": []}),
                ("content_part.done", at | {"part": part}),
            ],
        )
    status = "incomplete" if reply.length else "completed"
    for call in reply.calls:
        add(
            {"id": new_id("fc"), "type": "function_call", "call_id": call.id, "name": call.name}
            | {"arguments": call.text, "status": status},
            {"arguments": "", "status": "in_progress"},
            [
                *(("function_call_arguments.delta", {"delta": p}) for p in pieces(call.text)),
                ("function_call_arguments.done", {"arguments": call.text, "name": call.name}),
            ],
        )
    usage = reply.usage and {
        "input_tokens": reply.usage.prompt,
        "input_tokens_details": {
            "cached_tokens": reply.usage.cache_read,
            "cache_write_tokens": reply.usage.cache_write,
        },
        "output_tokens": reply.usage.output,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": reply.usage.prompt + reply.usage.output,
    }
    body = head | {"status": status, "output": items, "usage": usage}
    body["incomplete_details"] = {"reason": "max_output_tokens"} if reply.length else None
    events.append((status, {"response": body}))
    return body, [
        sse({"type": f"response.{name}", "sequence_number": n} | data, f"response.{name}")
        for n, (name, data) in enumerate(events)
    ]


def messages(reply, request):
    blocks = []  # the finished block, its empty form, its deltas
    if reply.thinking:
        deltas = [{"type": "thinking_delta", "thinking": p} for p in pieces(reply.thinking)]
        deltas.append({"type": "signature_delta", "signature": reply.signature})
        block = {"type": "thinking", "thinking": reply.thinking, "signature": reply.signature}
        blocks.append((block, {"thinking": "", "signature": ""}, deltas))
    if reply.text:
        deltas = [{"type": "text_delta", "text": p} for p in pieces(reply.text)]
        blocks.append(({"type": "text", "text": reply.text}, {"text": ""}, deltas))
    for call in reply.calls:
        deltas = [{"type": "input_json_delta", "partial_json": p} for p in pieces(call.text)]
        block = {"type": "tool_use", "id": call.id, "name": call.name, "input": call.args}
        blocks.append((block, {"input": {}}, deltas))

    stop = {"stop_reason": "max_tokens" if reply.length else "tool_use" if reply.calls else "end_turn"}
    stop["stop_sequence"] = None
    usage = reply.usage and {
        "input_tokens": reply.usage.fresh_input,
        "cache_read_input_tokens": reply.usage.cache_read,
        "cache_creation_input_tokens": reply.usage.cache_write,
        "output_tokens": reply.usage.output,
    }
    body = {"id": "msg_1", "type": "message", "role": "assistant", "model": request["model"]}
    body |= {"content": [block for block, _, _ in blocks], "usage": usage} | stop

    opening = body | {"content": [], "stop_reason": None, "usage": usage and usage | {"output_tokens": 1}}
    events = [{"type": "message_start", "message": opening}]
    for i, (block, empty, deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": i, "content_block": block | empty})
        events += [{"type": "content_block_delta", "index": i, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": i})
    closing = usage and {"output_tokens": usage["output_tokens"]}
    events += [{"type": "message_delta", "delta": stop, "usage": closing}, {"type": "message_stop"}]
    return body, [sse(event, event["type"]) for event in events]


def gemini(reply, request):
    def parts(split):
        thoughts = [{"text": p, "thought": True} for p in split(reply.thinking)]
        rest = [{"text": p} for p in split(reply.text)]
        rest += [{"functionCall": {"name": c.name, "args": c.args}} for c in reply.calls]
        if thoughts and rest:
            rest[-len(reply.calls) or -1]["thoughtSignature"] = reply.signature
        return thoughts + rest

    def chunk(parts, last):
        candidate = {"content": {"role": "model", "parts": parts}, "index": 0}
        data = {"candidates": [candidate], "modelVersion": request["model"], "responseId": "r1"}
        if last:
            candidate["finishReason"] = "MAX_TOKENS" if reply.length else "STOP"
        if reply.usage:  # Gemini reports no cache writes, and repeats its running totals.
            output = reply.usage.output if last else 0
            data["usageMetadata"] = {
                "promptTokenCount": reply.usage.prompt,
                "cachedContentTokenCount": reply.usage.cache_read,
                "candidatesTokenCount": output,
                "totalTokenCount": reply.usage.prompt + output,
            }
        return data

    events = [*(chunk([part], False) for part in parts(pieces)), chunk([{"text": ""}], True)]
    return chunk(parts(lambda text: [text] if text else []), True), [sse(e, end="\r\n\r\n") for e in events]


RENDERERS = {"chat": chat, "responses": responses, "messages": messages, "gemini": gemini}

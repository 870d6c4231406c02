"""Nothing in a request gets another model, an unpriced extra, or state stored at the provider."""

import pytest
from anthropic.types.beta.message_create_params import MessageCreateParamsBase
from google.genai import types as google
from openai.types.chat.completion_create_params import CompletionCreateParamsBase
from openai.types.responses.response_create_params import ResponseCreateParamsBase

from gateway.relay.formats import WIRES, gemini
from tests.support.gateway import add_model, add_provider, cap_of, code_of, request_for
from tests.support.provider import Reply

# Each of an SDK's fields is forwarded or listed here, so a new SDK release makes us decide.
LEFT_OUT = {
    "chat": "audio moderation prediction web_search_options",
    "responses": """access_programs background_options context_management conversation image moderation
        previous_response_id prompt storage_routing""",
    "messages": """betas billing_policy compaction container diagnostics fallback_credit_token fallbacks
        mcp_servers resumption server_timeout_minutes thread user_profile_id workspace_id""",
}
SDK_FIELDS = {
    "chat": CompletionCreateParamsBase,
    "responses": ResponseCreateParamsBase,
    "messages": MessageCreateParamsBase,
}
GEMINI_LEFT_OUT = """audioTimestamp audioTranscriptionConfig enableAffectiveDialog modelSelectionConfig
    responseFormat routingConfig speechConfig translationConfig"""


@pytest.mark.parametrize("format", SDK_FIELDS)
def test_every_field_of_the_sdk_has_been_decided(account, format):
    assert SDK_FIELDS[format].__annotations__.keys() - WIRES[format].fields == set(LEFT_OUT[format].split())
    for field in LEFT_OUT[format].split():
        path, body = request_for(format)
        assert f"`{field}`" in account.post(path, body | {field: "x"}).json()["error"]["message"]


def test_every_setting_of_geminis_sdk_has_been_decided():
    fields = {field.alias for field in google.GenerationConfig.model_fields.values()}
    assert fields - gemini.CONFIG_FIELDS == set(GEMINI_LEFT_OUT.split())


def says(field, *parts):
    return {field: [{"role": "user", "parts" if field == "contents" else "content": list(parts)}]}


STORED_FILE = {"type": "document", "source": {"type": "file", "file_id": "file_1"}}
STORED_VIDEO = {"fileData": {"fileUri": "files/1"}}
REFUSED = [
    ("chat", {"models": ["dear"]}, "models"),
    ("chat", {"Model": "dear"}, "Model"),
    ("chat", {"plugins": [{"id": "web"}]}, "plugins"),
    ("chat", {"n_predict": -1}, "n_predict"),
    ("chat", {"n": 2}, "n = 2"),
    ("chat", {"modalities": ["text", "audio"]}, "modalities"),
    ("chat", {"service_tier": "ultrafast"}, "ultrafast"),
    ("chat", {"service_tier": "priority"}, "no fast variant"),
    ("chat", {"tools": [{"type": "openrouter:web_search"}]}, "web_search"),
    ("chat", {"prompt_cache_options": {"ttl": "12h"}}, "12h"),
    ("chat", {"messages": [{"role": "assistant", "audio": {"id": "audio_1"}}]}, "audio"),
    ("chat", says("messages", {"type": "file", "file": {"file_id": "file_1"}}), "file_id"),
    ("chat", says("messages", {"type": "video_url"}), "video_url"),
    ("responses", {"background": True}, "background"),
    ("responses", {"reasoning": {"mode": "pro"}}, "pro"),
    ("responses", {"reasoning": {"experimental": {}}}, "experimental"),
    ("responses", {"prompt_cache_options": {"comparison_response_id": "resp_1"}}, "comparison_response_id"),
    ("responses", {"tools": [{"type": "file_search", "vector_store_ids": ["vs_1"]}]}, "file_search"),
    ("responses", {"tools": [{"type": "namespace", "tools": [{"type": "web_search"}]}]}, "web_search"),
    (
        "responses",
        {"tools": [{"type": "shell", "environment": {"type": "container_auto"}}]},
        "container_auto",
    ),
    ("responses", {"tools": [{"type": "tool_search"}]}, "tool_search"),
    ("responses", {"input": [{"type": "additional_tools", "tools": [{"type": "mcp"}]}]}, "mcp"),
    ("responses", {"input": [{"type": "configuration_update"}]}, "configuration_update"),
    ("responses", {"input": [{"type": "item_reference", "id": "msg_1"}]}, "item_reference"),
    ("responses", {"input": [{"id": "msg_1", "role": "user"}]}, "input[].id"),
    ("responses", {"input": [{"type": "reasoning", "id": "rs_1", "summary": [], "role": "x"}]}, "input[].id"),
    ("responses", says("input", {"type": "input_file", "file_id": "file_1"}), "file_id"),
    (
        "responses",
        {"input": [{"type": "function_call_output", "output": [{"type": "input_image", "file_id": "f"}]}]},
        "file_id",
    ),
    ("responses", says("input", {"type": "input_text", "prompt_cache_breakpoint": {"ttl": "12h"}}), "12h"),
    ("messages", {"speed": "fast"}, "no fast variant"),
    ("messages", {"inference_geo": "us"}, "inference_geo"),
    ("messages", {"tools": [{"type": "advisor_20260301", "model": "dear"}]}, "advisor"),
    ("messages", {"tools": [{"type": "web_search_20250305"}]}, "web_search"),
    ("messages", {"context_management": {"edits": [{"type": "compact_20260112"}]}}, "compact"),
    ("messages", says("messages", STORED_FILE), '"file"'),
    ("messages", says("messages", {"type": "tool_result", "content": [STORED_FILE]}), '"file"'),
    ("messages", says("messages", {"type": "container_upload", "file_id": "file_1"}), "container_upload"),
    ("messages", says("messages", {"type": "tool_addition", "tool": {}}), "tool_addition"),
    ("gemini", {"cachedContent": "cachedContents/1"}, "cachedContent"),
    ("gemini", {"cached_content": "cachedContents/1"}, "cachedContent"),
    ("gemini", {"continuationToken": "1"}, "continuationToken"),
    ("gemini", {"serviceTier": "priority"}, "no fast variant"),
    ("gemini", {"generation_config": {"candidate_count": 8}}, "candidateCount"),
    ("gemini", {"generationConfig": {}, "generation_config": {}}, "both spellings"),
    ("gemini", {"generationConfig": {"responseModalities": ["IMAGE"]}}, "IMAGE"),
    ("gemini", {"tools": {"google_search": {}}}, "googleSearch"),
    ("gemini", says("contents", STORED_VIDEO), "fileData"),
    ("gemini", {"system_instruction": {"parts": {"file_data": {}}}}, "fileData"),
    ("gemini", says("contents", {"function_response": {"parts": [STORED_VIDEO]}}), "fileData"),
]


@pytest.mark.parametrize(("format", "fields", "named"), REFUSED, ids=[f"{f}-{n}" for f, _, n in REFUSED])
def test_it_is_refused_by_name(account, provider, format, fields, named):
    reply = account.call(format, **fields)
    assert (reply.status_code, code_of(reply, format)) == (400, "unsupported_field")
    assert named in reply.json()["error"]["message"]
    assert not provider.requests


def test_the_body_cannot_change_the_model_the_cap_or_the_switches(account, provider):
    provider.default = Reply("Hi")
    path, body = request_for("gemini", generation_config={"max_output_tokens": 10**6}, store=True)
    account.post(path + "?key=x&model=dear", body | {"model": "models/dear"})
    options = {"include_usage": False}
    hidden = account.call(
        stream=True, max_tokens=10**6, max_completion_tokens=9, store=True, stream_options=options
    )
    account.call("responses", store=True)
    first, second, _ = provider.requests
    assert (cap_of(first), first.query, b"dear" in first.raw) == (8192, {}, False)
    assert (cap_of(second), second.body["stream_options"]) == (9, {"include_usage": True})
    assert "prompt_tokens" not in hidden.text
    assert [request.body["store"] for request in provider.requests] == [False] * 3


def test_what_only_looks_like_a_refused_field_is_text(account, provider):
    provider.default = Reply("Hi")
    call = {"type": "tool_use", "id": "1", "name": "f", "input": STORED_FILE}
    assert account.call("messages", container=None, **says("messages", call)).status_code == 200
    assert (
        account.call("gemini", **says("contents", {"functionCall": {"args": STORED_VIDEO}})).status_code
        == 200
    )


def test_a_thinking_budget_beyond_the_models_output(account):
    reply = account.call("messages", cap=20000, thinking={"type": "enabled", "budget_tokens": 10000})
    assert "below 8192" in reply.json()["error"]["message"]


def test_the_operator_can_allow_a_field(gateway, provider):
    model = add_model(provider=add_provider(urls=provider.urls, extra_fields=["guided_json"]))
    provider.script(Reply("Hi"))
    gateway.account(models=[model]).call(model=model, guided_json={"type": "object"})
    assert provider.requests[0].body["guided_json"] == {"type": "object"}

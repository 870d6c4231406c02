"""The official SDKs, with only the base URL and the key changed."""

from decimal import Decimal

import anthropic
import openai
import pytest
from google import genai

from tests.support.gateway import cost
from tests.support.provider import FORMATS, Reply, ToolCall, Usage

TEXT = "Hello from the model"
ASK = [{"role": "user", "content": "Hi"}]
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
ERRORS = (openai.APIError, anthropic.APIError, genai.errors.APIError)


def clients(url, key):
    return (
        openai.OpenAI(base_url=url + "/v1", api_key=key),
        anthropic.Anthropic(base_url=url, api_key=key),
        genai.Client(api_key=key, http_options={"base_url": url}),
    )


def answer(account, format, stream, key=None):
    gpt, claude, gemini = clients(account.url, key or account.key)
    match format, stream:
        case "chat", False:
            return gpt.chat.completions.create(model=format, messages=ASK).choices[0].message.content
        case "chat", True:
            chunks = gpt.chat.completions.create(model=format, messages=ASK, stream=True)
            return "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
        case "responses", False:
            return gpt.responses.create(model=format, input="Hi").output_text
        case "responses", True:
            with gpt.responses.stream(model=format, input="Hi") as events:
                return events.get_final_response().output_text
        case "messages", False:
            return claude.messages.create(model=format, max_tokens=99, messages=ASK).content[0].text
        case "messages", True:
            with claude.messages.stream(model=format, max_tokens=99, messages=ASK) as events:
                return events.get_final_text()
        case "gemini", False:
            return gemini.models.generate_content(model=format, contents="Hi").text
        case "gemini", True:
            return "".join(
                c.text or "" for c in gemini.models.generate_content_stream(model=format, contents="Hi")
            )


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("stream", [False, True])
def test_an_answer(account, provider, format, stream):
    provider.script(Reply(TEXT))
    assert answer(account, format, stream) == TEXT
    [call] = account.calls()
    assert (Decimal(call["credits"]), call["estimated"]) == (cost(Usage()), False)
    assert call["client_version"]


@pytest.mark.parametrize("format", FORMATS)
def test_errors_are_raised_with_their_message(gateway, provider, format):
    with pytest.raises(ERRORS, match="API key is unknown"):
        answer(gateway.account(), format, False, key="tbk_wrong")
    with pytest.raises(ERRORS, match="credits are spent"):
        answer(gateway.account(allowance=0), format, True)
    provider.script(Reply(TEXT, drop_last=3))
    with pytest.raises(ERRORS, match="ended early"):
        answer(gateway.account(), format, True)


def test_usage_reaches_a_chat_client_that_asks(account, provider):
    provider.script(Reply(TEXT))
    gpt = clients(account.url, account.key)[0]
    asked = {"stream": True, "stream_options": {"include_usage": True}}
    assert (
        list(gpt.chat.completions.create(model="chat", messages=ASK, **asked))[-1].usage.total_tokens == 120
    )


def test_a_tool_round_trip(account, provider):
    gpt, claude, gemini = clients(account.url, account.key)
    call = Reply(calls=[ToolCall("weather", {"city": "Oslo"})], thinking="Look it up")
    provider.script(*[call, Reply(TEXT)] * 4)

    options = {"model": "chat", "tools": [{"type": "function", "function": {"name": "weather"}}]}
    message = gpt.chat.completions.create(messages=ASK, **options).choices[0].message
    result = {"role": "tool", "tool_call_id": message.tool_calls[0].id, "content": "rain"}
    gpt.chat.completions.create(messages=[*ASK, message, result], **options)

    options = {"model": "responses", "tools": [{"type": "function", "name": "weather", "parameters": SCHEMA}]}
    items = gpt.responses.create(input=ASK, **options).output
    result = {"type": "function_call_output", "call_id": items[-1].call_id, "output": "rain"}
    gpt.responses.create(input=[*ASK, *items, result], **options)

    options = {"model": "messages", "max_tokens": 99, "tools": [{"name": "weather", "input_schema": SCHEMA}]}
    blocks = claude.messages.create(messages=ASK, **options).content
    result = {"type": "tool_result", "tool_use_id": blocks[-1].id, "content": "rain"}
    turn = [{"role": "assistant", "content": blocks}, {"role": "user", "content": [result]}]
    claude.messages.create(messages=[*ASK, *turn], **options)

    def weather(city: str) -> str:
        return "rain"

    assert (
        gemini.models.generate_content(model="gemini", contents="Hi", config={"tools": [weather]}).text
        == TEXT
    )

    followups = provider.requests[1::2]
    assert [b"rain" in request.raw for request in followups] == [True] * 4
    assert [call.signature.encode() in request.raw for request in followups[1:]] == [True] * 3


def test_listing_models(account):
    gpt, claude, gemini = clients(account.url, account.key)
    assert (
        [model.id for model in gpt.models.list()] == [model.id for model in claude.models.list()] == FORMATS
    )
    assert gpt.models.retrieve("chat").id == "chat"
    assert [model.name for model in gemini.models.list()] == ["models/gemini"]
    assert gemini.models.get(model="gemini").output_token_limit == 8192

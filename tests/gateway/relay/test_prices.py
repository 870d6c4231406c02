"""What is held for a request, and which rates price it."""

import base64
import io
import os
import wave
from decimal import Decimal

import pytest
from PIL import Image
from pypdf import PdfWriter

from billing.models import Call
from tests.support.gateway import PRICE, add_model, code_of
from tests.support.provider import Reply, Usage
from tests.support.wire import sse

DOUBLE = {name: rate * 2 for name, rate in PRICE.items()}


@pytest.fixture
def call(gateway, provider):
    """Makes one call to a new model, and returns its row."""

    def make(format, reply, model=None, **fields):
        name = add_model(**model or {})
        provider.script(reply)
        answer = gateway.account(models=[name]).call(format, model=name, **fields)
        assert answer.status_code == 200, answer.text
        return Call.objects.get(pk=answer.headers["tollbridge-call"])

    return make


def test_an_exact_cost_that_outruns_the_allowance(gateway, provider):
    account = gateway.account(allowance=2, credits=100)
    provider.script(Reply("Hi", usage=Usage(3, 0, 12_304, 550)))
    account.call("messages", stream=True)
    assert account.calls()[0]["credits"] == "5.4399"
    usage = account.usage()
    assert (usage["allowance_left"], usage["credits"], usage["used"]) == ("0", "96.5601", "5.4399")


def test_cost_beyond_the_balance_is_the_operators_shortfall(gateway, provider):
    account = gateway.account(allowance=1)
    provider.script(Reply("Hi", usage=Usage(0, 0, 0, 1000)))
    call = Call.objects.get(pk=account.call().headers["tollbridge-call"])
    assert (call.credits, call.shortfall, account.usage()["available"]) == (1_000_000, 500_000, "0")


def test_the_providers_own_cost_is_recorded(call):
    row = call("chat", Reply("Hi", usage=Usage(10, 0, 0, 1)), {"cost": {"input": 100, "output": 500}})
    assert (row.credits, row.provider_cost) == (4500, 1500)


@pytest.mark.parametrize(
    ("format", "switch"),
    [
        ("chat", {"service_tier": "fast"}),
        ("responses", {"service_tier": "priority"}),
        ("messages", {"speed": "fast"}),
        ("gemini", {"serviceTier": "priority"}),
    ],
)
def test_the_fast_variant_has_its_own_price(call, format, switch):
    plain, fast = (call(format, Reply("Hi"), {"fast_price": DOUBLE}, **fields) for fields in ({}, switch))
    assert fast.credits == 2 * plain.credits
    assert fast.hold >= 2 * plain.hold


def test_a_fast_call_served_at_the_ordinary_speed_costs_the_ordinary_price(call):
    usage = {"service_tier": "default", "choices": [], "usage": {"prompt_tokens": 1, "completion_tokens": 1}}
    reply = Reply(raw=[sse(usage), b"data: [DONE]\n\n"])
    assert call("chat", reply, {"fast_price": DOUBLE}, stream=True, service_tier="fast").credits == 1800


def test_a_long_prompt_prices_the_whole_call_at_its_tier(call):
    model = {"price": PRICE | {"tiers": [DOUBLE | {"above": 1000}]}}
    assert call("chat", Reply("Hi", usage=Usage(400, 600, 0, 10)), model).credits == 153_000
    long = call("chat", Reply("Hi", usage=Usage(400, 601, 0, 10)), model, prompt="word " * 1000, cap=10)
    assert (long.credits, long.rates["output"]) == (306_060, "3000")
    assert long.hold > 1000 * 750


def test_one_hour_cache_writes_have_their_own_price(call):
    usage = {"cache_creation_input_tokens": 30, "cache_creation": {"ephemeral_1h_input_tokens": 20}}
    events = [{"type": "message_start", "message": {"usage": usage}}]
    events += [{"type": "message_delta", "usage": {"output_tokens": 0}}, {"type": "message_stop"}]
    model, prompt = {"price": PRICE | {"cache_write_1h": 700}}, "1" * 10_000
    mark = {"type": "ephemeral", "ttl": "1h"}
    row = call(
        "messages",
        Reply(raw=[*map(sse, events)]),
        model,
        stream=True,
        prompt=prompt,
        cap=1,
        cache_control=mark,
    )
    assert row.credits == 10 * 375 + 20 * 700
    assert row.hold > 10_000 * 700


def png(side):
    Image.frombytes("RGB", (side, side), os.urandom(3 * side * side)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def pdf(pages):
    writer = PdfWriter()
    for _ in range(pages):
        writer.add_blank_page(100, 100)
    writer.write(file := io.BytesIO())
    return file.getvalue()


def wav(seconds):
    with wave.open(file := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 1, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000 * seconds))
    return file.getvalue()


def attached(format, mime, content):
    data = base64.b64encode(content).decode()
    url, image = f"data:{mime};base64,{data}", mime.startswith("image")
    if format == "gemini":
        return {"contents": [{"parts": [{"inline_data": {"mime_type": mime, "data": data}}]}]}
    part = {
        "chat": {"type": "image_url", "image_url": {"url": url}}
        if image
        else {"type": "file", "file": {"file_data": url}},
        "responses": {"type": "input_image", "image_url": url}
        if image
        else {"type": "input_file", "file_data": url},
        "messages": {"type": "image" if image else "document", "source": {"type": "base64", "data": data}},
    }[format]
    return {"input" if format == "responses" else "messages": [{"role": "user", "content": [part]}]}


@pytest.mark.parametrize("format", ["chat", "responses", "messages", "gemini"])
def test_media_is_held_by_pixels_and_pages_not_by_its_bytes(call, format):
    for mime, content, tokens in [
        ("image/png", png(1200), 3600),
        ("image/png", b"not an image" * 100_000, 16_000),
        ("application/pdf", pdf(7), 35_000),
        ("application/pdf", b"not a document", 200_000),
    ]:
        held = call(format, Reply("Hi"), cap=1, **attached(format, mime, content)).hold
        assert tokens < Decimal(held) / 375 < tokens + 200


def test_audio_is_held_by_duration_where_the_model_takes_it(call, account):
    sound = attached("gemini", "audio/wav", wav(60))
    assert 3000 < call("gemini", Reply("Hi"), {"inputs": ["text", "audio"]}, cap=1, **sound).hold / 375 < 3200
    assert code_of(account.call("gemini", **sound), "gemini") == "input_not_supported"


def test_a_documents_estimate_grows_with_its_pages(call):
    row = call("chat", Reply("Hi", usage=None), **attached("chat", "application/pdf", pdf(30)))
    assert 50_000 <= row.fresh_input < 50_100

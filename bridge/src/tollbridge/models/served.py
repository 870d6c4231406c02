"""What a provider says of itself: its models and their context windows."""

import asyncio
import re

import httpx2
import msgspec

from tollbridge.config import Format
from tollbridge.errors import RequestError
from tollbridge.models.providers import Provider
from tollbridge.network import (
    USER_AGENT,
    TokenSource,
    is_loopback,
    key_header,
    open_client,
    refusal,
    unreachable,
    without_key,
)

REMOTE_SECONDS = 10.0
LOCAL_SECONDS = 2.0
PATHS: dict[Format, str] = {
    "chat": "/models",
    "responses": "/models",
    "messages": "/v1/models?limit=1000",
    "gemini": "/v1beta/models?pageSize=1000",
}
NOT_FOR_CHAT = re.compile(
    r"(?i)embed|rerank|moderation|whisper|transcribe|realtime|dall-e|\b(tts|image|sora)\b"
)


class _Entry(msgspec.Struct):
    """Each server has its own word for the context window."""

    id: str | None = None
    name: str | None = None
    context_length: int | None = None
    context_window: int | None = None
    max_context_length: int | None = None
    max_model_len: int | None = None
    max_input_tokens: int | None = None
    input_token_limit: int | None = msgspec.field(default=None, name="inputTokenLimit")
    methods: list[str] | None = msgspec.field(default=None, name="supportedGenerationMethods")

    @property
    def context(self) -> int | None:
        sizes = (self.max_model_len, self.context_length, self.context_window, self.max_context_length)
        return next((n for n in (*sizes, self.max_input_tokens, self.input_token_limit) if n and n > 0), None)


class _Page(msgspec.Struct):
    data: list[_Entry] | None = None
    models: list[_Entry] | None = None


async def served_models(provider: Provider, token: TokenSource | None) -> dict[str, int | None]:
    """Each model that can chat, and its context window if the provider gives it."""
    url = provider.checked_url(carries_key=token is not None) + PATHS[provider.format]
    served = await _fetch(url, provider.format, token)
    return {name: context for name, context in served.items() if not NOT_FOR_CHAT.search(name)}


async def served_context(
    vendor: str, base_url: str, wire_format: Format, model: str, token: TokenSource | None
) -> int | None:
    """Only servers that are known to give it are asked. Ollama does so while the model is loaded."""
    if vendor not in ("ollama", "vllm", "google", "mistral"):
        return None
    url = base_url.removesuffix("/v1") + "/api/ps" if vendor == "ollama" else base_url + PATHS[wire_format]
    try:
        served = await _fetch(url, wire_format, token)
    except RequestError:  # the call itself will say what is wrong with the server
        return None
    return served.get(model) or served.get(f"{model}:latest")


async def _fetch(url: str, wire_format: Format, token: TokenSource | None) -> dict[str, int | None]:
    key = await token(None) if token else None
    headers = {"User-Agent": USER_AGENT} | (key_header(wire_format, key) if key else {})
    if wire_format == "messages":
        headers["anthropic-version"] = "2023-06-01"
    seconds = LOCAL_SECONDS if is_loopback(url) else REMOTE_SECONDS
    try:
        async with open_client(url, seconds) as client, asyncio.timeout(seconds):
            response = await client.get(url, headers=headers)
    except (TimeoutError, httpx2.TimeoutException):
        raise unreachable(url, TimeoutError(f"no answer in {seconds:g} seconds")) from None
    except httpx2.RequestError as error:
        raise unreachable(url, error) from error
    no_list = RequestError("no_list", f"{url} gives no list of models.")
    if response.status_code in (404, 405, 501):
        raise no_list
    if not response.is_success:
        raise without_key(refusal(response), key)
    try:
        page: _Page | list[_Entry] = msgspec.json.decode(
            response.content, type=_Page | list[_Entry], strict=False
        )
    except msgspec.DecodeError:
        raise no_list from None
    return {
        name: entry.context
        for entry in (page if isinstance(page, list) else page.data or page.models or [])
        if (name := entry.id or (entry.name or "").removeprefix("models/"))
        and (entry.methods is None or "generateContent" in entry.methods)
    }

"""The models that a person can choose from: their plan's, and those of the providers they have set up."""

import asyncio
from collections.abc import Awaitable
from dataclasses import dataclass, field

import httpx2
import msgspec

from tollbridge.account.choice import choose_gateway, has_gateway_credentials
from tollbridge.config import Config, Format
from tollbridge.errors import BridgeError
from tollbridge.home import Home
from tollbridge.models.facts import look_up
from tollbridge.models.keys import key_source, provider_token
from tollbridge.models.price import Price
from tollbridge.models.providers import Provider, find_provider, provider_names
from tollbridge.network import USER_AGENT, is_loopback, key_header, open_client, refusal, unreachable

REMOTE_SECONDS = 10.0
LOCAL_SECONDS = 2.0
PATHS: dict[Format, str] = {
    "chat": "/models",
    "responses": "/models",
    "messages": "/v1/models?limit=1000",
    "gemini": "/v1beta/models?pageSize=1000",
}


@dataclass(frozen=True)
class ListedModel:
    id: str  # as `choose_endpoint` takes it
    family: str
    context: int | None = None
    price: Price | None = None
    default: bool = False


@dataclass(frozen=True)
class Listing:
    models: list[ListedModel] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # one for each source that could not be listed


async def list_models(config: Config, home: Home, only: str | None = None) -> Listing:
    """Asks all sources at once, or the provider named `only`. One that fails is a problem, not an error."""
    sources: list[Awaitable[Listing]] = []
    if not only and has_gateway_credentials(home):
        sources.append(_of_gateway(config, home))
    for name in [only] if only else provider_names(config):
        provider = find_provider(name, config)
        is_chosen = (config.model or "").startswith(f"{name}/")
        if only or is_chosen or name in config.providers or key_source(provider, home):
            sources.append(_of_provider(provider, config, home))
    parts = await asyncio.gather(*sources)
    return Listing([m for part in parts for m in part.models], [p for part in parts for p in part.problems])


async def _of_gateway(config: Config, home: Home) -> Listing:
    try:
        models = await choose_gateway(home).models()
    except BridgeError as error:
        return Listing(problems=[str(error)])
    default = config.model or next((model.id for model in models if model.default), None)
    return Listing([ListedModel(m.id, m.family, m.context, m.price, m.id == default) for m in models])


async def _of_provider(provider: Provider, config: Config, home: Home) -> Listing:
    problems, prefix = [], f"{provider.name}/"
    try:
        served = await served_models(provider, home)
    except BridgeError as error:
        served = {}
        problems.append(f"{provider.name}: {error} Its models can still be typed as {prefix}MODEL.")
    if config.model and config.model.startswith(prefix):
        served.setdefault(config.model.removeprefix(prefix), None)
    models = []
    for name, context in sorted(served.items()):
        facts = look_up(provider, name)
        context = provider.context or context or facts.context
        models.append(ListedModel(prefix + name, name, context, facts.price, prefix + name == config.model))
    return Listing(models, problems)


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
        return next(filter(None, (*sizes, self.max_input_tokens, self.input_token_limit)), None)


class _Page(msgspec.Struct):
    data: list[_Entry] | None = None
    models: list[_Entry] | None = None


async def served_models(provider: Provider, home: Home) -> dict[str, int | None]:
    """The provider's own list: each model, and its context window if that is given."""
    token = await provider_token(provider, home)
    url = provider.checked_url(carries_key=token is not None) + PATHS[provider.format]
    headers = {"User-Agent": USER_AGENT} | (key_header(provider.format, await token(None)) if token else {})
    if provider.format == "messages":
        headers["anthropic-version"] = "2023-06-01"
    seconds = LOCAL_SECONDS if is_loopback(url) else REMOTE_SECONDS
    try:
        async with open_client(url, seconds) as client, asyncio.timeout(seconds):
            response = await client.get(url, headers=headers)
    except (TimeoutError, httpx2.TimeoutException):
        raise BridgeError(f"{provider.origin} did not answer in {seconds:g} seconds.") from None
    except httpx2.RequestError as error:
        raise BridgeError(f"{unreachable(provider.origin, error)}.") from error
    no_list = BridgeError(f"{provider.base_url} gives no list of models.")
    if response.status_code in (404, 405, 501):
        raise no_list
    if not response.is_success:
        raise BridgeError(f"{str(refusal(response)).rstrip('.')}.")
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

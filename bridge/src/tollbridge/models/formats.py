"""A pydantic-ai model for each wire format. Each builder imports its own SDK, which takes a second or more.

pydantic-ai tells a model's abilities from its name. So it is given the family, and a gateway's alias
appears only on the wire.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

import httpx2
from pydantic_ai.models import Model

from tollbridge.config import Format
from tollbridge.models.endpoint import Endpoint

if TYPE_CHECKING:
    from openai import AsyncOpenAI

# The SDKs insist on a key and would look for one in the environment. ModelClient sets the real one.
NO_KEY = "unset"


def _openai_client(endpoint: Endpoint, http: httpx2.AsyncClient) -> "AsyncOpenAI":
    from openai import AsyncOpenAI

    return AsyncOpenAI(base_url=endpoint.base_url, api_key=NO_KEY, http_client=http, max_retries=0)


def _chat(endpoint: Endpoint, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.models.openrouter import OpenRouterModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.deepseek import DeepSeekProvider
    from pydantic_ai.providers.ollama import OllamaProvider
    from pydantic_ai.providers.openai import OpenAIProvider
    from pydantic_ai.providers.openrouter import OpenRouterProvider

    client, alias = _openai_client(endpoint, http), {"model": endpoint.model}
    profile = OpenAIModelProfile(
        openai_chat_streaming_requires_finish_reason=True,  # or a stream that was cut looks complete
        openai_chat_streaming_repeats_usage_totals=True,  # usage is a running total, which Groq sends twice
    )
    if endpoint.vendor == "openrouter" and "/" in endpoint.family:
        return OpenRouterModel(
            endpoint.family,
            provider=OpenRouterProvider(openai_client=client),
            profile=profile,
            settings={"extra_body": alias, "cache": True},
        )
    providers: dict[str, type[DeepSeekProvider | OllamaProvider | OpenAIProvider]]
    providers = {"deepseek": DeepSeekProvider, "ollama": OllamaProvider}
    provider = providers.get(endpoint.vendor, OpenAIProvider)(openai_client=client)
    return OpenAIChatModel(
        endpoint.family, provider=provider, profile=profile, settings={"extra_body": alias}
    )


def _responses(endpoint: Endpoint, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.openai import OpenAIResponsesModel, OpenAIResponsesModelSettings
    from pydantic_ai.providers.openai import OpenAIProvider

    settings = OpenAIResponsesModelSettings(
        extra_body={"model": endpoint.model},
        openai_store=False,
        openai_send_reasoning_ids=True,
        openai_prompt_cache_diagnostics=False,  # it would refer to an earlier response by id
    )
    provider = OpenAIProvider(openai_client=_openai_client(endpoint, http))
    return OpenAIResponsesModel(endpoint.family, provider=provider, settings=settings)


def _messages(endpoint: Endpoint, http: httpx2.AsyncClient) -> Model:
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel, AnthropicModelSettings
    from pydantic_ai.providers.anthropic import AnthropicProvider

    settings = AnthropicModelSettings(
        extra_body={"model": endpoint.model},
        max_tokens=endpoint.max_output,
        anthropic_cache_instructions=True,
        anthropic_cache_messages=True,
    )
    client = AsyncAnthropic(base_url=endpoint.base_url, api_key=NO_KEY, http_client=http, max_retries=0)
    return AnthropicModel(
        endpoint.family, provider=AnthropicProvider(anthropic_client=client), settings=settings
    )


def _gemini(endpoint: Endpoint, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    # Here the model's name is part of the URL, so the family goes in as a profile instead.
    return GoogleModel(
        endpoint.model,
        provider=GoogleProvider(base_url=endpoint.base_url, api_key=NO_KEY, http_client=http),
        profile=GoogleProvider.model_profile(endpoint.family),
    )


BUILDERS: dict[Format, Callable[[Endpoint, httpx2.AsyncClient], Model]] = {
    "chat": _chat,
    "responses": _responses,
    "messages": _messages,
    "gemini": _gemini,
}

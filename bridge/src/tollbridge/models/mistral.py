"""Mistral streams its thinking as parts of `content`, which pydantic-ai's Chat model drops."""

from collections.abc import AsyncIterator

from openai.types.chat import ChatCompletionChunk
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIStreamedResponse


class _Stream(OpenAIStreamedResponse):
    async def validate_chunks(self) -> AsyncIterator[ChatCompletionChunk]:
        async for chunk in super().validate_chunks():
            for choice in chunk.choices or ():
                if choice.delta and (thought := _thought(choice.delta.content)):
                    choice.delta = choice.delta.model_copy(update={"reasoning": thought})
            yield chunk


def _thought(content: object) -> str:
    parts = content if isinstance(content, list) else ()
    pieces = (piece for part in parts if isinstance(part, dict) for piece in part.get("thinking", ()))
    return "".join(piece.get("text", "") for piece in pieces)


class MistralChatModel(OpenAIChatModel):
    @property
    def streamed_response_cls(self) -> type[OpenAIStreamedResponse]:
        return _Stream

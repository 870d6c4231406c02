"""Two estimates of a call: a cautious one to hold, and a fair one to charge when usage is missing."""

import string
from collections.abc import Sequence
from dataclasses import dataclass

from billing.prices import Tokens
from gateway.relay.media import Media, tokens_of
from gateway.relay.meter import Meter

BYTES_PER_TOKEN = 4
HIDDEN_TOKENS_PER_SECOND = 50
TOOL_PREAMBLE_TOKENS = 600  # Providers add instructions of their own when there are tools.
PROSE = (string.ascii_lowercase + " ").encode()


@dataclass(frozen=True, slots=True)
class PromptSize:
    cautious: int
    fair: int


def _most_tokens(text: bytes) -> int:
    # Words take several bytes a token. Digits, marks, capitals and other scripts can take one each.
    dense = len(text.translate(None, PROSE))
    return dense + (len(text) - dense) // 3


def prompt_size(encoded: bytes, media: Sequence[Media], has_tools: bool, context: int) -> PromptSize:
    inline = "".join(item.data for item in media).encode()
    media_tokens = min(context, sum(tokens_of(item, context) for item in media))
    text_tokens = _most_tokens(encoded) - _most_tokens(inline)
    return PromptSize(
        cautious=text_tokens + media_tokens + TOOL_PREAMBLE_TOKENS * has_tools,
        # The media figures are upper bounds, at about three times the usual.
        fair=(len(encoded) - len(inline)) // BYTES_PER_TOKEN + min(media_tokens // 3, 5_000 * len(media)),
    )


def fair_tokens(
    meter: Meter, prompt: PromptSize, cache_share: float, unseen_seconds: float, cap: int
) -> Tokens:
    """Keeps what the provider reported, and fills in the rest from what was sent and received."""
    cached = int(prompt.fair * cache_share)
    tokens = meter.tokens or Tokens(fresh_input=prompt.fair - cached, cache_read=cached)
    thinking = max(meter.thought_length // BYTES_PER_TOKEN, int(unseen_seconds * HIDDEN_TOKENS_PER_SECOND))
    answer = -(-meter.answer_length // BYTES_PER_TOKEN)
    tokens.output = max(tokens.output, min(cap, thinking + answer))
    return tokens

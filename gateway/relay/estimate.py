"""Two estimates of a call: a cautious one to hold, and a fair one to charge when usage is missing."""

import string
from collections.abc import Sequence
from dataclasses import dataclass

from billing.prices import Tokens
from gateway.relay.history import LastCall
from gateway.relay.media import TOKENS_PER_PAGE, Media, tokens_of, unmeasured_tokens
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
    measured = [tokens_of(item) for item in media]
    most = sum(
        unmeasured_tokens(item, context) if n is None else n for item, n in zip(media, measured, strict=True)
    )
    # The media figures are upper bounds, at about three times the usual.
    usual = sum(TOKENS_PER_PAGE if n is None else n // 3 for n in measured)
    text_tokens = _most_tokens(encoded) - _most_tokens(inline)
    return PromptSize(
        cautious=text_tokens + min(context, most) + TOOL_PREAMBLE_TOKENS * has_tools,
        fair=(len(encoded) - len(inline)) // BYTES_PER_TOKEN + min(context, usual),
    )


def fair_tokens(meter: Meter, prompt: PromptSize, last: LastCall, unseen_seconds: float, cap: int) -> Tokens:
    """Keeps what the provider reported, and fills in the rest from what was sent and received."""
    cached = last.cached_part(prompt.fair)
    tokens = meter.tokens or Tokens(fresh_input=prompt.fair - cached, cache_read=cached)
    thinking = max(meter.thought_length // BYTES_PER_TOKEN, int(unseen_seconds * HIDDEN_TOKENS_PER_SECOND))
    answer = -(-meter.answer_length // BYTES_PER_TOKEN)
    tokens.output = max(tokens.output, min(cap, thinking + answer))
    return tokens

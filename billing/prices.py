"""Token counts, the rates that apply to them, and what they cost."""

import math
from decimal import Decimal

from msgspec import Struct

from billing.amounts import plain

HIGHEST_RATE = 10_000_000


class Tokens(Struct):
    """Four counts that do not overlap. `cache_write_1h` is the part of `cache_write` kept for an hour."""

    fresh_input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0
    cache_write_1h: int = 0

    @property
    def prompt(self) -> int:
        return self.fresh_input + self.cache_read + self.cache_write


class Rates(Struct, frozen=True):
    """Credits per million tokens, which is also millionths of a credit per token."""

    input: Decimal
    cache_read: Decimal
    cache_write: Decimal
    cache_write_1h: Decimal
    output: Decimal

    def cost(self, tokens: Tokens) -> int:
        return math.ceil(
            tokens.fresh_input * self.input
            + tokens.cache_read * self.cache_read
            + (tokens.cache_write - tokens.cache_write_1h) * self.cache_write
            + tokens.cache_write_1h * self.cache_write_1h
            + tokens.output * self.output
        )

    def as_text(self) -> dict[str, str]:
        return {name: plain(getattr(self, name)) for name in self.__struct_fields__}


class BasePrice(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    input: Decimal
    output: Decimal
    cache_read: Decimal | None = None
    cache_write: Decimal | None = None
    cache_write_1h: Decimal | None = None

    def __post_init__(self) -> None:
        for name in Rates.__struct_fields__:
            rate = getattr(self, name)
            if rate is not None and not (rate.is_finite() and 0 <= rate <= HIGHEST_RATE):
                raise ValueError(f"`{name}` must be between 0 and {HIGHEST_RATE} credits per million tokens")

    def own_rates(self) -> Rates:
        read = self.input if self.cache_read is None else self.cache_read
        write = self.input if self.cache_write is None else self.cache_write
        # Anthropic, which offers one-hour writes, bills them at twice the input rate.
        write_1h = max(write, 2 * self.input) if self.cache_write_1h is None else self.cache_write_1h
        return Rates(self.input, read, write, write_1h, self.output)


class Tier(BasePrice, frozen=True, kw_only=True):
    """Prices the whole of a call whose prompt has more than `above` tokens."""

    above: int


class Price(BasePrice, frozen=True, kw_only=True):
    tiers: tuple[Tier, ...] = ()

    def rates(self, prompt_tokens: int) -> Rates:
        reached = (tier for tier in self.tiers if prompt_tokens > tier.above)
        tier = max(reached, key=lambda tier: tier.above, default=None)
        return (tier or self).own_rates()

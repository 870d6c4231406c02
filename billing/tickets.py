"""What the relay and the ledger say to each other about a call."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from uuid import UUID, uuid4

from accounts.callers import Caller
from billing.prices import Rates, Tokens


@dataclass(frozen=True, slots=True)
class Origin:
    """What a client says about itself."""

    chat: UUID | None = None
    run: UUID | None = None
    installation: UUID | None = None
    version: str = ""
    platform: str = ""


@dataclass(frozen=True, slots=True)
class Limit:
    holder: str  # "user:ID" for a plan's limit, "key:ID" for a key's own.
    per_minute: bool  # Else at once.
    most: int


@dataclass(frozen=True, slots=True)
class Throttle:
    limit: Limit
    seconds: int


@dataclass(frozen=True, slots=True)
class Ask:
    """A request for a hold on the input plus between `least_output` and `most_output` tokens."""

    wallet_id: int
    caller: Caller
    model: str
    format: str
    input_cost: int
    output_rate: Decimal
    least_output: int
    most_output: int
    origin: Origin = Origin()
    limits: Sequence[Limit] = ()
    call_id: UUID = field(default_factory=uuid4)


@dataclass(frozen=True, slots=True)
class Ticket:
    """A committed hold."""

    call_id: UUID
    wallet_id: int
    caller: Caller
    period: str
    hold: int
    output_cap: int = 0


@dataclass(frozen=True, slots=True)
class Denial:
    holder: str  # Whose room was too small: the wallet's, a member's or a key's.
    only_holds: bool  # The call would fit if other calls' holds were released.
    needed: int
    room: int
    resets_at: datetime


@dataclass(frozen=True, slots=True)
class Outcome:
    ticket: Ticket
    status: str
    cost: int = 0
    tokens: Tokens = field(default_factory=Tokens)
    rates: Rates | None = None
    estimated: bool = False
    provider_cost: int = 0
    route: str = ""
    error: str = ""
    first_byte_ms: int | None = None
    duration_ms: int | None = None

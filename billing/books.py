"""The ledger's arithmetic, with no database in it.

Holds are pooled. A period's holds are covered by what is left of its allowance, and the excess by
the wallet's credits, where it is counted as `reserved`. So a charge always spends the allowance
first, whichever call ends first, and still cannot take what another hold needs.
"""

from dataclasses import dataclass
from typing import NamedTuple

WHOLE_WALLET = "wallet"


@dataclass(slots=True)
class Funds:
    wallet_id: int
    credits: int
    reserved: int
    plan_allowance: int
    plan_period: str


@dataclass(slots=True)
class Count:
    """A row of `Tally`. Only the whole wallet's has an allowance."""

    allowance: int = 0
    allowance_used: int = 0
    used: int = 0
    held: int = 0
    turned_away: bool = False

    @property
    def left(self) -> int:
        return self.allowance - self.allowance_used

    @property
    def excess(self) -> int:
        return max(0, self.held - self.left)


class Share(NamedTuple):
    """The count and the cap of one member or key."""

    holder: str
    tally: Count
    cap: int | None


class Room(NamedTuple):
    holder: str
    now: int
    without_holds: int


class Charge(NamedTuple):
    allowance: int
    credits: int


@dataclass(slots=True)
class Book:
    """One wallet in one period, as one caller may spend from it."""

    funds: Funds
    whole: Count
    shares: list[Share]

    def follow_plan(self) -> None:
        """Takes on a changed allowance, without uncovering what is already spent or held."""
        committed = min(self.whole.allowance, self.whole.allowance_used + self.whole.held)
        before = self.whole.excess
        self.whole.allowance = max(self.funds.plan_allowance, committed)
        self.funds.reserved += self.whole.excess - before

    @property
    def available(self) -> int:
        return max(0, self.whole.left - self.whole.held) + self.funds.credits - self.funds.reserved

    def rooms(self) -> list[Room]:
        """What the wallet, and each cap, still allows."""
        return [Room(WHOLE_WALLET, self.available, self.whole.left + self.funds.credits)] + [
            Room(holder, max(0, cap - tally.used - tally.held), max(0, cap - tally.used))
            for holder, tally, cap in self.shares
            if cap is not None
        ]

    def hold(self, amount: int) -> None:
        self._move(held=amount)

    def settle(self, hold: int, cost: int) -> Charge:
        """Releases `hold` and charges as much of `cost` as there is room for."""
        self._move(held=-hold)
        # The call keeps its claim to its own hold even if a cap has been lowered since.
        charge = min(cost, max(hold, min(room.now for room in self.rooms())))
        from_allowance = min(charge, self.whole.left)
        self.funds.credits -= charge - from_allowance
        self._move(used=charge, allowance_used=from_allowance)
        return Charge(from_allowance, charge - from_allowance)

    def _move(self, held: int = 0, used: int = 0, allowance_used: int = 0) -> None:
        before = self.whole.excess
        for tally in (self.whole, *(share.tally for share in self.shares)):
            tally.held += held
            tally.used += used
        self.whole.allowance_used += allowance_used
        self.funds.reserved += self.whole.excess - before

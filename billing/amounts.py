"""Amounts are integer millionths of a credit; people read and write them as decimal credits."""

from decimal import Decimal, InvalidOperation

MILLION = 1_000_000
MOST_CREDITS = 10**11  # Leaves room to add many such amounts in a 64-bit column.


def to_millionths(credits: str | int | Decimal) -> int:
    try:
        number = Decimal(credits)
    except InvalidOperation:
        number = Decimal("NaN")
    if not number.is_finite():
        raise ValueError(f"{credits!r} is not an amount of credits; write it like 1250 or 12.5")
    if not 0 <= number <= MOST_CREDITS:
        raise ValueError(f"{credits} is not between 0 and {MOST_CREDITS} credits")
    if number != round(number, 6):
        raise ValueError(f"{credits} has more than six decimal places")
    return int(number * MILLION)


def plain(number: Decimal) -> str:
    return f"{number.normalize():f}"


def to_credits(millionths: int) -> str:
    return plain(Decimal(millionths) / MILLION)

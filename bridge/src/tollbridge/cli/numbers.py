from decimal import Decimal


def format_credits(amount: Decimal) -> str:
    """The exact amount, without trailing zeros."""
    return f"{amount.normalize():,f}"

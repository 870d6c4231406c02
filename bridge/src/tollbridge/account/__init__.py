"""The person's account at a gateway."""

from tollbridge.account.identity import name_of_account

__all__ = ["name_of_account"]

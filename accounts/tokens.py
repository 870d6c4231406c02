"""Random secrets, of which only a hash is stored."""

import hashlib
import secrets


def new_token(prefix: str = "") -> str:
    # Letters and digits only, so that a double click selects all of it.
    return prefix + secrets.token_hex(24)


def digest(token: str) -> str:
    # A fast hash is enough: 192 random bits cannot be guessed.
    return hashlib.sha256(token.encode()).hexdigest()

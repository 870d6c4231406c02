"""Reads a list of addresses as people paste it from a mail program, a spreadsheet or a chat."""

import re

from django.core.exceptions import ValidationError
from django.core.validators import validate_email

MOST_ADDRESSES = 1000
MOST_CHARACTERS = 200_000
LONGEST_ADDRESS = 254

INVISIBLE = re.compile("[\ufeff\u200b-\u200f\u202a-\u202e\u2060]")
# The name before <an address> may itself look like an address, or hold commas if it is quoted.
QUOTED_NAME = re.compile(r'"[^"<>\n]*" ?(?=<)')
WORD = re.compile(r'<?[^\s<>()\[\]"“”]+')
LACKS_ITS_AT = re.compile(r"[\w+-]+(\.[\w+-]+)*\.[a-z]{2,}")
HEADING = re.compile(r"\be-?mail", re.IGNORECASE)


def parse_addresses(text: str, most: int = MOST_ADDRESSES) -> list[str]:
    """Each address once, in lower case. Raises if any entry is not understood, so that nobody is missed."""
    if len(text) > MOST_CHARACTERS:
        raise ValidationError(f"The list is longer than {MOST_CHARACTERS:,} characters. Send it in parts.")
    lines = [line for line in INVISIBLE.sub("", text).splitlines() if line.strip()]
    if lines and "@" not in lines[0] and HEADING.search(lines[0]):
        del lines[0]
    found: list[str] = []
    unread: list[str] = []
    for line in lines:
        pieces = [piece.strip() for piece in re.split("[,;\t]", QUOTED_NAME.sub(" ", line)) if piece.strip()]
        addresses = [_addresses_in(piece) for piece in pieces]
        is_row = sum(map(len, addresses)) == 1  # A spreadsheet's row: the other cells are names.
        for piece, own, following in zip(pieces, addresses, [*pieces[1:], ""], strict=False):
            is_name = is_row or "<" in following  # Outlook writes: Doe, Jane <jane@example.com>
            if not own and (not is_name or "<" in piece or LACKS_ITS_AT.fullmatch(piece)):
                unread.append(piece)
            for address in own:
                (found if _is_valid(address) else unread).append(address)
    if unread:
        shown = ", ".join(repr(piece[:60]) for piece in unread[:10])
        more = f" and {len(unread) - 10} more" if len(unread) > 10 else ""
        raise ValidationError(f"Not an email address: {shown}{more}. Nobody was invited.")
    unique = list(dict.fromkeys(found))
    if not unique:
        raise ValidationError("The list has no email address.")
    if len(unique) > most:
        raise ValidationError(f"The list has {len(unique):,} addresses. Send at most {most:,} at a time.")
    return unique


def _addresses_in(piece: str) -> list[str]:
    words = WORD.findall(piece)
    return [
        word.lower().strip("<'‘’").removeprefix("mailto:").rstrip(".")  # noqa: RUF001
        for word, following in zip(words, [*words[1:], ""], strict=False)
        if "@" in word and (word.startswith("<") or not following.startswith("<"))
    ]


def _is_valid(address: str) -> bool:
    try:
        validate_email(address)
    except ValidationError:
        return False
    return len(address) <= LONGEST_ADDRESS

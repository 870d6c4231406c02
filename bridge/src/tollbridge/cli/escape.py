"""Making other people's text safe to print: a terminal obeys the control characters in it."""

import re

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# Unicode counts these fillers and selectors as printable, but they show nothing.
_BLANK = re.compile(r"[\u034f\u115f\u1160\u2800\u3164\uffa0\ufe00-\ufe0f\U000e0100-\U000e01ef]")


def _spelled(character: str) -> str:
    return character.encode("unicode_escape").decode()


def harmless(text: str) -> str:
    """For prose: spell out what could move the cursor or reorder the text, and keep the rest."""
    return _CONTROLS.sub(lambda match: _spelled(match[0]), text.replace("\r", ""))


def exact(line: str) -> str:
    """For a line that is up for approval: spell out everything invisible but spaces and tabs."""
    return "".join(c if c == "\t" or (c.isprintable() and not _BLANK.match(c)) else _spelled(c) for c in line)

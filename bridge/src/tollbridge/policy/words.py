"""Shell words as strings, in which private-use characters stand for what quoting and expansion leave."""

import re

UNKNOWN = "\U000f0100"  # a value that exists only when the command runs
LISTED = "\U000f0101"  # the name of a file that another part of the command lists
HOME = "\U000f0102"
HERE = "\U000f0103"  # the current folder
SCRATCH = "\U000f0104"  # the temporary folder
RESERVED = re.compile("[\0\ud800-\udfff\U000f0000-\U000f01ff]")

MOST_WORDS = 256
_SPECIAL = "*?[]{},~"
_QUOTE = {ord(character): 0xF0000 + ord(character) for character in _SPECIAL}
_UNQUOTE = {marked: plain for plain, marked in _QUOTE.items()}
_AS_PATTERN = _UNQUOTE | {_QUOTE[ord(character)]: f"[{character}]" for character in "*?["}
_BRACES = re.compile(r"\{([^{}]*)\}")
_BRACKETS = re.compile(r"\[[^/]+\]")


def quoted(text: str) -> str:
    """The text with nothing left in it for the shell to expand."""
    return text.translate(_QUOTE)


def plain(word: str) -> str:
    return word.translate(_UNQUOTE)


def shown(word: str) -> str:
    return RESERVED.sub("…", plain(word))


def unescape(bare: str) -> str:
    return re.sub(r"\\(.)", lambda match: quoted(match[1].strip("\n")), bare, flags=re.DOTALL)


def glob_pattern(word: str) -> str | None:
    """A pattern that matches at least what the shell's would; None for a word that is no pattern."""
    # Shells and Python read brackets differently, so they stand for anything.
    widened = _BRACKETS.sub("*", word)
    return widened.translate(_AS_PATTERN) if "*" in widened or "?" in widened else None


def expand(word: str) -> list[str]:
    """Expand braces and a leading tilde."""
    waiting, done = [word], []
    for _ in range(MOST_WORDS):
        word = waiting.pop()
        if braces := _BRACES.search(word):
            before, after = word[: braces.start()], word[braces.end() :]
            waiting += [before + choice + after for choice in reversed(_choices(braces[1]))]
        else:
            done.append(re.sub(r"^~([^/]*)", lambda user: UNKNOWN if user[1] else HOME, word))
        if not waiting:
            return done
    return [UNKNOWN]


def _choices(inside: str) -> list[str]:
    if "," in inside:
        return inside.split(",")
    if re.fullmatch(r"\d+\.\.\d+", inside):
        return inside.split("..")  # the numbers between are judged as the two ends are
    if re.fullmatch(r"(-?\d+|\w)\.\.(-?\d+|\w)(\.\.-?\d+)?", inside):
        return [UNKNOWN]
    return [quoted(f"{{{inside}}}")]


def program_name(word: str) -> str:
    """Without its folder, and as a system that ignores letter case and `.exe` would find it."""
    return re.sub(r"\.(exe|cmd|bat|com)$", "", re.split(r"[/\\]", plain(word))[-1].casefold())

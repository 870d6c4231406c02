"""Changing text without disturbing its conventions. Models see and write LF, whatever the file has."""

import difflib
import re

from tollbridge.errors import ToolError

BOM = "\ufeff"
LINE_END = r"(?:\r\n|(?<!\r)\n)"


def plain(text: str) -> str:
    """The text as the model sees it."""
    return text.removeprefix(BOM).replace("\r\n", "\n")


def split_lines(text: str) -> list[str]:
    """Lines with their endings. `str.splitlines` would also split at form feeds and the like."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def replace_once(text: str, old: str, new: str) -> str:
    pattern = LINE_END.join(re.escape(line) for line in plain(old).split("\n"))
    # A lookahead also counts matches that overlap.
    spans = [match.span(1) for match in re.finditer(f"(?=({pattern}))", text)]
    if not spans:
        message = "`old` is not in the file. Read the file and copy the text exactly, without line numbers."
        raise ToolError("edit_no_match", message)
    if len(spans) > 1:
        message = f"`old` matches {len(spans)} places. Include more of the lines around the one you mean."
        raise ToolError("edit_ambiguous", message)
    start, end = spans[0]
    return text[:start] + _restore_endings(text[start:end], plain(new), _usual_ending(text)) + text[end:]


def rewrite(text: str, new: str) -> str:
    """`new`, with the byte-order mark and the line endings of `text`."""
    mark = BOM if text.startswith(BOM) else ""
    return mark + _restore_endings(text.removeprefix(BOM), plain(new), _usual_ending(text))


def unified_diff(label: str, before: str | None, after: str) -> str:
    lines = difflib.unified_diff(
        split_lines(plain(before or "")),
        split_lines(plain(after)),
        "/dev/null" if before is None else label,
        label,
    )
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )


def _usual_ending(text: str) -> str:
    return "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"


def _restore_endings(original: str, new: str, ending: str) -> str:
    """Give new lines `ending`, and lines that survive the ending they had, since a file can mix both."""
    kept, lines = split_lines(original), split_lines(new)
    result = [line.replace("\n", ending) for line in lines]
    if set(re.findall(LINE_END, original)) - {ending}:
        matcher = difflib.SequenceMatcher(None, [line.replace("\r\n", "\n") for line in kept], lines)
        for source, target, length in matcher.get_matching_blocks():
            result[target : target + length] = kept[source : source + length]
    return "".join(result)

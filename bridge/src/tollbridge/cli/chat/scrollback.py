"""Printing above the prompt."""

import io
from collections.abc import Callable


class Scrollback(io.TextIOBase):
    """Stands in for standard output and error, and holds their text until the prompt is next drawn."""

    encoding = "utf-8"

    def __init__(self, redraw: Callable[[], None]) -> None:
        self._redraw = redraw
        self._pieces: list[str] = []

    def isatty(self) -> bool:
        return True

    def write(self, text: str) -> int:
        if text:
            self._pieces.append(text)
            self._redraw()
        return len(text)

    def take_lines(self) -> str:
        """Only whole lines: the prompt would be drawn over half of one."""
        pieces, self._pieces = self._pieces, []
        lines, newline, rest = "".join(pieces).rpartition("\n")
        if rest:
            self._pieces.insert(0, rest)
        return lines + newline

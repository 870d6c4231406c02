"""Masking output as it comes. A secret is recognised only whole, so text waits until it is."""

import re
from collections.abc import Callable

KEY_EDGE = re.compile(r"-----(BEGIN|END) [A-Z0-9 ]*PRIVATE KEY")
MOST_HELD = 64_000  # characters; far longer than any key


class MaskedLines:
    def __init__(self, mask: Callable[[str], str], show: Callable[[str], None]) -> None:
        self._mask = mask
        self._show = show
        self._held = ""

    def feed(self, text: str) -> None:
        self._held += text
        end = max(self._held.rfind("\n"), self._held.rfind("\r")) + 1
        edges = list(KEY_EDGE.finditer(self._held, 0, end))
        if edges and edges[-1][1] == "BEGIN":
            end = self._held.rfind("\n", 0, edges[-1].start()) + 1
        self._release(len(self._held) if len(self._held) - end > MOST_HELD else end)

    def finish(self) -> None:
        self._release(len(self._held))

    def _release(self, end: int) -> None:
        ready, self._held = self._held[:end], self._held[end:]
        if ready:
            self._show(self._mask(ready))

"""Cuts a stream of server-sent events, arriving in arbitrary pieces, at the ends of events."""

BLANK_LINES = (b"\n\n", b"\n\r\n")


class Framer:
    def __init__(self) -> None:
        self.rest = bytearray()

    def whole_events(self, chunk: bytes) -> bytes:
        """The bytes of every event that `chunk` completes. The rest waits for the next chunk."""
        if not self.rest and chunk.endswith(BLANK_LINES):
            return chunk
        searched = max(0, len(self.rest) - 2)
        self.rest += chunk
        found = ((self.rest.rfind(blank, searched), len(blank)) for blank in BLANK_LINES)
        end = max((at + size for at, size in found if at >= 0), default=0)
        events = bytes(self.rest[:end])
        del self.rest[:end]
        return events


def payloads(events: bytes) -> list[bytes]:
    """Each event's data. Gemini may send an error as bare lines of JSON, which count as data too."""
    found = []
    lines: list[bytes] = []
    for line in events.splitlines():
        if line.startswith(b"data:"):
            lines.append(line[5:])
        elif line.startswith((b"{", b"}", b" ")):
            lines.append(line)
        elif lines and not line:
            found.append(b"\n".join(lines))
            lines = []
    return [*found, b"\n".join(lines)] if lines else found

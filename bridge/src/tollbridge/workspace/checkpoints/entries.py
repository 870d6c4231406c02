"""What a snapshot knows of a path. Paths are relative to the workspace, with `/`; the root is ""."""

from collections.abc import Iterator
from typing import Literal

import msgspec

Reason = Literal["secret", "dependencies", "cache", "repository", "huge", "unreadable", "special"]


class Entry(msgspec.Struct, frozen=True, array_like=True):
    """Stored by position, so new fields go last and have defaults."""

    kind: Literal["file", "link", "folder", "uncovered"]
    mode: int = 0
    # The SHA-256 of a file's bytes or a link's target. For what is uncovered, only a sign of change.
    digest: bytes = b""
    size: int = 0
    reason: Reason | None = None

    @property
    def content(self) -> bytes | None:
        """The key of its stored bytes."""
        return self.digest if self.kind in ("file", "link") else None


class Change(msgspec.Struct, frozen=True):
    path: str
    before: Entry | None
    after: Entry | None


def kind_of(entry: Entry | None) -> str | None:
    return entry.kind if entry else None


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def split(path: str) -> tuple[str, str]:
    folder, _, name = path.rpartition("/")
    return folder, name


def parents(path: str) -> Iterator[str]:
    """Nearest first, without the root."""
    while path := split(path)[0]:
        yield path

"""The values in a workspace's secret files, kept current without reading the whole tree each time."""

import os
import re
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from tollbridge.errors import ToolError
from tollbridge.policy.paths import SECRETS
from tollbridge.workspace.credentials import secret_values
from tollbridge.workspace.files import read_text

MOST_FOLDERS = 20_000  # nearest to the root first
NOT_ENTERED = {".git", "node_modules", ".venv", "site-packages", "__pycache__"}
# File times are coarse: a second change this soon after the first may leave the time as it was.
SETTLED_NS = 2_000_000_000

Stamp = tuple[int, int, int] | None


@dataclass(frozen=True)
class _Listing:
    stamp: Stamp
    folders: list[str]
    secrets: list[str]


class SecretFiles:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._listings: dict[str, _Listing] = {}
        self._read: dict[str, Stamp] = {}
        self._values: set[tuple[str, str]] = set()

    def values(self) -> frozenset[tuple[str, str]]:
        """As `secret_values` gives them. One that leaves its file stays here: Git may still print it."""
        for path in self._paths():
            with suppress(OSError, ToolError):  # gone, unreadable or binary
                stamp = _stamp(path)
                if stamp is None or self._read.get(path) != stamp:
                    self._read[path] = stamp
                    self._values.update(secret_values(read_text(Path(path)) or ""))
        return frozenset(self._values)

    def _paths(self) -> Iterator[str]:
        yield str(self._root / ".git" / "config")
        waiting = deque([str(self._root)])
        for _ in range(MOST_FOLDERS):
            if not waiting:
                return
            with suppress(OSError):
                listing = self._list(waiting.popleft())
                waiting += listing.folders
                yield from listing.secrets

    def _list(self, folder: str) -> _Listing:
        stamp, listing = _stamp(folder), self._listings.get(folder)
        if stamp and listing and listing.stamp == stamp:
            return listing
        listing = _Listing(stamp, [], [])
        inside = Path(folder).relative_to(self._root)
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    if entry.name not in NOT_ENTERED:
                        listing.folders.append(entry.path)
                elif SECRETS.matches(inside / entry.name):
                    listing.secrets.append(entry.path)
        self._listings[folder] = listing
        return listing


def values_in_diff(text: str) -> Iterator[tuple[str, str]]:
    """A diff can show what a secret file held before the bridge ever saw it."""
    for section in text.split("diff --git ")[1:]:
        header, _, body = section.partition("\n")
        if any(SECRETS.matches(PurePosixPath(name.strip('"'))) for name in header.split()):
            changes = body.partition("\n@@")[2]
            yield from secret_values("\n".join(re.findall(r"(?m)^[-+ ](.*)", changes.partition("\n\n")[0])))


def _stamp(path: str) -> Stamp:
    """Changes whenever the file or the folder's list does. None while that cannot be relied on."""
    status = os.stat(path)  # noqa: PTH116 (runs for every folder, and Path objects triple the cost)
    if abs(time.time_ns() - status.st_mtime_ns) < SETTLED_NS:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_ctime_ns

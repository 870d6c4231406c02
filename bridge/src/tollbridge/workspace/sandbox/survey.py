"""Finding a folder's secrets, self-running configs and repositories, twice for every command.

Ignored files count too, so ripgrep's and Git's shortcuts do not apply. A folder is listed again only
when its change time, which no command can set, has moved.
"""

import itertools
import os
import re
import time
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from tollbridge.errors import ToolError
from tollbridge.policy.paths import DEPENDENCIES, SECRETS, SELF_RUNNING, is_build_output

MOST_FOLDERS = 200_000
# What installing packages is meant to fill. These hold no secrets either, so they are never entered.
PACKAGE_FOLDERS = frozenset(DEPENDENCIES.split()) & frozenset(SELF_RUNNING.anywhere.split())
CONFIG_STEMS = frozenset(name.partition("/")[0] for name in SELF_RUNNING.anywhere.split())


def _likely_names() -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Beginnings and endings that rule out most names far faster than the patterns they come from."""
    starts, ends = {".git"}, {".", " "}
    for kind in (SECRETS, SELF_RUNNING):
        for pattern in f"{kind.files} {kind.anywhere.replace('/', ' ')}".split():
            choices = [letters or single for letters, single in re.findall(r"\[(.+?)\]|(.)", pattern)]
            for spelling in itertools.product(*choices):
                fixed = re.split(r"[*?]", "".join(spelling))
                (starts if fixed[0] else ends).add(fixed[0] or fixed[-1])
    return tuple(starts), tuple(ends)


STARTS, ENDS = _likely_names()
LIKELY_FOLDER = re.compile("|".join(map(re.escape, f"{SECRETS.anywhere} {SELF_RUNNING.anywhere}".split())))


def is_settled(status: os.stat_result) -> bool:
    """Within one tick of the file system's clock, a further change would leave the same time."""
    tick = 20_000_000 if status.st_ctime_ns % 1_000_000_000 else 2_000_000_000
    return time.time_ns() - status.st_ctime_ns > tick


@dataclass
class Finds:
    secrets: list[Path] = field(default_factory=list)
    configs: list[Path] = field(default_factory=list)
    gits: list[Path] = field(default_factory=list)  # whatever is named .git
    closed: list[Path] = field(default_factory=list)  # folders that cannot be listed

    def add(self, other: "Finds") -> None:
        self.secrets += other.secrets
        self.configs += other.configs
        self.gits += other.gits
        self.closed += other.closed


@dataclass(slots=True)
class _Listing:
    stamp: tuple[int, int] | None
    folders: list[str]
    finds: Finds | None


class Survey:
    def __init__(self, root: Path, leave_out: Collection[Path] = ()) -> None:
        self._root = root
        self._left_out = frozenset(map(str, leave_out))
        self._listings: dict[str, _Listing] = {}

    def look(self) -> Finds:
        finds, listings, pending = Finds(), {}, [str(self._root)]
        for folder in pending:
            listing = listings[folder] = self._list(folder)
            pending += listing.folders
            if listing.finds:
                finds.add(listing.finds)
            if len(pending) > MOST_FOLDERS:
                message = f"The sandbox cannot guard more than {MOST_FOLDERS:,} folders. Open a smaller one."
                raise ToolError("sandbox_failed", message)
        self._listings = listings
        return finds

    def glance(self, depth: int, most_folders: int) -> Finds:
        """Only near the top, for a folder that is too large to walk."""
        finds, pending = Finds(), deque([(str(self._root), 0)])
        while pending and (most_folders := most_folders - 1) >= 0:
            folder, level = pending.popleft()
            listing = self._list(folder)
            finds.add(listing.finds or Finds())
            pending += [(inner, level + 1) for inner in listing.folders if level < depth]
        return finds

    def _list(self, folder: str) -> _Listing:
        try:
            status = os.lstat(folder)
            stamp = (status.st_ino, status.st_ctime_ns)
            if (known := self._listings.get(folder)) and known.stamp == stamp:
                return known
            settled = is_settled(status)
            with os.scandir(os.path.join(folder, ".")) as entries:  # noqa: PTH118 (needs search permission)
                return _Listing(stamp if settled else None, *self._sort(folder, list(entries)))
        except (FileNotFoundError, NotADirectoryError):
            return _Listing(None, [], None)
        except OSError:
            return _Listing(None, [], Finds(closed=[Path(folder)]))

    def _sort(self, folder: str, entries: list[os.DirEntry[str]]) -> tuple[list[str], Finds | None]:
        local = folder[len(str(self._root)) :].lstrip(os.sep)
        all_count = LIKELY_FOLDER.search(local.casefold())
        folders, finds = [], Finds()
        for entry in entries:
            name = entry.name.casefold()
            if name == ".git":
                finds.gits.append(Path(folder, entry.name))
            elif name in PACKAGE_FOLDERS:
                continue
            elif entry.is_dir(follow_symlinks=False):
                if (inner := f"{folder.rstrip(os.sep)}{os.sep}{entry.name}") not in self._left_out:
                    folders.append(inner)
            elif all_count or name.startswith(STARTS) or name.endswith(ENDS):
                path = PurePath(local, entry.name)
                if SECRETS.matches(path):
                    finds.secrets.append(Path(folder, entry.name))
                config = SELF_RUNNING.matches(path) and not is_build_output(path)
                if config or (name in CONFIG_STEMS and entry.is_symlink()):
                    finds.configs.append(Path(folder, entry.name))
        return folders, finds if finds != Finds() else None

"""Carrying out a plan. Each file is replaced whole, and only if it is still as the plan found it."""

# ruff: noqa: PTH101, PTH116 (these calls take open handles, which Path does not)

import os
import stat
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tollbridge.workspace.checkpoints.database import Database, digest_of
from tollbridge.workspace.checkpoints.entries import Change, Entry, kind_of, split
from tollbridge.workspace.checkpoints.plan import Plan
from tollbridge.workspace.checkpoints.snapshot import StoppedError
from tollbridge.workspace.checkpoints.tree import Folder, is_folder, reach


def restore(root: Path, plan: Plan, database: Database, stop: threading.Event) -> None:
    """A path that cannot be restored becomes one of the plan's conflicts."""

    def each(action: Callable[[Folder, str, Change], None], changes: Iterable[Change]) -> None:
        for change in changes:
            if stop.is_set():
                raise StoppedError
            if change.path not in plan.conflicts:
                parent, name = split(change.path)
                try:
                    with reach(root, parent) as folder, _writable(folder):
                        action(folder, name, change)
                except OSError as error:
                    plan.give_up(change.path, (error.strerror or str(error)).lower())

    def place(folder: Folder, name: str, change: Change) -> None:
        if change.after and change.after.content:
            expected = None if _must_go_first(change) else change.before
            _replace(folder, name, expected, change.after, database.content(change.after))
        elif kind_of(change.before) != "folder":
            os.mkdir(folder.at(name), 0o700, dir_fd=folder.handle)
            _set_mode(folder, name, change)

    changes = [plan.changes[path] for path in sorted(plan.changes)]
    each(_remove, filter(_must_go_first, reversed(changes)))
    each(place, (change for change in changes if change.after))
    each(_set_mode, (c for c in reversed(changes) if kind_of(c.before) == kind_of(c.after) == "folder"))


def remove_drafts(root: Path, changes: Iterable[Change]) -> None:
    """Those that a restore of these changes left behind when it was killed."""
    for parent, name in (split(change.path) for change in changes):
        with suppress(OSError), reach(root, parent) as folder:
            os.unlink(folder.at(_draft_of(name)), dir_fd=folder.handle)


def _draft_of(name: str) -> str:
    return f".tollbridge-undo-{digest_of(os.fsencode(name)).hex()[:16]}"


def _must_go_first(change: Change) -> bool:
    """A file or a link takes another's place in one move. A folder cannot."""
    before, after = change.before, change.after
    return before is not None and (after is None or (before.kind == "folder") != (after.kind == "folder"))


@contextmanager
def _writable(folder: Folder) -> Iterator[None]:
    mode = stat.S_IMODE(os.stat(folder.itself).st_mode)
    if locked := not mode & stat.S_IWUSR:
        os.chmod(folder.itself, mode | stat.S_IWUSR)
    try:
        yield
    finally:
        if locked:
            os.chmod(folder.itself, mode)


def _check(folder: Folder, name: str, expected: Entry | None) -> None:
    status = folder.status(name)
    if status is None or expected is None:
        same = status is None and expected is None
    elif expected.kind == "folder":
        same = is_folder(status)
    else:
        is_kind = stat.S_ISLNK if expected.kind == "link" else stat.S_ISREG
        same = is_kind(status.st_mode) and digest_of(folder.read(name, status)) == expected.digest
    if not same:
        raise OSError("it changed during the undo")


def _remove(folder: Folder, name: str, change: Change) -> None:
    _check(folder, name, change.before)
    remove = os.rmdir if kind_of(change.before) == "folder" else os.unlink
    remove(folder.at(name), dir_fd=folder.handle)


def _replace(folder: Folder, name: str, expected: Entry | None, entry: Entry, content: bytes) -> None:
    draft = folder.at(_draft_of(name))
    try:
        if entry.kind == "link":
            os.symlink(os.fsdecode(content), draft, dir_fd=folder.handle)
        else:
            with open(_draft_of(name), "xb", opener=folder.opener) as file:
                file.write(content)
                file.flush()
                if hasattr(os, "fchown") and (old := folder.status(name)):
                    with suppress(PermissionError):
                        os.fchown(file.fileno(), old.st_uid, old.st_gid)
                os.chmod(file.fileno() if os.chmod in os.supports_fd else draft, entry.mode)
                os.fsync(file.fileno())
        _check(folder, name, expected)
        os.replace(draft, folder.at(name), src_dir_fd=folder.handle, dst_dir_fd=folder.handle)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft, dir_fd=folder.handle)


def _set_mode(folder: Folder, name: str, change: Change) -> None:
    if change.after:
        with folder.enter(name) as inner:
            os.chmod(inner.itself, change.after.mode)

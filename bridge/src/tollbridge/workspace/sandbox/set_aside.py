"""Taking a command's changes to self-running files out of the workspace, and putting them back."""

import difflib
import os
import shutil
import stat
import tempfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import msgspec

from tollbridge.workspace.sandbox.watch import Copy

MOST_DIFFED = 100_000  # bytes of one file, and of the whole diff
MOST_NAMED = 10


@dataclass
class SetAside:
    root: Path
    folder: Path
    changed: list[Path]
    before: dict[Path, Copy]
    moved: set[Path]

    @classmethod
    def take(cls, root: Path, changed: list[Path], copies: Mapping[Path, Copy], store: Path) -> "SetAside":
        """Restores the earlier files. What the command wrote is moved, so no size is too large."""
        store.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=store))
        aside = cls(root, folder, changed, {path: copies[path] for path in changed if path in copies}, set())
        for path in changed:
            aside._clear(path)
        for path, copy in aside.before.items():
            copy.restore(path)
        return aside

    def postpone(self) -> None:
        """Leave the question to the next command in this workspace, in whichever run."""
        self.folder.with_suffix(".unanswered").write_bytes(msgspec.msgpack.encode(self, enc_hook=os.fsencode))

    @classmethod
    def postponed(cls, store: Path) -> Iterator["SetAside"]:
        for note in sorted(store.glob("*.unanswered")):
            try:
                content = note.read_bytes()
                note.unlink()
                aside = msgspec.msgpack.decode(content, type=cls, dec_hook=lambda _, n: Path(os.fsdecode(n)))
            except (FileNotFoundError, msgspec.DecodeError):  # another window took it, or a crash cut it
                continue
            if aside.folder.exists():
                yield aside

    @property
    def names(self) -> str:
        names = [self._label(path) for path in self.changed[:MOST_NAMED]]
        more = len(self.changed) - len(names)
        return ", ".join(names) + (f" and {more:,} more" if more else "")

    def diff(self) -> str:
        parts, size = [], 0
        for path, old, new in self._versions():
            label = self._label(path)
            lines = [f"--- {label if old else '/dev/null'}\n", f"+++ {label if new else '/dev/null'}\n"]
            if size > MOST_DIFFED:
                lines.append("(not shown, as the diff is too long)\n")
            else:
                if old and new and old.mode != new.mode:
                    lines.append(f"({stat.filemode(old.mode)} becomes {stat.filemode(new.mode)})\n")
                lines += list(difflib.unified_diff(_lines(old), _lines(new)))[2:]
            parts.append("".join(lines))
            size += len(parts[-1])
        return "".join(parts)

    def put_back(self) -> bool:
        """Does nothing, and returns False, if any of the files has been changed again."""
        if any(Copy.of(path) != copy for path, copy in self.before.items()):
            return False
        for path in self.moved:
            in_the_way = [Path(folder, name) for folder, _, names in os.walk(path) for name in names]
            if path not in self.before and (_is_leaf(path) or set(in_the_way) - self.before.keys()):
                return False
        for path in self.before:
            path.unlink()
        for path in self.moved:
            for folder, _, _ in os.walk(path, topdown=False):
                Path(folder).rmdir()
            path.parent.mkdir(parents=True, exist_ok=True)
            _move(self._kept(path), path)
        shutil.rmtree(self.folder)
        return True

    def _clear(self, path: Path) -> None:
        """Moves the path away, or the link or file that has taken the place of one of its folders."""
        if any(parent in self.moved for parent in path.parents):
            return
        found = next((parent for parent in reversed(path.parents) if _is_leaf(parent)), path)
        # A command may have made the folder read-only.
        nearest = next(parent for parent in found.parents if parent.exists())
        if not os.access(nearest, os.W_OK):
            nearest.chmod(nearest.stat().st_mode | stat.S_IRWXU)
        if os.path.lexists(found):
            self._kept(found).parent.mkdir(parents=True, exist_ok=True)
            _move(found, self._kept(found))
            self.moved.add(found)

    def _kept(self, path: Path) -> Path:
        return self.folder / path.relative_to(self.root if self.root in path.parents else path.anchor)

    def _versions(self) -> Iterator[tuple[Path, Copy | None, Copy | None]]:
        for path in sorted({*self.before, *self.moved}):
            kept = self._kept(path) if path in self.moved else None
            yield path, self.before.get(path), Copy.of(kept) if kept else None
            if kept and path.name == ".git" and not _is_leaf(kept):
                hooks = [hook for hook in sorted(kept.glob("hooks/*")) if hook.suffix != ".sample"]
                for inner in (kept / "config", *hooks):
                    yield path / inner.relative_to(kept), None, Copy.of(inner)

    def _label(self, path: Path) -> str:
        shown = path.relative_to(self.root) if self.root in path.parents else path
        return os.fsencode(shown).decode(errors="replace")


def _is_leaf(path: Path) -> bool:
    return path.is_symlink() or (path.exists() and not path.is_dir())


def _move(source: Path, destination: Path) -> None:
    if source.is_dir() and not source.is_symlink():
        source.chmod(source.stat().st_mode | stat.S_IRWXU)
    shutil.move(source, destination, copy_function=_copy)


def _copy(source: str, destination: str) -> None:
    """For a move to another file system. A pipe or socket has no content, and reading it could hang."""
    path = Path(source)
    if not path.is_file():
        Path(destination).touch()
        return
    if not os.access(path, os.R_OK):
        path.chmod(path.stat().st_mode | stat.S_IRUSR)
    shutil.copy2(source, destination)


def _lines(copy: Copy | None) -> list[str]:
    if not copy:
        return []
    if copy.content is None or len(copy.content) > MOST_DIFFED:
        return ["(a folder)\n" if stat.S_ISDIR(copy.mode) else "(too large to show, or not a plain file)\n"]
    text = copy.content.decode(errors="replace")
    if stat.S_ISLNK(copy.mode):
        return [f"(a link to {text})\n"]
    return [f"{line}\n" for line in text.removesuffix("\n").split("\n")]

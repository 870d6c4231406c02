"""Reading text files, and replacing them whole or not at all."""

import codecs
import os
import secrets
import shutil
import stat
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tollbridge.errors import ToolError

LARGEST_FILE = 10_000_000
LEGACY = "Windows-1252"
# With its five gaps filled, so that any bytes, of any single-byte encoding, come back as they were.
_LEGACY_CHARACTERS = "".join(bytes([byte]).decode(LEGACY, "ignore") or chr(byte) for byte in range(256))
_LEGACY_BYTES = codecs.charmap_build(_LEGACY_CHARACTERS)
_MARKS = {codecs.BOM_UTF16_LE: "UTF-16-LE", codecs.BOM_UTF16_BE: "UTF-16-BE"}


@dataclass(frozen=True)
class TextFile:
    text: str  # exact: with its byte-order mark and line endings
    encoding: str = "UTF-8"

    @classmethod
    def decode(cls, content: bytes) -> "TextFile":
        encoding = _MARKS.get(content[:2], "UTF-8")
        try:
            return cls(content.decode(encoding), encoding)
        except UnicodeDecodeError:
            return cls(codecs.charmap_decode(content, "strict", _LEGACY_CHARACTERS)[0], LEGACY)

    def encode(self) -> bytes:
        try:
            if self.encoding == LEGACY:
                return codecs.charmap_encode(self.text, "strict", _LEGACY_BYTES)[0]
            return self.text.encode(self.encoding)
        except UnicodeEncodeError as error:
            message = (
                f"The file's encoding, {self.encoding}, has no {self.text[error.start]!r}. Use an escape."
            )
            raise ToolError("not_encodable", message) from None


class Disk:
    """The one way in which tools read and change files. Paths are real: as the policy judged them."""

    async def refresh(self, path: Path) -> None:
        """Awaited by the gate before it prepares a Read or Write, so that `read` sees an editor's buffer."""

    async def settle(self) -> None:
        """Awaited before a command, a delete or a move: returns once no change is staged for review."""

    async def preserve(self, path: Path) -> None:
        """Awaited before a file or folder is deleted, moved or rewound: saves what was typed in it."""

    def take_notes(self) -> list[str]:
        """What became of staged changes since the last call, for the model to read next."""
        return []

    def read(self, path: Path) -> TextFile | None:
        """None if there is no such file."""
        _check_unmoved(path)
        return _read(path)

    async def save(self, path: Path, file: TextFile) -> bool:
        """How a tool writes. False if the text was only staged for the person's review."""
        self.write(path, file)
        return True

    def write(self, path: Path, file: TextFile) -> None:
        """Keeps the mode, owner, attributes and links of the file it replaces."""
        check_writable(path)
        content, old = file.encode(), path.stat() if path.exists() else None
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".tollbridge-{secrets.token_hex(8)}")
        try:
            with open(
                draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if old else 0o666)
            ) as new:
                new.write(content)
                new.flush()
                os.fsync(new.fileno())
            if old is None or (old.st_nlink == 1 and _make_alike(draft, path, old)):
                draft.replace(path)
            else:
                # A rename would split the links or change the owner. Should the machine stop during
                # this one write, the draft beside the file has the whole text.
                _overwrite(path, content)
        finally:
            draft.unlink(missing_ok=True)

    def delete(self, path: Path) -> None:
        _check_unmoved(path.parent)
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()

    def move(self, source: Path, destination: Path) -> None:
        _check_unmoved(source.parent)
        _check_unmoved(destination.parent)
        check_free(source, destination)
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(source, destination)


def read_text(path: Path) -> str | None:
    """The exact text on disk, through any links; None if there is no such file."""
    return file.text if (file := _read(path)) else None


def check_writable(path: Path) -> None:
    _check_unmoved(path)
    # Renaming over a file needs no permission on the file itself, so its protection is checked here.
    if path.exists() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise ToolError("read_only_file", f"{path.name} is read-only.")


def check_free(source: Path, destination: Path) -> None:
    if not os.path.lexists(destination):
        return
    # Where letter case is ignored, a file that only changes its case seems to be in its own way.
    respelt = source.parent == destination.parent and source.name.casefold() == destination.name.casefold()
    if not respelt or destination.name in (entry.name for entry in destination.parent.iterdir()):
        message = (
            f"{destination.name} already exists, and a move never overwrites. `to` is the whole new path."
        )
        raise ToolError("already_exists", message)


def _read(path: Path) -> TextFile | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    if stat.S_ISDIR(status.st_mode):
        raise ToolError("not_a_file", f"{path.name} is a folder. Use list_files.")
    if not stat.S_ISREG(status.st_mode):
        raise ToolError("not_a_file", f"{path.name} is a device, pipe or socket, not a file.")
    if status.st_size > LARGEST_FILE:
        message = f"{path.name} has {status.st_size:,} bytes; the limit is {LARGEST_FILE:,}. Use search."
        raise ToolError("file_too_large", message)
    file = TextFile.decode(path.read_bytes())
    if "\0" in file.text:
        raise ToolError("not_text", f"{path.name} is a binary file of {status.st_size:,} bytes, not text.")
    return file


def _check_unmoved(path: Path) -> None:
    if Path(os.path.realpath(path)) != path:
        raise ToolError("file_changed", "The path leads somewhere else than when it was judged.")


def _make_alike(draft: Path, path: Path, old: os.stat_result) -> bool:
    """False if the draft cannot be given the file's owner."""
    new = draft.stat()
    if sys.platform != "win32" and (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
        try:
            os.chown(draft, old.st_uid, old.st_gid)
        except OSError:
            return False
    shutil.copystat(path, draft)
    os.utime(draft)  # build tools go by the time
    return True


def _overwrite(path: Path, content: bytes) -> None:
    def put(content: bytes) -> None:
        with path.open("r+b") as file:
            file.write(content)
            file.truncate()
            file.flush()
            os.fsync(file.fileno())

    before = path.read_bytes()
    try:
        put(content)
    except BaseException:
        with suppress(OSError):
            put(before)
        raise

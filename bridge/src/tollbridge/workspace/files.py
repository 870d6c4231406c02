"""Reading text files, and replacing them whole or not at all."""

import contextlib
import os
import secrets
import stat
import sys
from pathlib import Path

from tollbridge.errors import ToolError

LARGEST_FILE = 10_000_000


def read_text(path: Path) -> str | None:
    """The file's exact text, with its line endings and byte-order mark; None if there is no such file."""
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
    content = path.read_bytes()
    if b"\0" in content:
        raise ToolError("not_text", f"{path.name} is binary, not UTF-8 text.")
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        raise ToolError("not_text", f"{path.name} is not UTF-8 text (see byte {error.start}).") from None


def write_text(path: Path, text: str) -> None:
    """Write to a real path (no links in it), keeping the mode and owner of the file it replaces."""
    old = path.stat() if path.exists() else None
    # Renaming over a file needs no permission on the file itself, so its protection is checked here.
    if old and not (old.st_mode & 0o222 and os.access(path, os.W_OK)):
        raise ToolError("read_only_file", f"{path.name} is read-only.")
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".tollbridge-{secrets.token_hex(8)}")
    try:
        with open(
            draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if old else 0o666)
        ) as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        if old:
            _keep_owner_and_mode(draft, old)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _keep_owner_and_mode(draft: Path, old: os.stat_result) -> None:
    if sys.platform != "win32":
        with contextlib.suppress(PermissionError):  # only root can give a file away
            os.chown(draft, old.st_uid, old.st_gid)
    draft.chmod(stat.S_IMODE(old.st_mode))

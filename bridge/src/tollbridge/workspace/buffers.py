"""Files as an editor holds them, unsaved text included.

Editors hand over a buffer with or without its byte-order mark and carriage returns, and differ in
whether they save what they are given. So the file on disk decides the conventions, and ends up exact.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

from tollbridge.errors import ToolError
from tollbridge.workspace.files import LARGEST_FILE, Disk, TextFile, check_writable
from tollbridge.workspace.text import BOM, plain, rewrite


class Editor(Protocol):
    async def read(self, path: Path) -> str | None:
        """None if the editor cannot give this file."""

    async def write(self, path: Path, text: str) -> bool:
        """False if the editor does not write files. Raises ToolError if it refuses."""


class Buffers(Disk):
    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._given: dict[Path, str] = {}  # each buffer, as the editor last gave it
        self._agreed: dict[Path, str] = {}  # the last plain text that both the buffer and the disk had
        self._outdated: dict[Path, str] = {}  # buffers whose files we may have changed behind the editor
        self._unsaved: dict[Path, tuple[TextFile | None, TextFile]] = {}  # on disk, and in the buffer

    async def refresh(self, path: Path) -> None:
        self._given.pop(path, None)
        self._unsaved.pop(path, None)
        try:
            saved = super().read(path)
        except (ToolError, OSError):
            return  # a folder or a binary file; the tool reports what matters to it
        # In another encoding, a different reading of the same bytes would look like unsaved text.
        if saved and saved.encoding != "UTF-8":
            return
        given = await self._editor.read(path)
        if given is None or not (given or saved):
            return
        if len(given) > LARGEST_FILE:
            raise ToolError("file_too_large", f"{path.name} has over {LARGEST_FILE:,} characters unsaved.")
        self._given[path] = given
        if saved and plain(given) == plain(saved.text):
            self._agree(path, given)
        elif plain(given) != self._outdated.get(path):  # else the editor has yet to reload it
            self._unsaved[path] = saved, TextFile(_conform(given, saved.text) if saved else given)

    async def preserve(self, path: Path) -> None:
        # The protocol cannot list buffers, so in a folder only the files that were read are known.
        for file in {path, *(known for known in self._given if known.is_relative_to(path))}:
            await self.refresh(file)
            await self.save_unsaved(file)

    @contextmanager
    def behind_the_editor(self) -> Iterator[None]:
        """Surrounds changes on disk, after which a buffer that has not been reloaded is no unsaved text."""
        before = {path: _stamp(path) for path in self._agreed}
        try:
            yield
        finally:
            for path in (path for path, stamp in before.items() if _stamp(path) != stamp):
                with suppress(ToolError, OSError):
                    saved = Disk.read(self, path)
                    if not saved or plain(saved.text) != self._agreed[path]:
                        self._outdated[path] = self._agreed[path]

    def read(self, path: Path) -> TextFile | None:
        saved = super().read(path)
        if path in self._unsaved and self._unsaved[path][0] == saved:
            return self._unsaved[path][1]
        return saved

    async def save(self, path: Path, file: TextFile) -> bool:
        await self._put(path, file)
        return True

    async def save_unsaved(self, path: Path) -> None:
        """Save what the person has typed, as of the last refresh."""
        if path in self._unsaved and self._unsaved[path][0] == super().read(path):
            await self._put(path, self._unsaved[path][1])

    async def _put(self, path: Path, file: TextFile) -> None:
        check_writable(path)
        before, given = super().read(path), self._given.get(path)
        written = False
        if given is not None or before is None:
            path.parent.mkdir(parents=True, exist_ok=True)
            written = await self._editor.write(path, _as_given(file.text, given))
        after = before
        with suppress(ToolError):
            after = super().read(path)
        # Any third text is the work of the editor's format-on-save, which is the person's choice.
        if after != file and (after is None or after == before or plain(after.text) == plain(file.text)):
            self.write(path, file)
        self._unsaved.pop(path, None)
        if written:
            self._agree(path, file.text)
        elif given is not None:
            self._agreed[path] = self._outdated[path] = plain(given)

    def _agree(self, path: Path, text: str) -> None:
        self._agreed[path] = plain(text)
        self._outdated.pop(path, None)


def _stamp(path: Path) -> tuple[int, int, int] | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_ino, status.st_ctime_ns, status.st_size
    return None


def _conform(buffer: str, saved: str) -> str:
    """The buffer's text with the file's mark and line endings."""
    # `rewrite` keeps the file's final newline or its lack, which here is the person's to change.
    return rewrite(f"{saved}.", f"{plain(buffer)}.").removesuffix(".")


def _as_given(text: str, given: str | None) -> str:
    """An editor that hides the mark or the carriage returns puts them back itself, and would double them."""
    if given is None:
        return text
    body = text.removeprefix(BOM) if "\r" in given else plain(text)
    return (BOM if given.startswith(BOM) and text.startswith(BOM) else "") + body

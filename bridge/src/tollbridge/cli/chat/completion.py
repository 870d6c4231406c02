"""Completing @files and slash commands."""

import asyncio
import heapq
import os
import re
from collections.abc import AsyncGenerator, Iterable, Mapping
from pathlib import Path

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from tollbridge.errors import ToolError
from tollbridge.workspace.ripgrep import ripgrep

MOST_FILES = 500_000
MOST_OFFERS = 30
MENTION = re.compile(r"(?:^|\s)@(\S{0,200})$")


class Files:
    """The workspace's files that no ignore file hides. They are listed at the first @, not at start."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._listing: asyncio.Task[list[str]] | None = None

    def forget(self) -> None:
        self._listing = None

    async def matching(self, typed: str) -> list[str]:
        self._listing = self._listing or asyncio.create_task(self._list())
        return await asyncio.to_thread(best_matches, await asyncio.shield(self._listing), typed)

    async def _list(self) -> list[str]:
        start = len(os.path.join(self._root, ""))  # noqa: PTH118 (for the separator at the end)

        def show(line: bytes) -> str | None:
            name = os.fsdecode(line)[start:].replace(os.sep, "/")
            return name if name.isprintable() else None

        try:
            found = await ripgrep(
                self._root, self._root, ["--files", "--sort=none"], glob="", show=show, limit=MOST_FILES
            )
        except (ToolError, OSError):
            return []  # a path can still be typed in full
        return found.splitlines()[:MOST_FILES]


def best_matches(paths: list[str], typed: str) -> list[str]:
    """First names that start with what was typed, then paths that hold it, then those with its letters."""
    typed = typed.lower().removeprefix("./")
    found = [path for path in paths if typed in path.lower()]
    if not found:
        letters = re.compile("".join(f"[^{c}]*+{c}" for c in map(re.escape, typed)))
        found = [path for path in paths if letters.match(path.lower())]

    def rank(path: str) -> tuple[bool, bool, int, str]:
        lower = path.lower()
        starts = lower.startswith(typed) or lower.rpartition("/")[2].startswith(typed)
        return not starts, path.startswith("."), len(path), path

    return heapq.nsmallest(MOST_OFFERS, found, key=rank)


class ChatCompleter(Completer):
    def __init__(self, files: Files) -> None:
        self.files = files
        self.commands: Mapping[str, str] = {}  # purposes, by name with its slash
        self.arguments: dict[str, list[str]] = {}  # what may follow a command

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterable[Completion]:
        name, space, typed = document.text_before_cursor.partition(" ")
        if space:
            words = self.arguments.get(name, ())
            return [Completion(word, -len(typed)) for word in words if word.startswith(typed)]
        return [
            Completion(command, -len(name), display_meta=purpose)
            for command, purpose in self.commands.items()
            if name and command.startswith(name)
        ]

    async def get_completions_async(
        self, document: Document, complete_event: CompleteEvent
    ) -> AsyncGenerator[Completion, None]:
        if mention := MENTION.search(document.current_line_before_cursor[-202:]):
            for path in await self.files.matching(mention[1]):
                text = f'@"{path}" ' if " " in path else f"@{path} "
                yield Completion(text, -len(mention[1]) - 1, display=path)
        else:
            for completion in self.get_completions(document, complete_event):
                yield completion

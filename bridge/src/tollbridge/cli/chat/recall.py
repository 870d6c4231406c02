"""What was typed before in this folder, for the Up key and Ctrl-R."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from prompt_toolkit.history import History

from tollbridge.chats.log import read_log
from tollbridge.chats.records import UserMessage
from tollbridge.errors import BridgeError
from tollbridge.workspace.masking import TOKEN

MOST_CHATS = 30


class Recall(History):
    """Read from the chats' logs, so it holds no secret that they do not, and goes when they are deleted."""

    def __init__(self, chats: Path) -> None:
        super().__init__()
        self._chats = chats

    def load_history_strings(self) -> Iterator[str]:
        seen = set()
        for text in self._messages():
            if text not in seen and not TOKEN.search(text):  # with its secret masked, it says something else
                seen.add(text)
                yield text

    def store_string(self, string: str) -> None:
        """The chat's log does that."""

    def _messages(self) -> Iterator[str]:
        with contextlib.suppress(OSError):
            logs = sorted(self._chats.glob("*.jsonl"), key=lambda log: log.stat().st_mtime_ns, reverse=True)
            for log in logs[:MOST_CHATS]:
                with contextlib.suppress(BridgeError, OSError):
                    yield from (it.text for it in reversed(read_log(log)) if isinstance(it, UserMessage))

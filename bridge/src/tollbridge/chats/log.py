"""A chat on disk: one JSON record on each line, only ever appended to."""

import os
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from tollbridge.chats.records import VERSION, ChatStarted, PrefixStarted, Record, ToolResult
from tollbridge.errors import BridgeError
from tollbridge.home import private_opener

_decoder: msgspec.json.Decoder[Record] = msgspec.json.Decoder(Record)


@dataclass
class Chat:
    path: Path
    records: list[Record]

    @classmethod
    def start(cls, folder: Path) -> "Chat":
        chat = cls(folder / f"{uuid.uuid4()}.jsonl", [])
        chat.append(ChatStarted(VERSION, chat.id, datetime.now(UTC)))
        return chat

    @classmethod
    def resume_last(cls, folder: Path) -> "Chat":
        for path in sorted(folder.glob("*.jsonl"), key=lambda path: path.stat().st_mtime_ns, reverse=True):
            if (chat := cls._load(path)).prefix:
                return chat
        raise BridgeError("There is no chat to continue in this folder. Leave out --continue to start one.")

    @classmethod
    def _load(cls, path: Path) -> "Chat":
        content = path.read_bytes()
        *lines, torn = content.split(b"\n")
        records = []
        for number, line in enumerate(lines, 1):
            try:
                record = _decoder.decode(line)
            except (msgspec.DecodeError, UnicodeDecodeError) as error:
                raise BridgeError(f"Line {number} of the chat {path} is damaged: {error}") from None
            if isinstance(record, ChatStarted) and record.version > VERSION:
                raise BridgeError(
                    f"The chat {path} was written by a newer Tollbridge. Upgrade to continue it."
                )
            records.append(record)
        if torn:  # a write that a crash cut short, which would spoil the next line
            os.truncate(path, len(content) - len(torn))
        return cls(path, records)

    @property
    def id(self) -> str:
        return self.path.stem

    @property
    def prefix(self) -> PrefixStarted | None:
        return next((record for record in reversed(self.records) if isinstance(record, PrefixStarted)), None)

    def seen_files(self) -> dict[str, str]:
        results = (record for record in self.records if isinstance(record, ToolResult))
        return {path: fingerprint for result in results for path, fingerprint in result.seen.items()}

    def append(self, record: Record) -> None:
        with open(self.path, "ab", opener=private_opener) as file:
            file.write(msgspec.json.encode(record) + b"\n")
        self.records.append(record)

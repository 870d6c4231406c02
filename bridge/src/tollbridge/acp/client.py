"""The editor at the other end: what it can do, and sending to it in order."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import acp
import msgspec
import pydantic
from acp import schema

from tollbridge.acp.types import META, NOTIFICATIONS, PREFIX, ClientMeta, Message
from tollbridge.errors import BridgeError, ToolError

M = TypeVar("M", bound=Message)
READ_SECONDS = 30


def meta(message: Message) -> dict[str, Any]:
    return {META: msgspec.to_builtins(message)}


def read_meta(fields: Mapping[str, Any] | None, kind: type[M]) -> M:
    return msgspec.convert((fields or {}).get(META) or {}, kind)


class Client:
    def __init__(self, connection: acp.Client) -> None:
        self.connection = connection
        self.can = schema.ClientCapabilities()
        self.extended: ClientMeta | None = None  # None for a plain ACP client
        # Events arise in code that cannot wait, and must keep their order.
        self._outbox: asyncio.Queue[Callable[[], Awaitable[None]]] = asyncio.Queue()
        self._sender = asyncio.create_task(self._send_all())

    def update(self, session_id: str, update: Any) -> None:
        self._outbox.put_nowait(lambda: self.connection.session_update(session_id, update))

    def notify(self, message: Message) -> None:
        if self.extended:
            # The SDK adds the underscore.
            method, params = PREFIX[1:] + NOTIFICATIONS[type(message)], msgspec.to_builtins(message)
            self._outbox.put_nowait(lambda: self.connection.ext_notification(method, params))

    async def flush(self) -> None:
        """Awaited before a question or an answer, which would otherwise overtake the updates."""
        await self._outbox.join()

    def close(self) -> None:
        self._sender.cancel()

    async def _send_all(self) -> None:
        while True:
            send = await self._outbox.get()
            try:
                await send()
            except ConnectionError:
                pass  # the editor has gone, and the bridge is about to follow
            except Exception as error:
                # By its kind alone: the message could quote a file.
                logging.getLogger(__name__).warning("An update could not be sent: %s", type(error).__name__)
            finally:
                self._outbox.task_done()


def folder_of(cwd: str) -> Path:
    if not Path(cwd).is_absolute() or "\0" in cwd or not Path(cwd).is_dir():
        raise BridgeError(f"The working folder must be an absolute path to a folder, which {cwd!r} is not.")
    return Path(cwd).resolve()


@dataclass
class Window:
    """One session's view of the editor's buffers."""

    client: Client
    cwd: Path  # as the editor spells it, which may be through a link
    folder: Path | None
    session_id: str = ""

    def holds(self, path: Path) -> bool:
        return self.folder is not None and path.is_relative_to(self.folder)

    def spell(self, path: Path) -> str:
        return str(self.cwd / path.relative_to(self.folder) if self.folder and self.holds(path) else path)

    def label(self, path: Path) -> str:
        return (path.relative_to(self.folder) if self.folder and self.holds(path) else path).as_posix()

    async def read(self, path: Path) -> str | None:
        if not (self.client.can.fs and self.client.can.fs.read_text_file and self.holds(path)):
            return None
        try:
            async with asyncio.timeout(READ_SECONDS):
                reply = await self.client.connection.read_text_file(self.session_id, self.spell(path))
        except acp.RequestError:
            return None  # editors have no one way to say that a file is missing, or is not theirs
        except pydantic.ValidationError:
            raise ToolError(
                "editor_failed", f"The editor's answer for {self.label(path)} is malformed."
            ) from None
        except TimeoutError:
            message = f"The editor did not give {self.label(path)} in {READ_SECONDS} seconds."
            raise ToolError("editor_failed", message) from None
        return reply.content

    async def write(self, path: Path, text: str) -> bool:
        if not (self.client.can.fs and self.client.can.fs.write_text_file and self.holds(path)):
            return False
        await self.client.flush()
        try:
            await self.client.connection.write_text_file(
                session_id=self.session_id, path=self.spell(path), content=text
            )
        except acp.RequestError as error:
            detail = error.data.get("details") if isinstance(error.data, dict) else error.data
            message = f"The editor did not write {self.label(path)}: {detail or error}"
            raise ToolError("editor_failed", message) from None
        return True

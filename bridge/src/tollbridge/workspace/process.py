"""One started command: its output, its exit, and ending all that it started."""

import asyncio
import contextlib
import os
import secrets
import signal
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil

from tollbridge.workspace.output import LiveView, Log

MARK = "TOLLBRIDGE_COMMAND"


@dataclass(frozen=True)
class Launch:
    arguments: list[str]
    environment: dict[str, str]
    # In a process namespace the launcher exits only once everything inside is gone.
    own_namespace: bool = False
    before_exec: Callable[[], None] | None = None


class Process(asyncio.SubprocessProtocol):
    def __init__(self, log: Log) -> None:
        self.log = log
        self.view: LiveView | None = None
        self.exited = asyncio.Event()
        self.spoke = asyncio.Event()
        self._drained = asyncio.Event()
        self._mark = secrets.token_hex(8)
        self._transport: asyncio.SubprocessTransport | None = None
        self._own_namespace = False
        self._paused: set[psutil.Process] = set()

    async def start(self, launch: Launch, folder: Path) -> None:
        self._own_namespace = launch.own_namespace
        self._transport, _ = await asyncio.get_running_loop().subprocess_exec(
            lambda: self,
            *launch.arguments,
            cwd=folder,
            env=launch.environment | {MARK: self._mark},
            stdin=subprocess.DEVNULL,
            stderr=subprocess.STDOUT,
            # Without a controlling terminal, a password prompt fails instead of waiting.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            preexec_fn=launch.before_exec,
        )

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.log.append(data)
        self.spoke.set()
        if self.view:
            self.view.feed(data)

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self._drained.set()

    def process_exited(self) -> None:
        self.exited.set()
        self.spoke.set()

    @property
    def exit_code(self) -> int | None:
        return self._transport.get_returncode() if self._transport else None

    def family(self) -> list[psutil.Process]:
        """The launcher first, then its descendants."""
        if self._transport and self.exit_code is None:
            with contextlib.suppress(psutil.Error):
                parent = psutil.Process(self._transport.get_pid())
                return [parent, *parent.children(recursive=True)]
        return []

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        stopped: set[psutil.Process] = set()
        try:
            while running := set(self.family()) - stopped - self._paused:
                stopped |= running
                _each(running, psutil.Process.suspend)
            self._paused |= stopped
            yield
        finally:
            self._paused -= stopped
            _each(stopped, psutil.Process.resume)

    async def end(self) -> None:
        if not self._transport:
            return
        family = self.family()
        if self._own_namespace:
            _each(family[1:], psutil.Process.kill)
            await wait(self.exited, 0.5)
            _each(family[:1], psutil.Process.kill)
        else:
            # Parentage finds those that left the process group, the group those whose parent has gone,
            # and the mark those that did both. A command that ends by itself may leave a daemon.
            _each([*family, *self._marked()] if family else [], psutil.Process.kill)
        if sys.platform != "win32" and (family or not self._own_namespace):
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._transport.get_pid(), signal.SIGKILL)
        await wait(self.exited, 1)
        await wait(self._drained, 0.5)
        self._transport.close()

    def _marked(self) -> Iterator[psutil.Process]:
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error, OSError):
                if process.environ().get(MARK) == self._mark:
                    yield process


async def wait(event: asyncio.Event, seconds: float | None) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()


def _each(processes: Iterable[psutil.Process], act: Callable[[psutil.Process], None]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            act(process)

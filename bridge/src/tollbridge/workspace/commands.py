"""Running a shell command so that it cannot hang, flood the chat or outlive its call."""

import asyncio
import contextlib
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil

from tollbridge.policy.terms import Settings

HEAD_BYTES = 8_000
TAIL_BYTES = 16_000
KEY_SUFFIXES = ("_API_KEY", "_ADMIN_KEY", "_AUTH_TOKEN", "_CUSTOM_HEADERS")
UNATTENDED = {
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "EDITOR": "false",
    "VISUAL": "false",
    "GIT_EDITOR": "false",
    "GIT_TERMINAL_PROMPT": "0",
    "TERM": "dumb",
    "NO_COLOR": "1",
}


def shell_kind() -> Literal["bash", "powershell"]:
    return "powershell" if sys.platform == "win32" and not shutil.which("bash") else "bash"


class Shell:
    """The commands of one run."""

    def __init__(self, root: Path, home: Path, settings: Settings, key_variables: Collection[str]) -> None:
        self.root = root
        self.home = home
        self.settings = settings
        self.key_variables = key_variables

    async def aclose(self) -> None:
        """End the background commands and remove the temporary folders."""


@dataclass(frozen=True)
class Finished:
    output: str
    exit_code: int | None  # None when time ran out


class _Capture(asyncio.SubprocessProtocol):
    """Keeps the two ends of the output, and tells the shell's exit from the closing of its pipe."""

    def __init__(self) -> None:
        self.kept = bytearray()
        self.dropped = 0
        self.exited = asyncio.Event()
        self.drained = asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.kept += data
        excess = max(0, len(self.kept) - HEAD_BYTES - TAIL_BYTES)
        del self.kept[HEAD_BYTES : HEAD_BYTES + excess]
        self.dropped += excess

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self.drained.set()

    def process_exited(self) -> None:
        self.exited.set()

    def text(self) -> str:
        gap = f"\n[{self.dropped:,} bytes left out]\n".encode() if self.dropped else b""
        return (self.kept[:HEAD_BYTES] + gap + self.kept[HEAD_BYTES:]).decode(errors="replace")


async def run_shell(command: str, folder: Path, seconds: float, key_variables: Collection[str]) -> Finished:
    environment = {
        name: value
        for name, value in os.environ.items()
        if name not in key_variables and not name.upper().endswith(KEY_SUFFIXES)
    }
    transport, capture = await asyncio.get_running_loop().subprocess_shell(
        _Capture,
        command,
        executable=None if sys.platform == "win32" else shutil.which("bash", path=os.defpath),
        cwd=folder,
        env=environment | UNATTENDED,
        stdin=subprocess.DEVNULL,
        stderr=subprocess.STDOUT,
        # Without a controlling terminal, a password prompt fails instead of waiting.
        start_new_session=True,
    )
    try:
        await _wait(capture.exited, seconds)
        exit_code = transport.get_returncode()
    finally:
        _end_tree(transport)
        await _wait(capture.exited, 1)
        await _wait(capture.drained, 1)
        transport.close()
    return Finished(capture.text(), exit_code)


async def _wait(event: asyncio.Event, seconds: float) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()


def _end_tree(shell: asyncio.SubprocessTransport) -> None:
    """Parentage finds children that left the process group; the group finds those whose parent has gone."""
    family = []
    if shell.get_returncode() is None:
        with contextlib.suppress(psutil.Error):
            parent = psutil.Process(shell.get_pid())
            family = [parent, *parent.children(recursive=True)]
    for process in family:
        with contextlib.suppress(psutil.Error):
            process.kill()
    if sys.platform != "win32":
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(shell.get_pid(), signal.SIGKILL)

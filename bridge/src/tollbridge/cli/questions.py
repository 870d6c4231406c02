"""Asking the person at the terminal."""

import asyncio
import contextlib
import os
import sys
import threading
from concurrent.futures import Future, InvalidStateError

from tollbridge.cli.display import say


def someone_can_answer() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


async def confirm(question: str) -> bool:
    """Anything but y or yes is a no."""
    if sys.platform != "win32":
        import termios

        # What was typed before the question appeared is not an answer to it.
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
    say(f"{question} [y/N] ", "bold yellow", end="")
    answer = b""
    try:
        answer = await _read_line()
    finally:
        if not answer.endswith(b"\n"):
            say("")
    return answer.strip().lower() in (b"y", b"yes")


async def _read_line() -> bytes:
    """Wait in a daemon thread: Ctrl-C must reach the event loop, and exit must not wait for a line."""
    line: Future[bytes] = Future()

    def read() -> None:
        with contextlib.suppress(InvalidStateError):  # the question was cancelled meanwhile
            try:
                line.set_result(os.read(sys.stdin.fileno(), 4096))
            except OSError as error:
                line.set_exception(error)

    threading.Thread(target=read, daemon=True).start()
    return await asyncio.wrap_future(line)

"""Asking the person at the terminal."""

import os
import sys

from tollbridge.cli.display import say
from tollbridge.threads import in_daemon_thread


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
        answer = await in_daemon_thread(lambda: os.read(sys.stdin.fileno(), 4096))
    finally:
        if not answer.endswith(b"\n"):
            say("")
    return answer.strip().lower() in (b"y", b"yes")

"""Asking the person at the terminal."""

import os
import sys

from tollbridge.cli.display import say, show_preview
from tollbridge.cli.escape import exact
from tollbridge.threads import in_daemon_thread
from tollbridge.tools.questions import Answer, Choice, Question

LASTING = {Choice.CHAT: "for this chat", Choice.ALWAYS: "always"}
MOST_REASONS = 8


def someone_can_answer() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


async def confirm(question: str) -> bool:
    """Anything but y or yes is a no."""
    return (await _read(f"{question} [y/N] ")).lower() in ("y", "yes")


async def approve(question: Question, *, shows_events: bool) -> Answer:
    if not (shows_events and question.announced):
        show_preview(question.preview)
    for reason in question.reasons[:MOST_REASONS]:
        say(f"  {exact(reason[:1].upper() + reason[1:])}.", "yellow")
    if len(question.reasons) > MOST_REASONS:
        say(f"  And {len(question.reasons) - MOST_REASONS} more reasons.", "yellow")
    choices = {"yes": Choice.ONCE} | {choice.value: choice for choice in question.offers}
    say("    y  once")
    for choice, covers in question.offers.items():
        say(f"    {choice[0]}  {LASTING[choice]}: {exact(covers)}")
    say("    n  no; add a note to the model after it, if you like")
    keys = "/".join(word[0] for word in choices)
    while True:
        typed = await _read(f"  Allow? [{keys}/N] ")
        first, _, rest = typed.partition(" ")
        for word, choice in choices.items():
            if typed.lower() in (word, word[0]):
                return Answer(choice)
        if first.lower().rstrip(",:.") in ("", "n", "no"):
            return Answer(Choice.REJECT, rest.strip())
        say(f"  Answer with one of {keys}/n.", "yellow")


async def _read(prompt: str) -> str:
    if sys.platform != "win32":
        import termios

        # What was typed before the question appeared is not an answer to it.
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
    say(prompt, "bold yellow", end="")
    answer = b""
    try:
        answer = await in_daemon_thread(lambda: os.read(sys.stdin.fileno(), 4096))
    finally:
        if not answer.endswith(b"\n"):
            say("")
    return answer.decode(errors="replace").strip()

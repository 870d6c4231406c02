"""Asking the person at the terminal."""

import os
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path

from tollbridge.cli.display import say, show_preview, tell
from tollbridge.cli.escape import exact
from tollbridge.errors import BridgeError
from tollbridge.home import Home
from tollbridge.policy.terms import Settings
from tollbridge.threads import in_daemon_thread
from tollbridge.tools.questions import Answer, Choice, Question
from tollbridge.workspace.sandbox import probe

LASTING = {Choice.CHAT: "for this chat", Choice.ALWAYS: "always"}
MOST_REASONS = 8
NOT_CONFIRMED = "Full access was not confirmed. Leave out --sandbox to keep the sandbox."

# Shows a prompt and returns the line typed after it appeared.
Reader = Callable[[str], Awaitable[str]]


def someone_can_answer() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


async def confirm(question: str, read: Reader | None = None) -> bool:
    """Anything but y or yes is a no."""
    return (await (read or _read)(f"{question} [y/N] ")).lower() in ("y", "yes")


async def offer_trust(home: Home, folder: Path, *, ask: bool, read: Reader | None = None) -> None:
    if ask:
        tell("In a trusted folder the agent follows AGENTS.md, and can change files and run commands.")
        if await confirm(f"Trust {exact(str(folder))}?", read):
            home.trust(folder)
            return
    tell("This folder is not trusted, so the agent can only read. `tollbridge trust` trusts it.", "yellow")


async def confirm_full_access(*, ask: bool, read: Reader | None = None) -> None:
    tell("With full access, commands can read, change and send whatever you can.", "yellow")
    # In a script, the flag is the only confirmation there can be.
    if ask and not await confirm("Run commands without the sandbox?", read):
        raise BridgeError(NOT_CONFIRMED)


def warn_if_no_sandbox(policy: Settings) -> None:
    if not policy.sandbox_works:
        tell(
            f"There is no sandbox ({probe().problem}), so more commands ask. See `tollbridge doctor`.",
            "yellow",
        )


async def approve(question: Question, *, shows_events: bool, read: Reader | None = None) -> Answer:
    if not (shows_events and question.announced):
        show_preview(question.preview)
    # The reasons of a question that is not about a call, such as a rewind's conflicts, are all it has.
    most = MOST_REASONS if question.announced else len(question.reasons)
    for reason in question.reasons[:most]:
        tell(f"  {exact(reason[:1].upper() + reason[1:])}.", "yellow")
    if len(question.reasons) > most:
        say(f"  And {len(question.reasons) - most} more reasons.", "yellow")
    choices = {"yes": Choice.ONCE} | {choice.value: choice for choice in question.offers}
    if question.announced or question.offers:  # otherwise it is a plain yes or no
        say("    y  once")
        for choice, covers in question.offers.items():
            tell(f"    {choice[0]}  {LASTING[choice]}: {exact(covers)}", hanging=3)
        tell("    n  no; add a note to the model after it, if you like", hanging=3)
    keys = "/".join(word[0] for word in choices)
    while True:
        typed = await (read or _read)(f"  Allow? [{keys}/N] ")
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

"""`tollbridge run`."""

import asyncio
import contextlib
import gc
import io
import math
import os
import signal
import sys
import warnings
from argparse import Namespace
from functools import partial
from pathlib import Path

from tollbridge.account import name_of_account
from tollbridge.agent.session import Session
from tollbridge.chats.records import Outcome
from tollbridge.chats.store import ChatStore
from tollbridge.cli.display import Transcript, print_json, say
from tollbridge.cli.escape import exact
from tollbridge.cli.questions import approve, confirm, someone_can_answer
from tollbridge.errors import BridgeError
from tollbridge.home import Home
from tollbridge.policy.terms import Mode, Sandbox, Settings
from tollbridge.workspace.sandbox import probe


def run(arguments: Namespace) -> Outcome:
    prompt = _read_prompt(arguments.prompt)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a legacy code page must not end the run
    # Loading an SDK creates many lasting objects, which the default threshold would scan again and again.
    gc.set_threshold(50_000)
    with warnings.catch_warnings():
        if not sys.warnoptions:
            warnings.simplefilter("ignore")  # the SDKs' advice is for programmers
        try:
            return asyncio.run(_run(prompt, arguments, Home.locate(), Path.cwd().resolve()))
        except asyncio.CancelledError:
            return "cancelled"


async def _run(prompt: str, arguments: Namespace, home: Home, folder: Path) -> Outcome:
    _cancel_on_termination()
    mode = Mode(arguments.mode)
    session = await Session.open(
        home,
        folder,
        chat=ChatStore(home, folder, name_of_account(home)).last() if arguments.resume else None,
        model=arguments.model,
        sandbox=Sandbox(arguments.sandbox),
        listener=print_json if arguments.json else Transcript(),
        approver=partial(approve, shows_events=not arguments.json) if someone_can_answer() else None,
    )
    async with contextlib.aclosing(session):
        session.set_mode(mode, bypass_seconds=math.inf)  # the flag is the confirmation, and it lasts the run
        await session.connect()
        if arguments.effort:
            session.set_effort(arguments.effort)
        if not home.trusts(folder):
            await _offer_trust(home, folder, ask=someone_can_answer() and mode is not Mode.PLAN)
        if home.trusts(folder) and mode is not Mode.PLAN:
            await _check_protection(session.policy)
        return await session.prompt(prompt)


def _read_prompt(argument: str) -> str:
    try:
        prompt = (sys.stdin.buffer.read() if argument == "-" else os.fsencode(argument)).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise BridgeError("The prompt is not UTF-8 text.") from None
    if not prompt.strip():
        raise BridgeError("The prompt is empty.")
    return prompt


async def _offer_trust(home: Home, folder: Path, *, ask: bool) -> None:
    if ask:
        say("In a trusted folder the agent follows AGENTS.md, and can change files and run commands.")
        if await confirm(f"Trust {exact(str(folder))}?"):
            home.trust(folder)
            return
    say("This folder is not trusted, so the agent can only read. `tollbridge trust` trusts it.", "yellow")


async def _check_protection(policy: Settings) -> None:
    if policy.sandbox is Sandbox.FULL_ACCESS:
        say("With full access, commands can read, change and send whatever you can.", "yellow")
        # In a script, the flag is the only confirmation there can be.
        if someone_can_answer() and not await confirm("Run commands without the sandbox?"):
            raise BridgeError("Full access was not confirmed. Leave out --sandbox to keep the sandbox.")
    elif not policy.sandbox_works:
        say(
            f"There is no sandbox ({probe().problem}), so more commands ask. See `tollbridge doctor`.",
            "yellow",
        )


def _cancel_on_termination() -> None:
    """Treat these like Ctrl-C. Commands have their own session, so they would outlive the bridge."""
    if sys.platform != "win32" and (task := asyncio.current_task()):
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                asyncio.get_running_loop().add_signal_handler(number, task.cancel)

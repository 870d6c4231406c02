"""`tollbridge run`."""

import asyncio
import gc
import io
import math
import os
import signal
import sys
import time
import warnings
from argparse import Namespace
from functools import partial
from pathlib import Path

from tollbridge.chats.log import Chat
from tollbridge.chats.records import Outcome
from tollbridge.cli.display import Transcript, print_json, say
from tollbridge.cli.escape import exact
from tollbridge.cli.questions import approve, confirm, someone_can_answer
from tollbridge.errors import BridgeError
from tollbridge.home import Home
from tollbridge.models.endpoint import choose_endpoint
from tollbridge.policy.bypass import Bypass
from tollbridge.policy.terms import Mode, Sandbox, Settings
from tollbridge.tools.settings import settings_for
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
    config = home.config()
    chat = Chat.resume_last(home.chats_of(folder)) if arguments.resume else None
    chats_model = chat.prefix.model if chat and chat.prefix else None
    endpoint = await choose_endpoint(arguments.model or chats_model or config.model, config, home)
    if not home.trusts(folder):
        await _offer_trust(home, folder, ask=someone_can_answer() and arguments.mode != "plan")
    policy = settings_for(folder, home, config, Mode(arguments.mode), Sandbox(arguments.sandbox))
    if policy.trusted and policy.mode is not Mode.PLAN:
        await _check_protection(policy)
    chat = chat or Chat.start(home.chats_of(folder))

    # Imported last, so that a mistake in the settings is reported without waiting for the model libraries.
    from tollbridge.agent.run import run_turn

    return await run_turn(
        prompt,
        chat=chat,
        endpoint=endpoint,
        policy=policy,
        home=home,
        config=config,
        listener=print_json if arguments.json else Transcript(),
        approver=partial(approve, shows_events=not arguments.json) if someone_can_answer() else None,
        # The flag is the confirmation, and it lasts the run.
        bypass=Bypass(chat.id, time.time(), math.inf) if policy.mode is Mode.BYPASS else None,
    )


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

"""Serving one editor on standard input and output, which nothing else may then touch."""

import asyncio
import gc
import os
import signal
import sys
import warnings

from acp import run_agent, stdio_streams

from tollbridge.acp.agent import Agent
from tollbridge.errors import BridgeError
from tollbridge.home import Home


async def serve(home: Home) -> None:
    # Loading an SDK creates many lasting objects, which the default threshold would scan again and again.
    gc.set_threshold(50_000)
    if not sys.warnoptions:
        warnings.simplefilter("ignore")  # the SDKs' advice is for programmers
    reader, writer = await _take_streams()
    if sys.platform != "win32" and (task := asyncio.current_task()):
        # Commands have their own session, so they would outlive a bridge that simply died.
        for number in (signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
    agent = Agent(home)
    try:
        await run_agent(agent, writer, reader)  # type: ignore[arg-type]  # the router allows a subset
    finally:
        await agent.aclose()


async def _take_streams() -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    """Afterwards, whatever a library or a child process prints goes to standard error."""
    try:
        streams = await stdio_streams()
    except ValueError:
        raise BridgeError("An editor starts `tollbridge acp`; its input and output must be pipes.") from None
    if sys.platform == "win32":  # there the SDK writes to `sys.stdout`, not to a copy of its own
        sys.stdout = os.fdopen(os.dup(1), "w")
    else:
        with open(os.devnull, "rb") as nothing:  # noqa: ASYNC230, PTH123 (never waits)
            os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return streams

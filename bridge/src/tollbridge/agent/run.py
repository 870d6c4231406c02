"""A run: one turn of a chat, from choosing the model to reporting the cost."""

import asyncio
import contextlib
import os
import uuid
from pathlib import Path

from tollbridge.account.gateway import call_headers
from tollbridge.agent.events import Event, Listener, RunEnded
from tollbridge.agent.loop import Agent
from tollbridge.agent.summary import Tally, close_run
from tollbridge.approvals import Memory
from tollbridge.chats.log import Chat
from tollbridge.chats.records import Outcome
from tollbridge.config import Config
from tollbridge.home import Home
from tollbridge.models.client import ModelClient
from tollbridge.models.endpoint import Endpoint
from tollbridge.policy.bypass import Bypass
from tollbridge.policy.terms import Settings
from tollbridge.tools.base import Context
from tollbridge.tools.gate import Gate
from tollbridge.tools.questions import Approver
from tollbridge.workspace.commands import Shell
from tollbridge.workspace.folder import Workspace
from tollbridge.workspace.masking import Masker


async def run_turn(
    prompt: str,
    *,
    chat: Chat,
    endpoint: Endpoint,
    policy: Settings,
    home: Home,
    config: Config,
    listener: Listener,
    approver: Approver | None,
    bypass: Bypass | None = None,
) -> Outcome:
    """Cancelling the task ends the turn as `cancelled`, and the run is still reported."""
    run_id, tally, gateway = str(uuid.uuid4()), Tally(), endpoint.gateway

    def emit(event: Event) -> None:
        tally.count(event)
        listener(event)

    key_variables = frozenset(filter(None, (provider.api_key_env for provider in config.providers.values())))
    root, keys = (
        Path(policy.workspace),
        [os.environ.get(n, "") for n in (*key_variables, "TOLLBRIDGE_API_KEY")],
    )
    shell, masker = (
        Shell(root, home.path, policy, key_variables),
        Masker(root, home.path, map(str.strip, keys)),
    )
    context = Context(Workspace(root, chat.seen_files()), policy, shell, masker)
    gate = Gate(context, Memory(home, root, chat.id), approver, bypass)
    headers = call_headers(chat.id, run_id, home.install_id()) if gateway else {}
    async with contextlib.aclosing(ModelClient(endpoint, headers)) as model:
        try:
            async with contextlib.aclosing(shell):
                await Agent(chat, model, gate, emit, config.max_steps).turn(prompt)
        except asyncio.CancelledError:
            if task := asyncio.current_task():
                task.uncancel()

    summary = tally.summary(run_id, endpoint.id)
    credits = await close_run(gateway, summary, send=config.run_summaries) if gateway else None
    listener(RunEnded(run_id, chat.id, endpoint.id, tally.outcome, tally.model_calls, tally.tokens, credits))
    return tally.outcome

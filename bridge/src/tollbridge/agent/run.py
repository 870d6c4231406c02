"""A run: one turn of a chat, from choosing the model to reporting the cost."""

import asyncio
import contextlib
import uuid
from pathlib import Path

from tollbridge.account.gateway import call_headers
from tollbridge.agent.events import Event, Listener, RunEnded
from tollbridge.agent.loop import Agent
from tollbridge.agent.summary import Tally, close_run
from tollbridge.chats.log import Chat
from tollbridge.chats.records import Outcome
from tollbridge.config import Config
from tollbridge.home import Home
from tollbridge.models.client import ModelClient
from tollbridge.models.endpoint import Endpoint
from tollbridge.policy.terms import Settings
from tollbridge.tools.base import Context
from tollbridge.tools.gate import Approver, Gate
from tollbridge.workspace.folder import Workspace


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
) -> Outcome:
    """Cancelling the task ends the turn as `cancelled`, and the run is still reported."""
    run_id, tally, gateway = str(uuid.uuid4()), Tally(), endpoint.gateway

    def emit(event: Event) -> None:
        tally.count(event)
        listener(event)

    key_variables = frozenset(filter(None, (provider.api_key_env for provider in config.providers.values())))
    context = Context(Workspace(Path(policy.workspace), chat.seen_files()), policy, key_variables)
    headers = call_headers(chat.id, run_id, home.install_id()) if gateway else {}
    async with contextlib.aclosing(ModelClient(endpoint, headers)) as model:
        try:
            await Agent(chat, model, Gate(context, approver), emit, config.max_steps).turn(prompt)
        except asyncio.CancelledError:
            if task := asyncio.current_task():
                task.uncancel()

    summary = tally.summary(run_id, endpoint.id)
    credits = await close_run(gateway, summary, send=config.run_summaries) if gateway else None
    listener(RunEnded(run_id, chat.id, endpoint.id, tally.outcome, tally.model_calls, tally.tokens, credits))
    return tally.outcome

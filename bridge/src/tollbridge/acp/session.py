"""The agent's session, with what an editor's buffers and staged proposals add to it."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from tollbridge.acp.types import Decision
from tollbridge.agent.events import Notice
from tollbridge.agent.session import Session
from tollbridge.chats.log import Chat
from tollbridge.chats.records import Remark, ToolResult
from tollbridge.chats.timeline import What
from tollbridge.errors import BridgeError, ToolError
from tollbridge.home import Home
from tollbridge.policy import terms
from tollbridge.tools.base import Permit, Preview
from tollbridge.tools.change import PROPOSED
from tollbridge.tools.command_report import person_behind
from tollbridge.tools.questions import Choice, Question
from tollbridge.workspace.checkpoints.report import Report
from tollbridge.workspace.staging import Staging


@dataclass(frozen=True)
class HomeWithTrust(Home):
    """For an editor with a workspace trust of its own, which counts instead of ours and is not stored."""

    trusted: bool

    def trusts(self, folder: Path) -> bool:
        return self.trusted


class EditorSession(Session):
    def __init__(self, home: Home, folder: Path | None, *, files: Staging, **options: Any) -> None:
        self.files = files
        self.editing: Path | None = None  # the file that the current call edits
        # A proposal can be applied during a turn, and two steps must not overlap.
        self._one_step = asyncio.Lock()
        self._rewound = Report()
        super().__init__(home, folder, files=files, **options)
        self._report_lost_proposals()

    @property
    def bypass_ends_at(self) -> datetime | None:
        if (lease := self._gate.bypass) and self.policy.mode is terms.Mode.BYPASS:
            return datetime.fromtimestamp(lease.confirmed_at + lease.seconds, UTC)
        return None

    async def decide(self, decisions: Sequence[Decision]) -> None:
        # All are checked first, so that a stale one does not leave the request half done.
        proposals = [self.files.find(decision.id, decision.hunks) for decision in decisions]
        try:
            for decision, proposal in zip(decisions, proposals, strict=True):
                if not decision.accept:
                    await self.files.decide(decision.id, decision.hunks, accept=False, note=decision.note)
                    continue
                # A conflict writes nothing, and so must not save the person's buffer either.
                path = proposal.path if await self.files.fits(proposal) else None
                permit = Permit(
                    terms.Decision(terms.Verdict.ALLOW, "the person accepted it"),
                    True,
                    self._gate.confirm,
                    self._tell,
                )
                async with (
                    self._step(proposal.origin.message_id, path),
                    self._shell.apart(person_behind(permit)),
                ):
                    await self.files.decide(decision.id, decision.hunks, accept=True, note=decision.note)
        except ToolError as error:
            raise BridgeError(str(error)) from error
        finally:
            if not self.busy:  # a running turn takes the notes itself
                self._log_notes()
            for notice in self.history.notices():
                self._tell(notice)

    async def rewind(self, message_id: str, what: What) -> Report:
        self._rewound = await self.history.preview(message_id, what)
        return await self._travel(self._rewound, lambda: self.history.rewind(message_id, what))

    async def redo(self) -> Report:
        return await self._travel(self._rewound, self.history.redo)

    async def offer_trust(self, folder: Path, reason: str) -> bool:
        """Only a lasting answer is stored, since some clients allow every request once by themselves."""
        assert self._gate.approver
        question = Question(Preview(f"Trust {folder}"), (reason,), {Choice.ALWAYS: "this folder"})
        choice = (await self._gate.approver(question)).choice
        if choice is Choice.ALWAYS:
            self.home.trust(folder)
        elif choice is Choice.ONCE:
            self.home = HomeWithTrust(self.home.path, True)
        return choice is not Choice.REJECT

    def require_decided(self) -> None:
        if self.files.pending():
            raise BridgeError("Apply or discard the proposed changes first.")

    async def switch_to(self, chat: Chat | str) -> None:
        self.require_idle()
        self.discard_proposals()
        await super().switch_to(chat)

    def discard_proposals(self) -> None:
        self.files.discard()
        self._log_notes()

    async def aclose(self) -> None:
        self.cancel()
        try:
            async with self._lock:
                self.discard_proposals()
        finally:
            await super().aclose()

    @asynccontextmanager
    async def _checkpoint(self) -> AsyncIterator[None]:
        path = None if self.editing is None or self.files.will_stage(self.editing) else self.editing
        async with self._step(self.history.messages()[-1].id, path):
            yield

    @asynccontextmanager
    async def _step(self, message_id: str, path: Path | None) -> AsyncIterator[None]:
        async with self._one_step:
            if path:
                # Saved within the step, the person's typing would count as the agent's, and be undone.
                await self.files.save_unsaved(path)
            with self.files.behind_the_editor():
                async with self.history.step(message_id):
                    yield

    async def _travel(self, affected: Report, go: Callable[[], Awaitable[Report]]) -> Report:
        """What was typed is saved first, so that it is merged or reported like any other later edit."""
        try:
            for file in affected.files:
                await self.files.preserve(self.workspace.root / file.path)
        except ToolError as error:
            raise BridgeError(str(error)) from error
        with self.files.behind_the_editor():
            return await go()

    def _report_lost_proposals(self) -> None:
        """Proposals live in memory, so a bridge that was killed could not say what became of them."""
        waiting: set[str] = set()
        for record in self.chat.records:
            if isinstance(record, ToolResult) and (proposed := PROPOSED.match(record.text)):
                waiting.add(proposed[1])
            elif isinstance(record, Remark):
                waiting = {label for label in waiting if label not in record.text}
        for label in sorted(waiting):
            self.chat.append(Remark(f"Your pending edit of {label} was dropped. Read the file again."))

    def _tell(self, text: str) -> None:
        self.listener(Notice(text.strip()))

    def _log_notes(self) -> None:
        for note in self.files.take_notes():
            self.chat.append(Remark(self._gate.context.masker.mask(note)))

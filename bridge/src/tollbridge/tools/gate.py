"""The one way from a model's tool call to its effect: parse, judge, ask, run."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import msgspec

from tollbridge.approvals import Memory
from tollbridge.errors import BridgeError, ToolError
from tollbridge.policy.bypass import Bypass, mode_in_force
from tollbridge.policy.rules import decide
from tollbridge.policy.terms import Action, Decision, Settings, Verdict
from tollbridge.tools.base import Context, Output, Permit, Preview, Tool
from tollbridge.tools.machine import Machine
from tollbridge.tools.questions import Approver, Choice, Question, confinement, question_for
from tollbridge.tools.registry import parse_call


@dataclass(frozen=True)
class Gate:
    context: Context
    memory: Memory
    approver: Approver | None  # None where nobody can answer
    bypass: Bypass | None = None  # without it, bypass mode acts as manual

    def settings(self) -> Settings:
        policy = self.context.policy
        mode = mode_in_force(policy.mode, self.bypass, self.memory.chat, time.time())
        return replace(policy, mode=mode, approved=self.memory.recall())

    async def call(
        self,
        name: str,
        arguments: str,
        announce: Callable[[Preview], None],
        show_output: Callable[[str], None],
    ) -> Output:
        """Raises ToolError for whatever keeps the call from succeeding."""
        mask = self.context.masker.mask
        try:
            output = await self._call(parse_call(name, arguments), announce, lambda t: show_output(mask(t)))
        except ToolError as error:
            raise ToolError(error.code, mask(str(error))) from error
        except (OSError, ValueError, BridgeError) as error:  # ValueError: a NUL passed to the system
            raise ToolError("system_error", mask(f"{name} failed: {error}")) from error
        self.context.workspace.seen.update(output.seen)
        return output if output.already_masked else replace(output, text=mask(output.text))

    async def _call(
        self, tool: Tool, announce: Callable[[Preview], None], show_output: Callable[[str], None]
    ) -> Output:
        settings = self.settings()
        action, decision = self._judge(tool, settings)
        if decision.verdict is Verdict.REFUSE:
            raise ToolError("refused", f"Refused: {decision.reason}.")
        prepared = tool.prepare(self.context)
        preview = prepared.preview
        if preview.command:
            preview = msgspec.structs.replace(preview, sandbox=confinement(decision, settings))
        announce(preview)
        asks = decision.verdict is Verdict.ASK
        if asks:
            await self._ask(preview, decision)
            # A person can take minutes, in which a link or a pattern may come to mean something else.
            if self._judge(tool, settings) != (action, decision):
                raise ToolError("file_changed", "A path leads somewhere else than when it was approved.")
        return await prepared.run(Permit(decision, asks, self._confirm, show_output))

    def _judge(self, tool: Tool, settings: Settings) -> tuple[Action, Decision]:
        action = tool.action(self.context)
        return action, decide(action, settings, Machine(settings))

    async def _ask(self, preview: Preview, decision: Decision) -> None:
        if self.approver is None:
            message = f"Rejected: this needs approval ({decision.reason}) and nobody can answer."
            raise ToolError("unattended", message)
        answer = await self.approver(question_for(preview, decision))
        match answer.choice:
            case Choice.REJECT:
                note = f" They say: {answer.note}" if answer.note else ""
                raise ToolError("rejected", f"Rejected by the user.{note}")
            case Choice.CHAT:
                self.memory.keep_for_chat(decision.for_chat)
            case Choice.ALWAYS:
                self.memory.keep_for_good(decision.for_good)

    async def _confirm(self, preview: Preview, reason: str) -> bool:
        if self.approver is None:
            return False
        return (await self.approver(Question(preview, (reason,)))).choice is not Choice.REJECT

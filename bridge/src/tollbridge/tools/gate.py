"""The one way from a model's tool call to its effect: parse, judge, ask, run."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from tollbridge.errors import ToolError
from tollbridge.policy.rules import decide
from tollbridge.policy.terms import Verdict
from tollbridge.tools.base import Context, Output, Permit, Preview
from tollbridge.tools.registry import parse_call

# Puts the reason for asking to a person, who has just been shown the call, and returns their answer.
Approver = Callable[[Preview, str], Awaitable[bool]]


@dataclass(frozen=True)
class Gate:
    context: Context
    approver: Approver | None  # None where nobody can answer

    async def call(self, name: str, arguments: str, announce: Callable[[Preview], None]) -> Output:
        """Raises ToolError for whatever keeps the call from succeeding."""
        tool = parse_call(name, arguments)
        try:
            action = tool.action(self.context)
            decision = decide(action, self.context.policy)
            if decision.verdict is Verdict.REFUSE:
                raise ToolError("refused", f"Refused: {decision.reason}.")
            prepared = tool.prepare(self.context)
            announce(prepared.preview)
            if decision.verdict is Verdict.ASK:
                await self._ask(prepared.preview, decision.reason)
                if tool.action(self.context) != action:
                    raise ToolError(
                        "file_changed", "The path leads somewhere else than when it was approved."
                    )
            output = await prepared.run(
                Permit(decision, decision.verdict is Verdict.ASK, self._confirm, lambda text: None)
            )
        except (OSError, ValueError) as error:  # ValueError: a NUL in what is passed to the system
            raise ToolError("system_error", f"{name} failed: {error}") from error
        self.context.workspace.seen.update(output.seen)
        return output

    async def _ask(self, preview: Preview, reason: str) -> None:
        if self.approver is None:
            raise ToolError("unattended", f"Rejected: this needs approval ({reason}) and nobody can answer.")
        if not await self.approver(preview, reason):
            raise ToolError("rejected", "Rejected by the user.")

    async def _confirm(self, preview: Preview, reason: str) -> bool:
        return self.approver is not None and await self.approver(preview, reason)

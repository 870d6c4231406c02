from pathlib import Path
from typing import Annotated

import msgspec

from tollbridge.errors import ToolError
from tollbridge.policy.terms import Run
from tollbridge.tools.base import Context, Filled, Output, Permit, Prepared, Preview, Tool
from tollbridge.workspace.commands import run_shell


class RunCommand(Tool, frozen=True):
    """Run a shell command with no input, for at most `timeout` seconds. Background jobs end with it."""

    name = "run_command"
    command: Filled
    cwd: str = "."
    timeout: Annotated[float, msgspec.Meta(ge=0.1, le=3600)] = 120

    def action(self, context: Context) -> Run:
        return Run(self.command, context.workspace.locate(self.cwd).real)

    def prepare(self, context: Context) -> Prepared:
        folder = Path(self.action(context).folder)
        if not folder.is_dir():
            raise ToolError("not_found", f"There is no folder {self.cwd}.")

        async def run(permit: Permit) -> Output:
            finished = await run_shell(self.command, folder, self.timeout, context.key_variables)
            if finished.exit_code is None:
                message = f"Timed out after {self.timeout:g} seconds and was stopped.\n{finished.output}"
                raise ToolError("command_timeout", message)
            report = f"Exit code {finished.exit_code}.\n{finished.output}"
            if finished.exit_code:
                raise ToolError("command_failed", report)
            return Output(report)

        where = "" if folder == context.workspace.root else f" in {context.workspace.label(folder)}"
        return Prepared(Preview(f"Run{where}, for at most {self.timeout:g} s", command=self.command), run)


COMMAND_TOOLS: tuple[type[Tool], ...] = (RunCommand,)

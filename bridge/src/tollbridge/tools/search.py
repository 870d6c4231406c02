import os
from pathlib import Path

from tollbridge.errors import ToolError
from tollbridge.policy.rules import may_hold_secrets
from tollbridge.policy.terms import Read
from tollbridge.tools.base import Context, Filled, Output, Permit, Prepared, Preview, Tool
from tollbridge.workspace.ripgrep import ripgrep

LIMIT = 100
OPTIONS = ["--null", "--with-filename", "--line-number", "--max-columns=300", "--max-columns-preview"]


class Search(Tool, frozen=True):
    """Find lines that match a ripgrep regular expression. Skips ignored and secret files."""

    name = "search"
    pattern: Filled
    path: str = "."
    glob: str = ""

    def action(self, context: Context) -> Read:
        return Read(context.workspace.locate(self.path))

    def prepare(self, context: Context) -> Prepared:
        workspace, target = context.workspace, self.action(context).target
        path = Path(target.real)
        if may_hold_secrets(target.named, context.policy) or may_hold_secrets(path, context.policy):
            raise ToolError("refused", f"{self.path} may hold secrets, so it is never searched.")

        def show(line: bytes) -> str | None:
            name, separator, match = line.partition(b"\0")
            file = Path(os.fsdecode(name))
            if not separator or not file.is_relative_to(path) or may_hold_secrets(file, context.policy):
                return None
            return f"{workspace.label(file)}:{match.decode(errors='replace')}"

        async def run(permit: Permit) -> Output:
            options = [*OPTIONS, "--crlf", f"--regexp={self.pattern}"]
            found = await ripgrep(workspace.root, path, options, glob=self.glob, show=show, limit=LIMIT)
            return Output(found or "No matches.")

        return Prepared(Preview(f"Search {workspace.label(path)} for {self.pattern}"), run)

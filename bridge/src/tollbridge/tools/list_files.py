import os
from pathlib import Path

from tollbridge.policy.terms import Read
from tollbridge.tools.base import Context, Output, Permit, Prepared, Preview, Tool
from tollbridge.workspace.ripgrep import ripgrep

LIMIT = 500


class ListFiles(Tool, frozen=True):
    """List the files under a folder, leaving out ignored ones. `glob` filters them, e.g. *.py"""

    name = "list_files"
    path: str = "."
    glob: str = ""

    def action(self, context: Context) -> Read:
        return Read(context.workspace.locate(self.path))

    def prepare(self, context: Context) -> Prepared:
        workspace, path = context.workspace, Path(self.action(context).target.real)

        def show(line: bytes) -> str:
            return workspace.label(Path(os.fsdecode(line)))

        async def run(permit: Permit) -> Output:
            found = await ripgrep(workspace.root, path, ["--files"], glob=self.glob, show=show, limit=LIMIT)
            return Output(found or "No files.")

        return Prepared(Preview(f"List {workspace.label(path)} {self.glob}".rstrip()), run)

from pathlib import Path

from tollbridge.errors import ToolError
from tollbridge.policy.terms import Move
from tollbridge.tools.base import Context, Filled, Output, Permit, Prepared, Preview, Tool
from tollbridge.tools.tree import contents, entries_in, locate_existing
from tollbridge.workspace.files import check_free


class MovePath(Tool, frozen=True):
    """Move or rename a file, link or folder. `to` is its whole new path, and must not exist."""

    name = "move_path"
    path: Filled
    to: Filled

    def action(self, context: Context) -> Move:
        source, destination = (context.workspace.locate(name, follow=False) for name in (self.path, self.to))
        entries = entries_in(source.real, context.policy)
        return Move(source, destination, contents(entries, [source.real, destination.real], context.policy))

    def prepare(self, context: Context) -> Prepared:
        workspace, source = context.workspace, locate_existing(context, self.path)
        destination = Path(workspace.locate(self.to, follow=False).real)
        check_free(source, destination)
        if destination.is_relative_to(source):
            raise ToolError("bad_arguments", f"{self.path} cannot be moved into itself.")
        if self.to.endswith("/") and not source.is_dir():
            raise ToolError("bad_arguments", f"`to` is the whole new path, such as {self.to}{source.name}.")
        names = f"{workspace.label(source)} to {workspace.label(destination)}"

        async def run(permit: Permit) -> Output:
            workspace.files.move(source, destination)
            seen = {
                str(destination / Path(name).relative_to(source)): fingerprint
                for name, fingerprint in workspace.seen.items()
                if Path(name).is_relative_to(source)
            }
            return Output(f"Moved {names}.", seen)

        return Prepared(Preview(f"Move {names}"), run)

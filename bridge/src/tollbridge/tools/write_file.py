from tollbridge.errors import ToolError
from tollbridge.policy.terms import Write
from tollbridge.tools.base import Context, Filled, Prepared, Tool
from tollbridge.tools.change import Change, write_action
from tollbridge.tools.read_file import CUT
from tollbridge.workspace.text import rewrite


class WriteFile(Tool, frozen=True):
    """Create a file and its folders, or replace all of a file you have read."""

    name = "write_file"
    path: Filled
    content: str

    def action(self, context: Context) -> Write:
        return write_action(context, self.path)

    def prepare(self, context: Context) -> Prepared:
        change = Change.begin(context, self.path)
        content = change.masked.restore(self.content)
        if change.before is None and change.was_read:
            del context.workspace.seen[str(change.path)]
            raise ToolError(
                "file_changed",
                f"{change.label} was deleted since it was read. If it should exist, write it again.",
            )
        if change.before is None or not change.before.text:
            return change.to(content, whole=True)
        if not change.was_read:
            raise ToolError("file_not_read", f"{change.label} already exists. Read it before replacing it.")
        if f"{CUT}\n" in f"{content}\n" and CUT not in change.before.text:
            raise ToolError(
                "bad_arguments", "That would lose the rest of a line that was cut. Use edit_file."
            )
        return change.to(rewrite(change.before.text, content), whole=True)

from tollbridge.policy.terms import Write
from tollbridge.tools.base import Context, Filled, Prepared, Tool
from tollbridge.tools.change import prepare_change
from tollbridge.workspace.text import rewrite


class WriteFile(Tool, frozen=True):
    """Create a file and its folders, or replace all of a file. For part of a file use edit_file."""

    name = "write_file"
    path: Filled
    content: str

    def action(self, context: Context) -> Write:
        return Write(context.workspace.locate(self.path))

    def prepare(self, context: Context) -> Prepared:
        return prepare_change(context, self.action(context).target, self._write)

    def _write(self, text: str | None) -> str:
        return rewrite(text, self.content) if text else self.content

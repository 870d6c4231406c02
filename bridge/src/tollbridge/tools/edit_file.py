from tollbridge.errors import ToolError
from tollbridge.policy.terms import Write
from tollbridge.tools.base import Context, Filled, Prepared, Tool
from tollbridge.tools.change import prepare_change
from tollbridge.workspace.text import replace_once


class EditFile(Tool, frozen=True):
    """Replace `old` with `new` in a file. `old` must match exactly one place, white space included."""

    name = "edit_file"
    path: Filled
    old: Filled
    new: str

    def action(self, context: Context) -> Write:
        return Write(context.workspace.locate(self.path))

    def prepare(self, context: Context) -> Prepared:
        return prepare_change(context, self.action(context).target, self._edit)

    def _edit(self, text: str | None) -> str:
        if text is None:
            raise ToolError("not_found", f"There is no file {self.path}. Use write_file to create it.")
        return replace_once(text, self.old, self.new)

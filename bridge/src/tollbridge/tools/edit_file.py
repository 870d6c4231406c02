from typing import Annotated

import msgspec

from tollbridge.errors import ToolError
from tollbridge.policy.terms import Write
from tollbridge.tools.base import Context, Filled, Prepared, Tool
from tollbridge.tools.change import Change, write_action
from tollbridge.tools.read_file import numbered
from tollbridge.workspace.matching import NoMatch, nearest_lines
from tollbridge.workspace.text import plain, replace_once

LINES_SHOWN = 40
CHARACTERS_SHOWN = 300


class Edit(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    old: Filled
    new: str


class EditFile(Tool, frozen=True):
    """Replace `old`, which must match one place, with `new`. `more` edits follow in order; all or none."""

    name = "edit_file"
    path: Filled
    old: Filled
    new: str
    more: Annotated[list[Edit], msgspec.Meta(max_length=100)] = []

    def action(self, context: Context) -> Write:
        return write_action(context, self.path)

    def prepare(self, context: Context) -> Prepared:
        change = Change.begin(context, self.path)
        if change.before is None:
            raise ToolError("not_found", f"There is no file {self.path}. Use write_file to create it.")
        text, edits = change.before.text, [Edit(self.old, self.new), *self.more]
        for number, edit in enumerate(edits, 1):
            try:
                text = _apply(change, text, edit)
            except ToolError as error:
                which = f"Edit {number} of {len(edits)} failed, so none was made. " if self.more else ""
                raise ToolError(error.code, f"{which}{error}") from None
        return change.to(text, whole=False)


def _apply(change: Change, text: str, edit: Edit) -> str:
    try:
        return replace_once(text, change.masked.restore(edit.old), change.masked.restore(edit.new))
    except NoMatch:
        # Masked whole: an excerpt could cut a secret so that it is no longer recognised.
        shown = plain(change.context.masker.mask(text))
    lines, nearest = shown.split("\n"), nearest_lines(shown, plain(edit.old))[:LINES_SHOWN]
    excerpt = "\n".join(numbered(index + 1, lines[index], CHARACTERS_SHOWN) for index in nearest)
    hint = f"The nearest text is:\n{excerpt}" if excerpt else "Nothing in it is close."
    message = f"`old` is not in the file. Copy it exactly, without line numbers. {hint}"
    raise ToolError("edit_no_match", message)

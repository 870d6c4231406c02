"""What edit_file and write_file share: a change that applies only to the text it was made from."""

from collections.abc import Callable
from pathlib import Path

from tollbridge.errors import ToolError
from tollbridge.policy.rules import decide
from tollbridge.policy.terms import Read, Target, Verdict
from tollbridge.tools.base import Context, Output, Permit, Prepared, Preview
from tollbridge.workspace.files import read_text, write_text
from tollbridge.workspace.folder import fingerprint
from tollbridge.workspace.text import unified_diff


def prepare_change(context: Context, target: Target, change: Callable[[str | None], str]) -> Prepared:
    """`change` turns the file's text, or None for a missing file, into its new text."""
    path, label = Path(target.real), context.workspace.label(target.real)
    seen = context.workspace.seen.get(str(path))
    # Whether an edit matches tells the model what a file holds, so it must not get around a read's approval.
    if not seen and path.exists() and decide(Read(target), context.policy).verdict is not Verdict.ALLOW:
        raise ToolError("file_not_read", f"Read {label} before changing it.")
    conflict = ToolError("file_changed", f"{label} has changed since it was read. Read it again.")
    before = read_text(path)
    if seen and before is not None and fingerprint(before) != seen:
        raise conflict
    after = change(before)
    if after == before:
        raise ToolError("no_change", f"That would leave {label} as it is.")

    async def run(permit: Permit) -> Output:
        if read_text(path) != before:
            raise conflict
        write_text(path, after)
        return Output(
            f"{'Created' if before is None else 'Changed'} {label}.", {str(path): fingerprint(after)}
        )

    title = f"{'Create' if before is None else 'Edit'} {label}"
    return Prepared(Preview(title, diff=unified_diff(label, before, after)), run)

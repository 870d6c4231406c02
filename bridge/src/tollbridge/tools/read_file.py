from pathlib import Path

from tollbridge.errors import ToolError
from tollbridge.policy.terms import Read
from tollbridge.tools.base import Context, Count, Filled, Output, Permit, Prepared, Preview, Tool
from tollbridge.workspace.files import read_text
from tollbridge.workspace.folder import fingerprint
from tollbridge.workspace.text import plain, split_lines

PAGE_CHARACTERS = 40_000
LINE_CHARACTERS = 2_000


class ReadFile(Tool, frozen=True):
    """Read a text file: up to `limit` lines, starting at line `offset`. Each line follows its number."""

    name = "read_file"
    path: Filled
    offset: Count = 1
    limit: Count = 1000

    def action(self, context: Context) -> Read:
        return Read(context.workspace.locate(self.path))

    def prepare(self, context: Context) -> Prepared:
        path = Path(self.action(context).target.real)

        async def run(permit: Permit) -> Output:
            text = read_text(path)
            if text is None:
                raise ToolError("not_found", f"There is no file {self.path}.")
            return Output(self._page(split_lines(plain(text))), {str(path): fingerprint(text)})

        return Prepared(Preview(f"Read {context.workspace.label(path)}"), run)

    def _page(self, lines: list[str]) -> str:
        if not lines:
            return "[The file is empty.]"
        if self.offset > len(lines):
            raise ToolError("bad_arguments", f"`offset` is past the end: the file has {len(lines)} lines.")
        page: list[str] = []
        size = 0
        for number, line in enumerate(lines[self.offset - 1 :], self.offset):
            if len(page) == self.limit or size > PAGE_CHARACTERS:
                page.append(f"[The file has {len(lines)} lines. Continue with offset={number}.]")
                break
            text = line.removesuffix("\n")
            cut = " [line cut]" if len(text) > LINE_CHARACTERS else ""
            page.append(f"{number}\t{text[:LINE_CHARACTERS]}{cut}")
            size += len(page[-1])
        return "\n".join(page)

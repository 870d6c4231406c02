"""Markdown for the scrollback, where nothing can be redrawn: a block is printed once it is complete."""

from typing import ClassVar

from markdown_it import MarkdownIt
from rich import markdown
from rich.console import Console, ConsoleOptions, RenderResult
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text
from rich.theme import Theme

from tollbridge.cli.escape import harmless

# rich drops HTML and link definitions, which would lose the T of Vec<T>. With these off they stay text.
PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"]).disable("reference")
# No backgrounds, so that light and dark terminals both work.
THEME = Theme({"markdown.code": "cyan", "markdown.code_block": "none", "markdown.h1": "bold underline"})
LONG_BLOCK = 4000  # characters


class _Heading(markdown.Heading):
    LEVEL_ALIGN: ClassVar = {}


class _Code(markdown.CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Syntax(str(self.text).rstrip(), self.lexer_name, theme="ansi_dark", word_wrap=True)


class _Table(markdown.TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            if isinstance(table, Table):
                table.show_edge = False
                for column in table.columns:
                    column.overflow = "fold"  # a narrow terminal must not cut a cell short
            yield table


class _Markdown(markdown.Markdown):
    elements: ClassVar = markdown.Markdown.elements | {
        "heading_open": _Heading,
        "fence": _Code,
        "code_block": _Code,
        "table_open": _Table,
    }

    def __init__(self, source: str) -> None:
        super().__init__("", hyperlinks=False)  # a link shows where it leads
        self.parsed = PARSER.parse(harmless(source))
        for block in self.parsed:
            for token in block.children or ():
                token.content = harmless(token.content)  # entities such as &#x202e; are decoded by now
                if token.type == "softbreak":
                    token.type = "hardbreak"


def render(source: str) -> list[str]:
    """Lines for standard error's terminal, with their colours."""
    console = Console(stderr=True, theme=THEME)
    lines = [
        Text.assemble(*((part.text, part.style or "") for part in line))
        for line in console.render_lines(_Markdown(source), pad=False)
    ]
    with console.capture() as captured:
        for line in lines:
            line.rstrip()  # padding would be copied with the text, and wrap when the window narrows
            console.print(line, soft_wrap=True)
    shown = captured.get().strip("\n")
    return shown.split("\n") if shown else []


class MarkdownStream:
    def __init__(self) -> None:
        self.pending = ""
        self._parse_at = 0

    def feed(self, text: str) -> str:
        """Returns the source of the blocks that this piece shows to be complete."""
        self.pending += harmless(text)
        if "\n" not in text or len(self.pending) < self._parse_at:
            return ""
        # Half a line cannot say which block it belongs to.
        lines = self.pending.split("\n")
        blocks = PARSER.parse("\n".join(lines[:-1]))
        last = max((token.map[0] for token in blocks if token.level == 0 and token.map), default=0)
        self.pending = "\n".join(lines[last:])
        # A long block is parsed again only when it has grown by a share, which keeps the total cost linear.
        self._parse_at = len(self.pending) * 5 // 4 if len(self.pending) > LONG_BLOCK else 0
        return "\n".join(lines[:last])

    def finish(self) -> str:
        rest, self.pending, self._parse_at = self.pending, "", 0
        return rest

    def preview(self) -> list[str]:
        """The unfinished block as it stands. Of a long one, only the end, as it was written."""
        if len(self.pending) > LONG_BLOCK:
            return self.pending[-LONG_BLOCK:].expandtabs(4).split("\n")[1:] or [self.pending[-200:]]
        return render(self.pending) if self.pending else []

"""Showing a run's events: the answer on standard output, everything else on standard error."""

import json
import sys

import msgspec
from rich.console import Console
from rich.text import Text as Styled

from tollbridge.agent.events import Event, Retrying, RunEnded, ToolOutput, ToolProposed
from tollbridge.chats.records import ModelReply, Text, ToolResult, TurnEnded
from tollbridge.cli.escape import exact, harmless
from tollbridge.cli.numbers import format_credits
from tollbridge.tools.base import Preview

DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}
OUTPUT_LINES = 6


def say(text: str, style: str = "", end: str = "\n") -> None:
    """Print to standard error, never as markup."""
    Console(stderr=True, soft_wrap=True).print(Styled(harmless(text), style), end=end)


def show_preview(preview: Preview) -> None:
    title = preview.title
    if preview.command:
        folder = "the workspace" if preview.folder in ("", ".") else preview.folder
        limit = f", for at most {preview.seconds:g} s" if preview.seconds else ""
        title += f" in {folder}{limit}, {preview.sandbox}"
    say(f"* {exact(title)}", "bold")
    if preview.command:
        for number, line in enumerate(preview.command.split("\n")):
            say(f"  {'>' if number else '$'} {exact(line)}", "cyan")
    one_file = preview.diff.startswith("--- ") and preview.diff.count("\n+++ ") == 1  # the title names it
    for line in preview.diff.removesuffix("\n").split("\n")[2 * one_file :] if preview.diff else ():
        say(f"  {exact(line)}", DIFF_STYLES.get(line[:1], ""))


def print_json(event: Event) -> None:
    # Escaping everything outside ASCII keeps 8-bit terminal controls out as well.
    print(json.dumps(msgspec.to_builtins(event)), flush=True)


class Transcript:
    def __init__(self) -> None:
        self._mid_line = False
        self._mid_output = False
        self._streamed = ""  # the call whose output has been shown as it came

    def __call__(self, event: Event) -> None:
        if self._mid_output and not isinstance(event, ToolOutput):
            say("")
            self._mid_output = False
        match event:
            case Text(text=text):
                sys.stdout.write(harmless(text))
                sys.stdout.flush()
                self._mid_line = not text.endswith("\n")
            case ModelReply() if self._mid_line:
                print(flush=True)
                self._mid_line = False
            case ToolProposed():
                show_preview(event.preview)
            case ToolOutput() if event.text:
                self._show_output(event.text)
                self._streamed = event.call_id
            case ToolResult():
                if event.error:
                    _show_failure(event, with_output=event.call_id != self._streamed)
                self._streamed = ""
            case Retrying():
                say(f"{event.message} (trying again in {event.seconds:.1f} s)", "yellow")
            case TurnEnded(outcome="limited"):
                say(f"{event.message} Go on with `tollbridge run --continue PROMPT`.", "yellow")
            case TurnEnded() if event.message:
                say(event.message, "yellow" if event.outcome == "completed" else "red")
            case RunEnded():
                say(_cost_line(event), "dim")

    def _show_output(self, text: str) -> None:
        """Each line is marked, so that no output can pass for a question."""
        marked = text.removesuffix("\n").replace("\n", "\n  | ")
        start, self._mid_output = "" if self._mid_output else "  | ", not text.endswith("\n")
        say(start + marked, "dim", end="" if self._mid_output else "\n")


def _show_failure(result: ToolResult, *, with_output: bool) -> None:
    verdict, *output = result.text.rstrip().split("\n")
    output = output if with_output else []
    if len(output) > OUTPUT_LINES:
        say(f"  [{len(output) - OUTPUT_LINES} earlier lines]", "dim")
    for line in output[-OUTPUT_LINES:]:
        say(f"  | {line[:200]}", "dim")
    say(f"! {exact(result.name)}: {verdict}", "yellow")


def _cost_line(run: RunEnded) -> str:
    tokens = run.tokens
    sent = tokens.fresh_input + tokens.cache_read + tokens.cache_write
    cached = f" ({tokens.cache_read:,} cached)" if tokens.cache_read else ""
    calls = f"{run.model_calls} model call{'' if run.model_calls == 1 else 's'}"
    cost = f", {format_credits(run.credits)} credits" if run.credits is not None else ""
    return f"{run.model}: {calls}, {sent:,} tokens in{cached}, {tokens.output:,} out{cost}"

"""Showing a run's events: the answer on standard output, everything else on standard error."""

import json
import sys

import msgspec
from rich.console import Console
from rich.text import Text as Styled

from tollbridge.agent.events import Event, Retrying, RunEnded, ToolProposed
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
    say(f"* {exact(preview.title)}", "bold")
    if preview.command:
        for number, line in enumerate(preview.command.split("\n")):
            say(f"  {'>' if number else '$'} {exact(line)}", "cyan")
    for line in preview.diff.split("\n")[2:-1]:  # the title has already named the file
        say(f"  {exact(line)}", DIFF_STYLES.get(line[:1], ""))


def print_json(event: Event) -> None:
    # Escaping everything outside ASCII keeps 8-bit terminal controls out as well.
    print(json.dumps(msgspec.to_builtins(event)), flush=True)


class Transcript:
    def __init__(self) -> None:
        self._mid_line = False

    def __call__(self, event: Event) -> None:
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
            case ToolResult() if event.error or event.name == "run_command":
                _show_result(event)
            case Retrying():
                say(f"{event.message} (trying again in {event.seconds:.1f} s)", "yellow")
            case TurnEnded(outcome="limited"):
                say(f"{event.message} Go on with `tollbridge run --continue PROMPT`.", "yellow")
            case TurnEnded() if event.message:
                say(event.message, "red")
            case RunEnded():
                say(_cost_line(event), "dim")


def _show_result(result: ToolResult) -> None:
    verdict, *output = result.text.rstrip().split("\n")
    if len(output) > OUTPUT_LINES:
        say(f"  [{len(output) - OUTPUT_LINES} earlier lines]", "dim")
    for line in output[-OUTPUT_LINES:]:
        say(f"  | {line[:200]}", "dim")
    if result.error:
        say(f"! {exact(result.name)}: {verdict}", "yellow")


def _cost_line(run: RunEnded) -> str:
    tokens = run.tokens
    sent = tokens.fresh_input + tokens.cache_read + tokens.cache_write
    cached = f" ({tokens.cache_read:,} cached)" if tokens.cache_read else ""
    calls = f"{run.model_calls} model call{'' if run.model_calls == 1 else 's'}"
    cost = f", {format_credits(run.credits)} credits" if run.credits is not None else ""
    return f"{run.model}: {calls}, {sent:,} tokens in{cached}, {tokens.output:,} out{cost}"

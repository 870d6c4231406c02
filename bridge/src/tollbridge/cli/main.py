"""The `tollbridge` command. Each subcommand's module is imported only when it is used."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from tollbridge import __version__
from tollbridge.cli.escape import harmless
from tollbridge.errors import BridgeError
from tollbridge.policy.terms import Mode

EXIT_CODES = {"completed": 0, "failed": 1, "limited": 3, "cancelled": 130}


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tollbridge",
        description="A coding agent that works in the current folder, under an approval policy.",
        epilog="Settings: TOLLBRIDGE_URL, TOLLBRIDGE_API_KEY, and config.toml in TOLLBRIDGE_HOME.",
    )
    parser.add_argument("--version", action="version", version=f"tollbridge {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def add(name: str, handler: str, purpose: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=purpose, description=purpose)
        command.set_defaults(handler=handler)
        return command

    run = add("run", "run:run", "give the agent a task")
    run.add_argument("prompt", metavar="PROMPT", help="the task, or - to read it from standard input")
    _add_mode(run)
    run.add_argument("--model", metavar="ID", help="a gateway model, or PROVIDER/MODEL for an own key")
    run.add_argument("--continue", dest="resume", action="store_true", help="resume this folder's last chat")
    run.add_argument("--json", action="store_true", help="print events as JSON lines")

    trust = add("trust", "policy:trust", "let the agent change files and run commands in a folder")
    trust.add_argument("folder", metavar="FOLDER", nargs="?", default=".", help="default: the current one")
    trust.add_argument("--revoke", action="store_true", help="make the folder read-only again")

    add("models", "account:models", "list the models in your plan")
    add("usage", "account:usage", "show your credits")
    add("whoami", "account:whoami", "show whose key is in use")

    policy = add("policy", "policy:check", "ask the approval policy")
    check = policy.add_subparsers(required=True).add_parser(
        "check", help="decide a command without running it"
    )
    _add_mode(check)
    check.add_argument("command", metavar="COMMAND", help="the shell command, as one argument")
    return parser


def _add_mode(parser: argparse.ArgumentParser) -> None:
    choices = [mode.value for mode in Mode]
    parser.add_argument(
        "--mode", choices=choices, default="manual", help="what needs approval (default: manual)"
    )


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    module, function = arguments.handler.split(":")
    try:
        outcome = getattr(import_module(f"tollbridge.cli.{module}"), function)(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        outcome = "cancelled"
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        outcome = "failed"
    except (BridgeError, OSError) as error:
        print(f"tollbridge: {harmless(str(error))}", file=sys.stderr)
        outcome = "failed"
    return EXIT_CODES[outcome or "completed"]

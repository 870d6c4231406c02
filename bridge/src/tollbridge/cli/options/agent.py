import argparse

from tollbridge.cli.options import AddCommand
from tollbridge.policy.terms import Mode


def add_commands(add: AddCommand) -> None:
    run = add("run", "run:run", "give the agent a task")
    run.add_argument("prompt", metavar="PROMPT", help="the task, or - to read it from standard input")
    _add_mode(run)
    run.add_argument("--model", metavar="ID", help="a gateway model, or PROVIDER/MODEL for an own key")
    run.add_argument("--continue", dest="resume", action="store_true", help="resume this folder's last chat")
    run.add_argument("--json", action="store_true", help="print events as JSON lines")

    trust = add("trust", "policy:trust", "let the agent change files and run commands in a folder")
    trust.add_argument("folder", metavar="FOLDER", nargs="?", default=".", help="default: the current one")
    trust.add_argument("--revoke", action="store_true", help="make the folder read-only again")

    policy = add("policy", "policy:check", "ask the approval policy")
    check = policy.add_subparsers(required=True).add_parser(
        "check", help="decide a command without running it"
    )
    _add_mode(check)
    check.add_argument("command", metavar="COMMAND", help="the shell command, as one argument")


def _add_mode(parser: argparse.ArgumentParser) -> None:
    choices = [mode.value for mode in Mode]
    parser.add_argument(
        "--mode", choices=choices, default="manual", help="what needs approval (default: manual)"
    )

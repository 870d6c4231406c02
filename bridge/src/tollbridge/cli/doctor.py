"""`tollbridge doctor`: how well this machine is protected, and how to do better."""

from argparse import Namespace
from pathlib import Path

from tollbridge import __version__
from tollbridge.chats.records import Outcome
from tollbridge.cli.escape import exact
from tollbridge.cli.policy import auto_categories
from tollbridge.errors import BridgeError
from tollbridge.home import Home
from tollbridge.tools.settings import settings_for
from tollbridge.workspace.commands import shell_kind
from tollbridge.workspace.sandbox import probe


def doctor(arguments: Namespace) -> Outcome:
    home, folder, protection = Home.locate(), Path.cwd().resolve(), probe()
    _row("Version", __version__)
    _row("Home", str(home.path))
    if protection.works:
        _row(
            "Sandbox",
            f"{protection.name} works: commands get no network, secrets or writes outside the folder",
        )
    else:
        _row("Sandbox", f"none: {protection.problem}")
        _row("", "A command can do whatever you can, so more of them ask.")
        _row("", protection.advice)
    if shell_kind() == "bash":
        _row("Shell", "Bash: every part of a command is judged")
    else:
        _row("Shell", "PowerShell: every command asks. Install Git for Windows to get Bash.")
    try:
        settings = settings_for(folder, home, home.config())
    except BridgeError as error:
        _row("Settings", str(error))
        return "failed"
    lists = f"{len(settings.allow)} allowed and {len(settings.deny)} denied commands"
    _row("Settings", f"strict is {'on' if settings.strict else 'off'}; {lists}")
    _row("Folder", f"{folder} is {'trusted' if settings.trusted else 'read-only until `tollbridge trust`'}")
    _row("Auto", f"trusted with {auto_categories(settings)}")
    return "completed"


def _row(title: str, text: str) -> None:
    print(f"{title:<10}{exact(text)}")

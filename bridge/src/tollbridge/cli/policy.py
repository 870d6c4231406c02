"""`tollbridge trust` and `tollbridge policy check`."""

from argparse import Namespace
from pathlib import Path

from tollbridge.cli.escape import exact
from tollbridge.config import Config
from tollbridge.errors import BridgeError
from tollbridge.home import Home
from tollbridge.policy.rules import decide
from tollbridge.policy.terms import Mode, Run, Settings


def policy_for(folder: Path, mode: str, home: Home, config: Config) -> Settings:
    return Settings(
        workspace=folder,
        home=home.path,
        mode=Mode(mode),
        trusted=home.trusts(folder),
        strict=config.strict,
        allow=config.commands.allow,
        deny=config.commands.deny,
    )


def trust(arguments: Namespace) -> None:
    home, folder = Home.locate(), Path(arguments.folder).resolve()
    if arguments.revoke:
        home.revoke_trust(folder)
        print(f"{exact(str(folder))} is not trusted: the agent can only read there.")
    elif folder.is_dir():
        home.trust(folder)
        print(f"{exact(str(folder))} is trusted. Undo this with `tollbridge trust --revoke`.")
    else:
        raise BridgeError(f"{folder} is not a folder.")


def check(arguments: Namespace) -> None:
    home, folder = Home.locate(), Path.cwd().resolve()
    decision = decide(Run(arguments.command, folder), policy_for(folder, arguments.mode, home, home.config()))
    print(f"{decision.verdict.name.lower()} ({decision.reason})")

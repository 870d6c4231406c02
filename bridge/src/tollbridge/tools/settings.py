"""Gathering the policy's settings from the home and the machine."""

from pathlib import Path

from tollbridge.approvals import ApprovalFile
from tollbridge.config import Config
from tollbridge.home import Home
from tollbridge.policy.terms import Category, Mode, Sandbox, Settings
from tollbridge.workspace.commands import shell_kind
from tollbridge.workspace.sandbox import probe


def settings_for(
    folder: Path | None,
    home: Home,
    config: Config,
    mode: Mode = Mode.MANUAL,
    sandbox: Sandbox = Sandbox.WORKSPACE_WRITE,
) -> Settings:
    if folder is None:
        nowhere = home.path / "no-folder"
        return Settings(nowhere, home.path, mode, trusted=False, sandbox=sandbox, has_folder=False)
    kept = ApprovalFile.of(home, folder).read()
    return Settings(
        workspace=folder,
        home=home.path,
        mode=mode,
        trusted=home.trusts(folder),
        strict=config.strict,
        allow=config.commands.allow,
        deny=config.commands.deny,
        sandbox=sandbox,
        sandbox_works=probe().works,
        shell=shell_kind(),
        trusts=kept.auto or frozenset(),
        distrusts=frozenset() if kept.auto is None else frozenset(Category) - kept.auto,
        approved=kept.approvals,
    )

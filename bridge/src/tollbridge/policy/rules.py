"""The rules. Each one that applies offers a decision, and the strictest wins."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath

from tollbridge.policy.paths import GIT_DATA, SELF_RUNNING, may_hold_secrets
from tollbridge.policy.terms import (
    Action,
    Decision,
    Delete,
    Inert,
    Mode,
    Move,
    Read,
    Run,
    Settings,
    Target,
    Verdict,
    Write,
)


def decide(action: Action, settings: Settings) -> Decision:
    match action:
        case Read(target):
            decisions = [*_reading(target, settings)]
        case Write(target):
            decisions = [*_read_only(settings), *_writing(target, settings)]
        case Delete(target):
            decisions = [*_read_only(settings), *_writing(target, settings), _caution("it deletes", settings)]
        case Move(source, destination):
            decisions = [*_read_only(settings), *_writing(source, settings), *_writing(destination, settings)]
        case Inert():
            decisions = [Decision(Verdict.ALLOW, "it concerns only the agent's own commands")]
        case Run():
            decisions = [*_read_only(settings), *_running(action, settings)]
            sandboxed = settings.confined and not action.wanted.unsandboxed
            if action.wanted:
                decisions.append(Decision(Verdict.ASK, f"it needs {', '.join(action.wanted.names())}"))
            decisions = [replace(each, grants=action.wanted, sandboxed=sandboxed) for each in decisions]
    # Of equally strict decisions the first is kept, so rules give their most telling reason first.
    return max(decisions, key=lambda decision: decision.verdict)


def _read_only(settings: Settings) -> Iterator[Decision]:
    if not settings.trusted:
        yield Decision(Verdict.REFUSE, "this folder is not trusted; `tollbridge trust` trusts it")
    if settings.mode is Mode.PLAN:
        yield Decision(Verdict.REFUSE, "plan mode only reads")


def _reading(target: Target, settings: Settings) -> Iterator[Decision]:
    if settings.strict and not settings.trusted:
        yield Decision(Verdict.REFUSE, "`strict` reads nothing in a folder that is not trusted")
    yield from _sensitive(target, settings)
    yield Decision(Verdict.ALLOW, "reading in the workspace is allowed")


def _writing(target: Target, settings: Settings) -> Iterator[Decision]:
    paths = (target.named, target.real)
    if any(GIT_DATA.matches(path) for path in paths):
        yield Decision(Verdict.REFUSE, "file tools never write in .git")
    if _in_home(target.real, settings):
        yield Decision(Verdict.REFUSE, "nothing may write in the bridge's own home")
    yield from _sensitive(target, settings)
    inside = [
        path.relative_to(settings.workspace) for path in paths if path.is_relative_to(settings.workspace)
    ]
    if any(SELF_RUNNING.matches(path) for path in inside):
        yield Decision(Verdict.ASK, "other tools load and run this file by themselves")
    if settings.mode is Mode.MANUAL:
        yield Decision(Verdict.ASK, "manual mode asks before each change")
    yield Decision(Verdict.ALLOW, f"{settings.mode} mode allows changes in the workspace")


def _running(action: Run, settings: Settings) -> Iterator[Decision]:
    for entry in settings.deny:
        if _words(entry) in _words(action.command):
            yield Decision(Verdict.REFUSE, f"`{entry}` is on the denylist")
    if not action.folder.is_relative_to(settings.workspace):
        yield _caution("it runs outside the workspace", settings)
    if action.command.strip(" \t\n") in settings.allow:
        yield Decision(Verdict.ALLOW, "the command is on the allowlist")
    else:
        yield Decision(Verdict.ASK, "commands run without a sandbox, and this one is not on the allowlist")


def _sensitive(target: Target, settings: Settings) -> Iterator[Decision]:
    if may_hold_secrets(target.named, settings) or may_hold_secrets(target.real, settings):
        yield _caution("the file may hold secrets", settings)
    if not target.real.is_relative_to(settings.workspace):
        yield _caution("the path is outside the workspace", settings)


def _caution(reason: str, settings: Settings) -> Decision:
    return Decision(Verdict.REFUSE if settings.strict else Verdict.ASK, reason)


def _in_home(path: PurePath, settings: Settings) -> bool:
    return PurePath(str(path).casefold()).is_relative_to(str(settings.home).casefold())


def _words(command: str) -> str:
    """The command's words without quotes, operators or folders, each with a space on both sides."""
    words = re.findall(r"[^\s;&|()<>`]+", re.sub(r"""["'\\]""", "", command))
    return f" {' '.join(word.rpartition('/')[2] or word for word in words)} "

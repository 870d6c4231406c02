"""The words the policy speaks: settings, actions and decisions."""

from dataclasses import dataclass
from enum import IntEnum, StrEnum
from pathlib import PurePath


class Mode(StrEnum):
    PLAN = "plan"
    MANUAL = "manual"
    ACCEPT_EDITS = "accept-edits"
    AUTO = "auto"


@dataclass(frozen=True)
class Settings:
    workspace: PurePath
    home: PurePath
    mode: Mode
    trusted: bool
    strict: bool = False
    allow: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()


@dataclass(frozen=True)
class Target:
    """An absolute path as it was named, and where it really leads. A link can hide either from a rule."""

    named: PurePath
    real: PurePath


@dataclass(frozen=True)
class Read:
    target: Target


@dataclass(frozen=True)
class Write:
    target: Target


@dataclass(frozen=True)
class Run:
    command: str
    folder: PurePath


Action = Read | Write | Run


class Verdict(IntEnum):
    """Ordered by strictness."""

    ALLOW = 0
    ASK = 1
    REFUSE = 2


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    reason: str

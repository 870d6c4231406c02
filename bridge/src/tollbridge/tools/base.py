"""What a tool is. Tools describe and act; only the gate decides."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Annotated, ClassVar

import msgspec

from tollbridge.policy.terms import Action, Settings
from tollbridge.workspace.folder import Workspace

Filled = Annotated[str, msgspec.Meta(min_length=1)]
Count = Annotated[int, msgspec.Meta(ge=1)]


@dataclass(frozen=True)
class Context:
    workspace: Workspace
    policy: Settings
    key_variables: frozenset[str] = frozenset()


class Preview(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a person is shown of a call before it runs."""

    title: str
    diff: str = ""
    command: str = ""


@dataclass(frozen=True)
class Output:
    text: str
    seen: dict[str, str] = field(default_factory=dict)  # additions to `Workspace.seen`


@dataclass(frozen=True)
class Prepared:
    preview: Preview
    run: Callable[[], Awaitable[Output]]


class Tool(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One call of a tool. A subclass's fields are its arguments, and the model reads its docstring."""

    name: ClassVar[str]

    def action(self, context: Context) -> Action:
        """What the policy must judge. Opens no file."""
        raise NotImplementedError

    def prepare(self, context: Context) -> Prepared:
        """Work out the call's effect without causing it."""
        raise NotImplementedError

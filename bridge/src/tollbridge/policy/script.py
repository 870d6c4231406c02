"""A parsed command line."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from tollbridge.policy.words import plain

_LISTS = re.compile(
    r"(ls|git ls-files|git diff .*--name-only|(rg|grep|git grep) (.* )?(-[a-zA-Z]*l[a-zA-Z]*|--files))( .*)?"
    r"|find(?!.* -(f?printf|exec|ok)).*"
)
_FILTERS = re.compile(r"(sort|uniq|head|tail)( -\w+| \d+)*|grep( -[viEFz]+)* [^ -]\S*")


@dataclass(frozen=True)
class Step:
    """A `cd`, and whether it succeeded."""

    target: str
    done: bool


Place = tuple[Step, ...]


@dataclass
class Simple:
    """One program with its arguments. The strings are as in `words`."""

    places: frozenset[Place]  # each way by which the shell may have come to its folder
    words: list[str] = field(default_factory=list)
    assignments: dict[str, str] = field(default_factory=dict)
    reads: list[str] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)
    stdin: str | None = None  # a here-document
    upstream: Sequence["Simple"] = ()  # what is piped into it
    substituted: Sequence["Simple"] = ()  # what runs to make its words

    @property
    def text(self) -> str:
        return plain(" ".join(self.words))

    def rebinds(self, builtins: Collection[str]) -> bool:
        return bool(self.words) and plain(self.words[0]) in builtins


@dataclass(frozen=True)
class Script:
    commands: list[Simple]
    doubts: list[str]


def lists_files(stages: Sequence[Simple]) -> bool:
    """Whether all that a pipeline prints is names of files, from places that are judged as its arguments."""
    return (
        bool(stages)
        and _LISTS.fullmatch(stages[0].text) is not None
        and all(
            _FILTERS.fullmatch(stage.text) and not stage.reads and not stage.stdin for stage in stages[1:]
        )
    )

"""The two kinds of rule about commands, and how each is matched to a command's words.

A rule's `command` is words, each a list of shell patterns separated by `|`. Its `examples` are commands
separated by ` ; `, which tests hold it to.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from fnmatch import translate
from functools import cache

from tollbridge.policy.terms import Grants
from tollbridge.policy.words import UNKNOWN


class Kind(Enum):
    READ_ONLY = auto()
    CHECK = auto()
    OTHER = auto()


class Use(Enum):
    """What a program does with an argument."""

    TEXT = auto()
    NAME = auto()  # a path whose contents it does not show
    READ = auto()
    WRITE = auto()
    ANY = auto()  # perhaps a path


@cache
def _choices(word: str) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, word.split("|"))))


def fits(word: str, patterns: str) -> bool:
    return _choices(patterns).match(word) is not None


def has_option(arguments: Sequence[str], options: str) -> bool:
    """Also in a cluster (`-rf`), with a value (`--out=x`) or cut short (`--har`)."""
    for option in options.split():
        for argument in arguments:
            name = argument.partition("=")[0]
            if name == option or (len(name) > 2 and name.startswith("--") and option.startswith(name)):
                return True
            if len(option) == 2 and option[0] == "-" and re.match(rf"-[A-Za-z0-9]*{option[1]}", argument):
                return True
    return False


def leads_to(words: Sequence[str], patterns: Sequence[str]) -> bool:
    """Whether the words name the program and its subcommands, whatever options stand between."""
    if not words or not fits(words[0], patterns[0]):
        return False
    remaining, may_be_value = list(patterns[1:]), False
    for word in words[1:]:
        if not remaining:
            break
        if fits(word, remaining[0]) or UNKNOWN in word:
            remaining.pop(0)
        elif not word.startswith(("-", "+")) and not may_be_value:
            return False
        may_be_value = word.startswith("-") and "=" not in word
    return not remaining


@dataclass(frozen=True)
class Program:
    """What a command does. The first rule that matches describes it."""

    command: str
    kind: Kind
    examples: str
    operands: tuple[Use, ...] = (Use.ANY,)  # the last one repeats
    last: Use | None = None  # of the last operand, where that differs
    text: str = ""  # options whose value is not a path
    reads: str = ""  # options whose value is a file to read
    writes: str = ""
    script_options: str = ""  # with one of these, the first operand is not the pattern or script
    when: str = ""  # one of these options must be there
    unless: str = ""
    shape: str = ""  # an expression for all the arguments, joined by spaces
    script: str = ""  # an expression for each argument that is text
    searches: bool = False  # it reads whole folders
    needs: Grants = field(default_factory=Grants)

    @property
    def length(self) -> int:
        return len(self.command.split())

    def matches(self, words: Sequence[str]) -> bool:
        patterns, rest = self.command.split(), words[self.length :]
        if len(words) < len(patterns) or not all(map(fits, words, patterns)):
            return False
        texts = (value for use, value in self.uses(rest) if use is Use.TEXT)
        return (
            (not self.when or has_option(rest, self.when))
            and not has_option(rest, self.unless)
            and (not self.shape or re.fullmatch(self.shape, " ".join(rest), re.DOTALL) is not None)
            and (not self.script or all(re.fullmatch(self.script, text) for text in texts))
        )

    def reaches(self, words: Sequence[str]) -> bool:
        return leads_to(words, self.command.split()) and not has_option(words, self.unless)

    def uses(self, arguments: Sequence[str]) -> Iterator[tuple[Use, str]]:
        operands: list[str] = []
        rest = iter(arguments)
        for argument in rest:
            if argument == "--":
                operands += rest
            elif not argument.startswith("-") or argument == "-":
                operands.append(argument)
            elif valued := self._valued(argument):
                yield valued[0], next(rest, "") if valued[1] is None else valued[1]
            elif self.operands != (Use.TEXT,):
                yield Use.ANY, argument
        order = self.operands[has_option(arguments, self.script_options) :]
        for number, operand in enumerate(operands):
            usual = order[min(number, len(order) - 1)]
            yield (self.last if self.last and number == len(operands) - 1 else usual), operand

    def _valued(self, argument: str) -> tuple[Use, str | None] | None:
        """The use of an option's value, and the value if it is attached."""
        tables = {Use.WRITE: self.writes.split(), Use.READ: self.reads.split(), Use.TEXT: self.text.split()}
        name, equals, value = argument.partition("=")
        for use, options in tables.items():
            cut_short = use is Use.WRITE and name.startswith("--") and has_option([name], self.writes)
            if name in options or cut_short:
                return use, value if equals else None
        letters = re.match(r"-([A-Za-z0-9]*)", argument)
        for end, letter in enumerate(letters[1] if letters else "", 2):
            for use, options in tables.items():
                if f"-{letter}" in options:
                    return use, argument[end:] or None
        return None


class Harm(Enum):
    FORBIDDEN = auto()
    LASTING = auto()  # asks, and `strict` refuses
    HIDDEN = auto()  # runs something that cannot be judged


@dataclass(frozen=True)
class Hazard:
    """Every hazard that matches counts."""

    command: str
    harm: Harm
    reason: str
    examples: str
    when: tuple[str, ...] = ()  # one option of each of these groups must be there
    unless: str = ""  # exact arguments that make it harmless
    says: str = ""  # an expression to find in the arguments or the input

    def matches(self, words: Sequence[str], given: str = "") -> bool:
        return (
            leads_to(words, self.command.split())
            and all(has_option(words[1:], options) for options in self.when)
            and not set(self.unless.split()).intersection(words[1:])
            and re.search(self.says, " ".join([*words[1:], given]).strip(), re.IGNORECASE) is not None
        )

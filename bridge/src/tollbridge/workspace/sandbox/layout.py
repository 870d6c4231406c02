"""What a command may do with each part of the file system. The rule nearest to a path holds."""

import os
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path


class Access(Enum):
    READ = auto()
    WRITE = auto()
    HIDE = auto()  # a file reads as empty, and a folder has nothing in it


@dataclass(frozen=True)
class Rule:
    access: Access
    stand_in: Path | None = None  # what the command finds there instead


@dataclass
class Layout:
    """Paths have no links in them. All that has no rule can be read."""

    rules: dict[Path, Rule] = field(default_factory=dict)

    def rule_for(self, path: Path) -> Rule:
        return next((self.rules[p] for p in (path, *path.parents) if p in self.rules), Rule(Access.READ))

    def shows(self, path: Path) -> bool:
        rule = self.rule_for(path)
        return rule.access is not Access.HIDE and not rule.stand_in

    def set(self, path: Path, access: Access, stand_in: Path | None = None) -> None:
        self.rules[path] = Rule(access, stand_in)

    def reveal(self, path: Path) -> None:
        """Let a command read something that lies in a hidden folder."""
        if path not in self.rules and not self.shows(path) and os.access(path, os.F_OK):
            self.set(path, Access.READ)

    def protect(self, path: Path) -> None:
        if self.shows(path) and self.rule_for(path).access is Access.WRITE and os.access(path, os.F_OK):
            self.set(path, Access.READ)

    def hide(self, path: Path) -> bool:
        if hides := self.shows(path) and os.access(path, os.F_OK):
            self.set(path, Access.HIDE)
        return hides

    def in_order(self) -> list[tuple[Path, Rule]]:
        return sorted(self.rules.items(), key=lambda item: len(item[0].parts))

    def pinned(self) -> list[Path]:
        """Folders that must keep their names, or what is guarded in them could be moved out of sight.

        The deepest come first.
        """
        above = {parent for path in self.rules for parent in path.parents} - self.rules.keys()
        movable = [path for path in above if self.rule_for(path) == Rule(Access.WRITE)]
        return sorted(movable, key=lambda path: -len(path.parts))


def real(path: Path) -> Path:
    """Unlike `Path.resolve`, this does not raise on a loop of links."""
    return Path(os.path.realpath(path))

"""What the policy must know of the machine to judge a command. The caller passes it in."""

from pathlib import PurePath
from typing import Protocol

from tollbridge.policy.terms import Target


class World(Protocol):
    @property
    def user_home(self) -> PurePath: ...

    def locate(self, path: PurePath) -> Target: ...

    def exists(self, path: PurePath) -> bool: ...

    def is_folder(self, path: PurePath) -> bool: ...

    def glob(self, folder: PurePath, pattern: str) -> list[str] | None:
        """The matches, spelled as a shell passes them on; None if there are too many."""

    def which(self, name: str, folder: PurePath) -> Target | None:
        """The file that a command name without a slash runs."""

    def holds_secrets(self, folder: PurePath) -> bool: ...

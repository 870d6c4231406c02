"""Where a command's words lead: folders after `cd`, matches of patterns, paths."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import PurePath, PureWindowsPath

from tollbridge.policy.script import Place
from tollbridge.policy.terms import Settings, Target
from tollbridge.policy.words import HERE, HOME, RESERVED, UNKNOWN, glob_pattern, plain, quoted
from tollbridge.policy.world import World

# A pattern aimed at one of these counts even while there is no such file.
USUAL_SECRETS = ".env .env.local .envrc .npmrc .netrc .pypirc .ssh .aws id_rsa id_ed25519".split()


@dataclass(frozen=True)
class Locator:
    settings: Settings
    world: World

    def target(self, word: str, folder: PurePath) -> Target:
        if isinstance(folder, PureWindowsPath):
            word = re.sub(r"^/([A-Za-z])(/|$)", r"\1:/", word)  # how Git Bash spells a drive
        return self.world.locate(folder / word)

    def folders(self, start: PurePath, places: Iterable[Place]) -> list[PurePath] | None:
        """Where the shell may be; None if that cannot be told."""
        found: set[PurePath] = set()
        doubtful: set[PurePath] = set()
        for place in places:
            folders, likely = [start], True
            for step in place:
                words = [(word, old) for old in folders for word in self.expand([step.target], old)]
                if any(RESERVED.search(word) for word, _ in words):
                    return None
                targets = [self.target(word, old) for word, old in words]
                if step.done:
                    # `cd link/..` goes back by name, while other programs follow the link.
                    folders = list(dict.fromkeys(target.named for target in targets))
                elif all(self.world.is_folder(target.named) for target in targets):
                    likely = False
            (found if likely else doubtful).update(folders)
        return sorted(found or doubtful)

    def expand(self, words: Iterable[str], folder: PurePath) -> list[str]:
        return [each for word in words for each in self._expand(word, folder)]

    def _expand(self, word: str, folder: PurePath) -> Iterator[str]:
        word = word.replace(HOME, quoted(self.world.user_home.as_posix()))
        word = word.replace(HERE, quoted(folder.as_posix()))
        pattern = glob_pattern(word)
        if pattern is None or RESERVED.search(pattern):
            yield plain(word)
            return
        matches = self.world.glob(folder, pattern)
        *parents, last = pattern.split("/")
        # Before Bash 5.2, `.*` also matches `..`.
        if matches is None or any(part.startswith(".") and _wild(part) for part in parents):
            yield UNKNOWN
            return
        yield from matches or [plain(word)]
        if last.strip("*?"):
            aimed_at = (name for name in USUAL_SECRETS if name.startswith(".") == last.startswith("."))
            yield from ("/".join([*parents, name]) for name in aimed_at if fnmatchcase(name, last))


def _wild(part: str) -> bool:
    return part != ".." and fnmatchcase("..", part)

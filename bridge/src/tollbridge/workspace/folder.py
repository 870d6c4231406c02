"""The workspace: paths as the model names them, and what it has seen of each file."""

import hashlib
import os
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from tollbridge.errors import ToolError
from tollbridge.policy.terms import Target
from tollbridge.workspace.files import Disk


def fingerprint(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


@dataclass
class Workspace:
    root: Path
    # Real path to the fingerprint of its text when the model last read or wrote it.
    seen: dict[str, str] = field(default_factory=dict)
    files: Disk = field(default_factory=Disk)

    def locate(self, name: str, *, follow: bool = True) -> Target:
        """Without `follow`, a link at the end of the path is itself the target."""
        if "\0" in name:
            raise ToolError("bad_arguments", "A path cannot contain a NUL character.")
        path = self.root / os.path.expanduser(name)  # noqa: PTH111 (Path's version raises for "~notes")
        real = os.path.realpath(path)
        if not follow and path.is_symlink():
            real = str(Path(os.path.realpath(path.parent), path.name))
        return Target(named=PurePath(os.path.normpath(path)), real=PurePath(real))

    def label(self, path: PurePath) -> str:
        """The path as it is shown: relative inside the workspace, absolute outside."""
        shown = path.relative_to(self.root) if path.is_relative_to(self.root) else path
        return os.fsencode(shown.as_posix()).decode(errors="replace")

"""Keeping Git from taking a hidden file for an emptied one.

Tracked files get the skip-worktree flag, and the others are excluded. Should a command undo either, a
filter that always fails keeps the empty file out of the index.
"""

import contextlib
import hashlib
import os
import re
import secrets
import shutil
import subprocess
from collections.abc import Collection
from pathlib import Path

import msgspec
import psutil

from tollbridge.errors import ToolError
from tollbridge.workspace.environment import LOGIN_IN_URL
from tollbridge.workspace.programs import find_program
from tollbridge.workspace.sandbox.layout import Access, Layout, real
from tollbridge.workspace.sandbox.repository import Repository, small_text

SETTINGS = {
    "filter.tollbridge-hidden.clean": "echo %f is hidden by the sandbox and cannot be staged. >&2; false",
    "filter.tollbridge-hidden.smudge": "cat",
    "filter.tollbridge-hidden.required": "true",
    "repack.updateServerInfo": "false",  # it would write in the stand-in for info/
    "gc.autoDetach": "false",  # it would be killed with the command and leave its locks
}
ENVIRONMENT = {"GIT_CONFIG_COUNT": str(len(SETTINGS))} | {
    f"GIT_CONFIG_{part}_{number}": text
    for number, setting in enumerate(SETTINGS.items())
    for part, text in zip(("KEY", "VALUE"), setting, strict=True)
}
LOGIN_SETTING = re.compile(
    r"^[ \t]*(?:extraheader|[\w-]*(?:token|pass|password)|helper(?=.*password=))[ \t]*=.*$", re.I | re.M
)


class GitView:
    def __init__(self, workspace: Path, scratch: Path, notes: Path) -> None:
        self._workspace = workspace
        self._scratch = scratch
        self._notes = notes
        self._indexes: dict[Repository, tuple[object, Path | None]] = {}
        for note in notes.glob("flagged-*"):
            if not psutil.pid_exists(int(note.name.split("-")[1])):
                self._unflag(note)

    def hide_logins(self, layout: Layout, config: Path) -> None:
        """Git needs its config, so a command gets a copy without the credentials that some hold."""
        text = small_text(config)
        cleaned = LOGIN_SETTING.sub("", LOGIN_IN_URL.sub("", text))
        if cleaned != text and layout.shows(real(config)):
            copy = self._place(cleaned)
            if not copy.exists():
                copy.write_bytes(os.fsencode(cleaned))
            layout.set(real(config), Access.READ, copy)

    def overlook(
        self,
        layout: Layout,
        repositories: Collection[Repository],
        hidden: Collection[Path],
        after: contextlib.ExitStack,
    ) -> None:
        trees = {repository.tree: repository for repository in repositories}
        names: dict[Repository, list[str]] = {}
        for path in sorted(hidden):
            if tree := next((parent for parent in path.parents if parent in trees), None):
                names.setdefault(trees[tree], []).append(path.relative_to(tree).as_posix())
        for common in {repository.common for repository in names}:
            self._exclude(layout, common, [n for r in names if r.common == common for n in names[r]])
        for repository, local in names.items():
            index = repository.own / "index"
            if not index.is_file():
                continue
            if layout.rule_for(index).access is Access.WRITE:
                self._flag_for_now(repository, local, after)
                continue
            # A repository that Git cannot read must not stop commands that cannot write to it.
            with contextlib.suppress(ToolError):
                if copy := self._flagged_copy(repository, local):
                    layout.set(real(index), Access.READ, copy)

    def _exclude(self, layout: Layout, common: Path, names: list[str]) -> None:
        info = common / "info"
        patterns = ["/" + re.sub(r'[\s*\[\\"]', "?", name) for name in names]
        files = {name: small_text(info / name) for name in ("exclude", "attributes", "sparse-checkout")}
        files["exclude"] += "".join(f"\n{pattern}" for pattern in patterns)
        for pattern in patterns:
            files["attributes"] += "".join(
                f"\n{pattern}{end} filter=tollbridge-hidden" for end in ("", "/**")
            )
        copy = self._place(repr(files))
        if not copy.exists():
            copy.mkdir()
            for name, text in files.items():
                (copy / name).write_bytes(os.fsencode(text))
        if os.access(common, os.W_OK):
            info.mkdir(exist_ok=True)
        if info.is_dir():
            layout.set(real(info), Access.READ, copy)

    def _flagged_copy(self, repository: Repository, names: list[str]) -> Path | None:
        index = repository.own / "index"
        status = index.stat()
        key = (status.st_ino, status.st_ctime_ns, status.st_size, names)
        known, copy = self._indexes.get(repository, (None, None))
        if known != key:
            copy = None
            if tracked := self._tracked(repository, names, b"H"):
                # A new file each time, since a running command may have the last one mounted.
                copy = Path(shutil.copy2(index, self._place(repr(key))))
                self._git(repository, "update-index", "--skip-worktree", "--", *tracked, index=copy)
            self._indexes[repository] = (key, copy)
        return copy

    def _flag_for_now(self, repository: Repository, names: list[str], after: contextlib.ExitStack) -> None:
        """A command that may write the index needs the real one. The note outlives a crash."""
        if tracked := self._tracked(repository, names, b"H"):
            note = self._notes / f"flagged-{os.getpid()}-{secrets.token_hex(4)}"
            note.write_bytes(msgspec.msgpack.encode([*map(os.fsencode, (str(repository.tree), *tracked))]))
            after.callback(self._unflag, note)
            self._git(repository, "update-index", "--skip-worktree", "--", *tracked)

    def _unflag(self, note: Path) -> None:
        # While the index is locked the note stays, for a later run.
        with contextlib.suppress(ToolError, OSError, msgspec.DecodeError):
            tree, *names = map(os.fsdecode, msgspec.msgpack.decode(note.read_bytes(), type=list[bytes]))
            repository = Repository.at(Path(tree, ".git"))
            if repository and (flagged := self._tracked(repository, names, b"S")):
                self._git(repository, "update-index", "--no-skip-worktree", "--", *flagged)
            note.unlink()

    def _tracked(self, repository: Repository, names: list[str], tag: bytes) -> list[str]:
        rows = self._git(repository, "ls-files", "-tz", "--", *names).split(b"\0")
        return [os.fsdecode(row[2:]) for row in rows if row.startswith(tag)]

    def _git(self, repository: Repository, *arguments: str, index: Path | None = None) -> bytes:
        git = find_program("git", self._workspace)
        if not git:
            return b""
        # This runs outside the sandbox, so it must start nothing that the repository names.
        quiet = ["-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}"]
        done = subprocess.run(
            [git, *quiet, "-c", "core.splitIndex=false", "--literal-pathspecs", *arguments],
            cwd=repository.tree,
            env={"GIT_DIR": str(repository.own), "GIT_WORK_TREE": str(repository.tree)}
            | ({"GIT_INDEX_FILE": str(index)} if index else {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        if done.returncode:
            problem = done.stderr.decode(errors="replace").strip()
            raise ToolError("sandbox_failed", f"Secret files cannot be hidden from Git: {problem}")
        return done.stdout

    def _place(self, content: str) -> Path:
        return self._scratch / hashlib.sha256(os.fsencode(content)).hexdigest()[:24]

"""Finding the shell and the other programs that the bridge itself starts."""

import os
import shutil
import sys
from pathlib import Path
from typing import Literal

SYSTEM_FOLDERS = ("/usr/bin", "/bin", "/usr/local/bin", "/run/current-system/sw/bin")
UTF8_OUTPUT = "[Console]::OutputEncoding = [Text.Encoding]::UTF8"


def find_program(name: str, workspace: Path) -> str | None:
    """Never one in the workspace, where a command could have put it."""
    for folder in map(Path, (*SYSTEM_FOLDERS, *os.get_exec_path())):
        found = folder.is_absolute() and shutil.which(folder / name)
        if found and (str(folder) in SYSTEM_FOLDERS or not Path(found).resolve().is_relative_to(workspace)):
            return str(found)
    return None


def _git_bash() -> Path | None:
    # The `bash` on Windows' PATH starts WSL, where paths mean something else.
    git = find_program("git.exe", Path.cwd())
    installs = [*Path(git).parents[1:3]] if git else []
    installs += [Path(folder, "Git") for folder in [os.environ.get("PROGRAMFILES")] if folder]
    return next((bash for folder in installs if (bash := folder / "bin/bash.exe").is_file()), None)


def shell_kind() -> Literal["bash", "powershell"]:
    return "powershell" if sys.platform == "win32" and not _git_bash() else "bash"


def shell_arguments(command: str, workspace: Path) -> list[str]:
    if shell_kind() == "powershell":
        built_in = Path(os.environ["SYSTEMROOT"], "System32/WindowsPowerShell/v1.0/powershell.exe")
        program = find_program("pwsh.exe", workspace) or str(built_in)
        return [program, "-NoProfile", "-NonInteractive", "-Command", f"{UTF8_OUTPUT}; {command}"]
    bash = _git_bash() if sys.platform == "win32" else find_program("bash", workspace)
    if not bash:
        raise FileNotFoundError("commands need bash, which is not installed")
    return [str(bash), "--noprofile", "--norc", "-c", "--", command]

"""Confining a command with what the operating system offers."""

import functools
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tollbridge.workspace.programs import find_program

APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
SANDBOX_EXEC = "/usr/bin/sandbox-exec"
ISOLATION = (
    *("--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"),
    *("--cap-drop", "ALL", "--die-with-parent", "--as-pid-1"),
    *("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"),
)


@dataclass(frozen=True)
class Protection:
    works: bool
    name: str
    problem: str = ""
    advice: str = ""


@functools.cache
def probe() -> Protection:
    """Tries the sandbox, since having the program does not mean that the system lets it work."""
    if sys.platform == "linux":
        return _probe_bubblewrap()
    if sys.platform == "darwin":
        if problem := _failure([SANDBOX_EXEC, "-p", "(version 1)(allow default)", "/usr/bin/true"]):
            return Protection(False, "Seatbelt", problem, "Start the bridge outside any other sandbox.")
        return Protection(True, "Seatbelt")
    return Protection(False, "none", "this system has no sandbox", "Run the bridge in WSL 2 or a container.")


def _probe_bubblewrap() -> Protection:
    program = find_program("bwrap", Path.cwd())
    if not program:
        advice = "Install the bubblewrap package, for example with `sudo apt install bubblewrap`."
        return Protection(False, "bubblewrap", "bubblewrap is not installed", advice)
    problem = _failure([program, *ISOLATION, "--unshare-net", "/bin/sh", "-c", ":"])
    if not problem:
        return Protection(True, "bubblewrap")
    advice = "Allow unprivileged user namespaces; in a container, its security profile must allow them too."
    if APPARMOR_SWITCH.exists() and APPARMOR_SWITCH.read_text().strip() == "1":
        advice = f"AppArmor forbids user namespaces. Give {program} a profile with the rule `userns,`."
    return Protection(False, "bubblewrap", problem, advice)


def _failure(arguments: list[str]) -> str:
    try:
        trial = subprocess.run(arguments, stdin=subprocess.DEVNULL, capture_output=True, env={}, timeout=10)
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    if trial.returncode:
        return trial.stderr.decode(errors="replace").strip() or f"it exited with code {trial.returncode}"
    return ""

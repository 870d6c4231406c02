"""Whether the person has a browser on this machine, and opening it."""

import os
import platform
import subprocess
import sys
from pathlib import Path

from tollbridge.threads import in_daemon_thread

CONTAINER_FILES = (Path("/.dockerenv"), Path("/run/.containerenv"))
OPEN = "import sys, webbrowser; sys.exit(not webbrowser.get().open(sys.argv[1]))"


def why_no_browser() -> str | None:
    """Why a browser could not be opened, or could not find its way back to this machine's 127.0.0.1."""
    if _any_set("SSH_CONNECTION", "SSH_CLIENT", "SSH_TTY"):
        return "This is an SSH connection."
    if _any_set("WSL_DISTRO_NAME", "WSL_INTEROP"):
        return "This is WSL."
    if _any_set("VSCODE_IPC_HOOK_CLI", "REMOTE_CONTAINERS", "CODESPACES"):
        return "This is a remote editor window."
    # In the places above, editors and wslu set BROWSER to one that runs elsewhere. Here it is a choice.
    if _any_set("BROWSER"):
        return None
    if _any_set("container", "KUBERNETES_SERVICE_HOST") or any(path.exists() for path in CONTAINER_FILES):
        return "This is a container."
    if platform.system() not in ("Darwin", "Windows") and not _any_set("DISPLAY", "WAYLAND_DISPLAY"):
        return "There is no display for a browser."
    return None


def _any_set(*variables: str) -> bool:
    return any(map(os.environ.get, variables))


async def open_browser(url: str) -> bool:
    """In a process of its own, since a browser would write to our output and die with our Ctrl-C."""
    # Without TERM, `webbrowser` does not pick a text browser, which would have no terminal to draw on.
    environment = {name: value for name, value in os.environ.items() if name != "TERM"}

    def launch() -> int:
        return subprocess.call(
            [sys.executable, "-I", "-c", OPEN, url],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    return await in_daemon_thread(launch) == 0

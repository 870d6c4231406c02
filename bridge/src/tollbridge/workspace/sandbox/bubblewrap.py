"""A layout as bubblewrap's arguments."""

import ctypes
import os
import struct
from pathlib import Path

from tollbridge.errors import ToolError
from tollbridge.workspace.sandbox import ISOLATION
from tollbridge.workspace.sandbox.layout import Access, Layout

MOST_MOUNTS = 2_000  # bubblewrap takes 9,000 arguments, and its start slows with the square of the mounts
# As process 1, this shell takes everything else with it when it exits, before bubblewrap does.
FIRST_PROCESS = ("/bin/sh", "-c", '"$@"; exit $?', "sandbox")
LANDLOCK_CREATE_RULESET, LANDLOCK_RESTRICT_SELF, PR_SET_NO_NEW_PRIVS = 444, 446, 38


def arguments(layout: Layout, empty_file: Path, environment: dict[str, str], folder: Path) -> list[str]:
    pinned = layout.pinned()
    if len(layout.rules) + len(pinned) > MOST_MOUNTS:
        message = f"The sandbox cannot guard more than {MOST_MOUNTS:,} secret files and Git folders."
        raise ToolError("sandbox_failed", message)
    # A mount point cannot be renamed, even once a later mount covers it. Being covered, it does not
    # make a boundary that files cannot be renamed across.
    words: list[str | Path] = [*ISOLATION, *(word for path in pinned for word in ("--tmpfs", path))]
    sealing: list[str | Path] = []
    for path, rule in layout.in_order():
        if rule.access is not Access.HIDE:
            words += ["--bind" if rule.access is Access.WRITE else "--ro-bind", rule.stand_in or path, path]
        elif path.is_dir():
            words += ["--tmpfs", path]
            sealing += ["--remount-ro", path]
        else:
            words += ["--ro-bind", empty_file, path]
    # Set only inside, so that no library path can load the workspace's code into bubblewrap itself.
    variables = [word for variable in environment.items() for word in ("--setenv", *variable)]
    return [*map(str, [*words, *sealing]), *variables, "--chdir", str(folder), "--", *FIRST_PROCESS]


def close_abstract_sockets() -> None:
    """The machine's network brings its nameless Unix sockets, such as X11's. Linux 6.12 can keep them out.

    Runs between fork and exec.
    """
    libc = ctypes.CDLL(None)
    scope = struct.pack("QQQ", 0, 0, 1)
    ruleset = libc.syscall(LANDLOCK_CREATE_RULESET, scope, ctypes.c_size_t(len(scope)), 0)
    if ruleset >= 0:
        libc.prctl(PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0)))
        libc.syscall(LANDLOCK_RESTRICT_SELF, ruleset, 0)
        os.close(ruleset)

"""Listing and searching with ripgrep, which honours ignore files and does not follow links."""

import asyncio
import contextlib
import shutil
import subprocess
import sysconfig
import tempfile
from collections.abc import Callable
from pathlib import Path

from tollbridge.errors import ToolError

SECONDS = 30


def find_ripgrep(root: Path) -> str:
    # Searching needs no approval, so it must not start a program that the workspace put on PATH.
    found = shutil.which("rg")
    if found and not Path(found).absolute().is_relative_to(root):
        return found
    if installed := shutil.which(Path(sysconfig.get_path("scripts"), "rg")):
        return str(installed)
    raise ToolError("search_failed", "ripgrep (rg) is not installed.")


async def ripgrep(
    root: Path,
    path: Path,
    options: list[str],
    *,
    glob: str | None,
    show: Callable[[bytes], str | None],
    limit: int,
) -> str:
    """Up to `limit` lines of ripgrep's output, each as `show` puts it. It drops a line by returning None."""
    if not (path.is_dir() or path.is_file()):  # noqa: ASYNC240 (one stat call)
        raise ToolError("not_found", f"There is no file or folder {path}.")
    # The later glob wins, so no pattern can bring .git back.
    globs = [f"--glob={pattern}" for pattern in (glob, "!.git") if pattern]
    arguments = [
        "--no-config",
        "--hidden",
        "--no-require-git",
        "--no-messages",
        "--sort=path",
        *globs,
        *options,
    ]
    lines: list[str] = []
    with tempfile.TemporaryFile() as complaints:
        process = await asyncio.create_subprocess_exec(
            find_ripgrep(root),
            *arguments,
            "--",
            path,
            cwd=root,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=complaints,
        )
        assert process.stdout
        try:
            async with asyncio.timeout(SECONDS):
                async for line in process.stdout:
                    if (shown := show(line.rstrip(b"\r\n"))) is None:
                        continue
                    if len(lines) == limit:
                        lines.append(f"[Stopped at {limit} results. Narrow the path or the pattern.]")
                        break
                    lines.append(shown)
                else:
                    await process.wait()
        except TimeoutError:
            lines.append(f"[Stopped after {SECONDS} seconds. Narrow the path.]")
        finally:
            with contextlib.suppress(ProcessLookupError):
                process.kill()
            await process.communicate()
        complaints.seek(0)
        if process.returncode == 2 and not lines and (complaint := complaints.read(2000)):
            raise ToolError("search_failed", complaint.decode(errors="replace").strip())
    return "\n".join(lines)

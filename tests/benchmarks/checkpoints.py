"""The CPU time of a step's two snapshots in a tree of 100,000 files, beside `git status`."""

import asyncio
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

from tollbridge.chats.store import ChatStore
from tollbridge.chats.timeline import Timeline
from tollbridge.home import Home

SETTINGS = "gc.auto=0 maintenance.auto=false user.name=Test user.email=test@example.com"


def cpu_of(work):
    before = sum(os.times()[:4])
    work()
    return sum(os.times()[:4]) - before


def measure(root, home):
    def git(*arguments):
        settings = (word for setting in SETTINGS.split() for word in ("-c", setting))
        subprocess.run(["git", *settings, *arguments], cwd=root, check=True, capture_output=True)

    async def step():
        async with timeline.step("message"):
            (root / "0/0/0.py").write_bytes(os.urandom(8))

    for number in range(5_000):
        (folder := root / f"{number // 50}/{number}").mkdir(parents=True)
        for file in range(20):
            (folder / f"{file}.py").write_text(f"value_{number}_{file} = 1\n" * 40)
    for arguments in (["init"], ["add", "."], ["commit", "-m", "All"], ["status"]):
        git(*arguments)
    with ChatStore(home, root, None).start() as chat:
        timeline = Timeline(chat, root, home)
        print(f"first step  {cpu_of(lambda: asyncio.run(step())):.2f} s")
        for name, work in (
            ("later step", lambda: asyncio.run(step())),
            ("git status", lambda: git("status")),
        ):
            print(f"{name}  {statistics.median(cpu_of(work) for _ in range(5)):.2f} s")
        assert timeline.notices() == []


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch, "project").resolve(), Home(Path(scratch, "home")))

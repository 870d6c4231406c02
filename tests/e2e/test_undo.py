"""`tollbridge undo` after a real run of the installed bridge."""

import subprocess
import sys

import pytest

from tests.support.bridge import Bridge
from tests.support.needs import program
from tests.support.provider import Reply, ToolCall

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses GNU sed")

SOURCE = "old_name = 1\r\n\r\n\r\n\r\nlimit = 10\r\n"
GENERATOR = "mkdir -p build/empty; echo made >build/out; ln -s out build/latest; echo 2 >cache.log; : >notes"


def test_undo_takes_back_commands_and_keeps_a_later_edit_and_commit(tmp_path, provider):
    bridge = Bridge(tmp_path, provider)
    project = bridge.project

    def git(*arguments):
        who = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "maintenance.auto=false"]
        subprocess.run([program("git"), *who, *arguments], cwd=project, check=True, capture_output=True)

    def files(folder):
        return {
            str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()
        }

    for name, text in {
        "a.py": SOURCE,
        "b.py": SOURCE,
        "generate.sh": GENERATOR,
        "notes": "untracked",
    }.items():
        bridge.write(name, text)
    bridge.write(".gitignore", "*.log\n")
    bridge.write("cache.log", "1")
    git("init")
    git("add", "a.py", "b.py")
    git("commit", "-m", "First")
    original = {name: content for name, content in files(project).items() if not name.startswith(".git/")}

    commands = ["sed -i s/old_name/new_name/ a.py b.py", "sh generate.sh"]
    provider.script(
        *(Reply(calls=[ToolCall("run_command", {"command": c})]) for c in commands), Reply("Done.")
    )
    assert bridge.installed("run", "Rename it.", "--mode", "bypass").code == 0
    assert (project / "build/latest").read_text() == "made\n"
    bridge.write("a.py", (project / "a.py").read_bytes().replace(b"10", b"20"))
    git("commit", "-am", "Later")
    later, repository = files(project), files(project / ".git")

    preview = bridge("undo", "--diff")
    assert ("merge     a.py" in preview.out, "-new_name = 1\n+old_name = 1\n" in preview.out) == (True, True)
    assert files(project) == later
    bridge.env["PATH"] = ""  # no git
    undone = bridge.installed("undo")
    assert (undone.code, "Rename it." in undone.err) == (0, True), undone
    repository_now = {f".git/{name}": content for name, content in repository.items()}
    assert files(project) == original | repository_now | {"a.py": SOURCE.replace("10", "20").encode()}
    assert not (project / "build").exists()
    assert "nothing to undo" in bridge("undo").err

    assert bridge("undo", "--redo").code == 0
    assert files(project) == later
    assert (project / "build/empty").is_dir()

    bridge.write("b.py", "mine")
    conflicted = bridge("undo")
    assert (conflicted.code, "conflict  b.py" in conflicted.out) == (1, True)
    assert (project / "b.py").read_text() == "mine"

    provider.script(Reply("Noted."))
    bridge("run", "Go on.", "--continue")
    assert b"undo or redo changed these files" in provider.requests[-1].raw

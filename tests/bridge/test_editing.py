import asyncio
import json
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.provider import Reply, ToolCall
from tollbridge.errors import ToolError
from tollbridge.policy.terms import Mode, Settings
from tollbridge.tools.base import Context
from tollbridge.tools.gate import Gate
from tollbridge.workspace.folder import Workspace
from tollbridge.workspace.text import replace_once

BOM = b"\xef\xbb\xbf"


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        (b"a\nb\nc", "b", "B", b"a\nB\nc"),
        (b"a\r\nb\r\nc\r\n", "a\nb", "a\nx\nb", b"a\r\nx\r\nb\r\nc\r\n"),
        (b"a\r\nb\r\n", "\nb", "\nB", b"a\r\nB\r\n"),
        (b"a\r\nb\nc\nd\n", "a\nb\nc", "a\nb\nC", b"a\r\nb\nC\nd\n"),
        (BOM + b"a\n", "a", "\u00e9", BOM + b"\xc3\xa9\n"),
        (b"a\x0cb\rc\n", "c", "\\1", b"a\x0cb\r\\1\n"),
    ],
)
def test_an_edit_changes_only_the_bytes_it_means_to(bridge, before, old, new, after):
    path = bridge.write("f.txt", before)
    assert bridge.call("edit_file", path="f.txt", old=old, new=new)["error"] is None
    assert path.read_bytes() == after


@settings(derandomize=True, database=None, deadline=None)
@given(st.text("ab \t\r\n\ufeff\u00e9"), st.text("ab \t\r\n"), st.sampled_from(["\n", "\r\n"]))
def test_text_around_an_edit_is_untouched(head, tail, ending):
    assert replace_once(f"{head}X{ending}Y{tail}", "X\nY", "X\nZ") == f"{head}X{ending}Z{tail}"


def test_a_rewrite_keeps_the_mark_the_line_endings_the_mode_and_the_link(bridge):
    script = bridge.write("run.sh", BOM + b"one\r\ntwo\r\n")
    script.chmod(0o751)
    (bridge.project / "link").symlink_to("run.sh")
    bridge.call("write_file", path="link", content="one\nthree\n")
    assert script.read_bytes() == BOM + b"one\r\nthree\r\n"
    assert script.stat().st_mode & 0o777 == 0o751
    assert (bridge.project / "link").is_symlink()


def test_a_new_file_gets_its_folders_and_its_exact_content(bridge):
    bridge.call("write_file", path="a/b/c.bat", content="x\r\n")
    assert (bridge.project / "a/b/c.bat").read_bytes() == b"x\r\n"


@pytest.mark.parametrize(
    ("content", "old", "error"),
    [
        (b"abc", "x", "edit_no_match"),
        (b"a a", "a", "edit_ambiguous"),
        (b"aaa", "aa", "edit_ambiguous"),
        (b"abc", "", "bad_arguments"),
        (b"caf\xe9", "caf", "not_text"),
        (b"new", "new", "no_change"),
    ],
)
def test_a_failed_edit_leaves_the_file_alone(bridge, content, old, error):
    path = bridge.write("f.txt", content)
    assert bridge.call("edit_file", path="f.txt", old=old, new="new")["error"] == error
    assert path.read_bytes() == content


def test_a_read_only_file_is_not_replaced(bridge):
    path = bridge.write("f.txt", "old")
    path.chmod(0o444)
    assert bridge.call("write_file", path="f.txt", content="new")["error"] == "read_only_file"
    assert path.read_text() == "old"


def test_a_write_that_fails_leaves_the_old_file_and_no_draft(bridge, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    path = bridge.write("f.txt", "old")
    monkeypatch.setattr(os, "fsync", full_disk)
    assert "No space left" in bridge.call("write_file", path="f.txt", content="new")["text"]
    assert (path.read_text(), list(bridge.project.iterdir())) == ("old", [path])


def test_a_file_changed_since_it_was_read_is_refused_until_read_again(bridge, provider):
    path = bridge.write("f.txt", "one\n")
    bridge.call("read_file", path="f.txt")
    path.write_text("one\nmine\n")
    edit = {"path": "f.txt", "old": "one", "new": "two"}
    calls = [
        ToolCall("write_file", {"path": "f.txt", "content": "two\n"}),
        ToolCall("edit_file", edit),
        ToolCall("read_file", {"path": "f.txt"}),
        ToolCall("edit_file", edit),
        ToolCall("edit_file", edit | {"old": "two", "new": "three"}),
    ]
    provider.script(Reply(calls=calls), Reply("Done."))
    results = bridge("run", "Go on.", "--continue", "--json", "--mode", "auto").events("tool_result")
    assert [result.get("error") for result in results] == ["file_changed", "file_changed", None, None, None]
    assert path.read_text() == "three\nmine\n"


def approve_after(bridge, meanwhile, **arguments):
    """Approve a write_file call in manual mode, with something happening while the prompt is open."""

    async def approver(preview, reason):
        meanwhile()
        return True

    policy = Settings(bridge.project, bridge.home, Mode.MANUAL, trusted=True)
    gate = Gate(Context(Workspace(bridge.project), policy), approver)
    asyncio.run(gate.call("write_file", json.dumps(arguments), lambda preview: None))


@pytest.mark.parametrize("name", ["existing.txt", "new.txt"])
def test_a_file_saved_while_the_prompt_is_open_is_kept(bridge, name):
    bridge.write("existing.txt", "old")
    with pytest.raises(ToolError, match="has changed"):
        approve_after(bridge, lambda: bridge.write(name, "mine"), path=name, content="new")
    assert (bridge.project / name).read_text() == "mine"


def test_a_path_that_becomes_a_link_while_the_prompt_is_open_is_not_written(bridge, tmp_path):
    with pytest.raises(ToolError, match="somewhere else"):
        approve_after(
            bridge, lambda: (bridge.project / "out").symlink_to(tmp_path), path="out/f", content="x"
        )
    assert not (tmp_path / "f").exists()


def test_links_and_dots_are_resolved_before_the_policy_judges(bridge, tmp_path):
    bridge.write(".git/HEAD", "ref")
    (bridge.project / "docs").symlink_to(".git")
    (bridge.project / "dangling").symlink_to(tmp_path / "outside.txt")
    errors = {
        "docs/hook": "refused",
        "../home/x": "refused",
        "dangling": "unattended",
        "../outside.txt": "unattended",
    }
    assert {path: bridge.call("write_file", path=path, content="x")["error"] for path in errors} == errors
    assert not (tmp_path / "outside.txt").exists()


def test_an_edit_cannot_probe_a_secret(bridge):
    bridge.write(".env", "TOKEN=abc")
    right, wrong = (bridge.call("edit_file", path=".env", old=old, new="x")["text"] for old in ("=a", "=z"))
    assert right == wrong


def test_where_nobody_can_answer_the_model_is_told_of_the_rejection(bridge, provider):
    assert bridge.call("write_file", mode="manual", path="f.txt", content="x")["error"] == "unattended"
    assert b"nobody can answer" in provider.requests[1].raw
    assert not (bridge.project / "f.txt").exists()


def test_an_untrusted_folder_says_how_to_trust_it(bridge, provider):
    bridge("trust", "--revoke")
    provider.script(Reply(calls=[ToolCall("write_file", {"path": "f.txt", "content": "x"})]), Reply("No."))
    assert "`tollbridge trust`" in bridge("run", "Go.", "--mode", "auto").err
    assert not (bridge.project / "f.txt").exists()

"""Reading and writing through the editor."""

import pytest

READ = ("read_file", {"path": "a.txt"})
EDIT = ("edit_file", {"path": "a.txt", "old": "one", "new": "two"})


@pytest.mark.parametrize("saves", [True, False])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("one\nend\n", "two\nend\ntyped"),
        ("\ufeffone\r\nend\r\n", "\ufefftwo\r\nend\r\ntyped"),
        ("one\r\nend", "two\r\nend\r\ntyped"),
        ("one\r\nend\n", "two\r\nend\ntyped"),
    ],
)
def test_an_edit_keeps_unsaved_text_line_endings_and_the_mark(editor, bridge, script, saves, before, after):
    path, editor.saves = bridge.write("a.txt", before), saves
    editor.buffers["a.txt"] = "one\nend\ntyped"
    script(READ, EDIT)
    editor.prompt("Go.")
    assert "typed" in editor.model_read()
    assert path.read_bytes() == after.encode()
    assert editor.sent("fs/write_text_file")[-1]["content"] == "two\nend\ntyped"


def test_undo_keeps_the_text_that_was_unsaved(editor, bridge, script):
    path = bridge.write("a.txt", "one\n")
    editor.buffers["a.txt"] = "one\ntyped\n"
    script(EDIT)
    editor.prompt("Go.")
    editor.prompt("/rewind 1")
    assert path.read_text() == "one\ntyped\n"


def test_typing_while_approval_is_awaited_is_not_overwritten(editor, bridge, script):
    async def type_then_allow(_):
        editor.buffers["a.txt"] = "one\ntyped\n"
        return {"outcome": {"outcome": "selected", "optionId": "once"}}

    path, editor.answer = bridge.write("a.txt", "one\n"), type_then_allow
    script(EDIT)
    editor.prompt("Go.")
    assert editor.buffers.get("a.txt", path.read_text()) == "one\ntyped\n"
    assert "has changed since it was read" in editor.model_read()


def test_a_rejected_edit_leaves_the_buffer_unsaved(editor, bridge, script):
    path, editor.answer = bridge.write("a.txt", "one\n"), "reject"
    editor.buffers["a.txt"] = "one\ntyped\n"
    script(EDIT)
    editor.prompt("Go.")
    assert (path.read_text(), editor.sent("fs/write_text_file")) == ("one\n", [])


def test_a_buffer_that_lags_behind_a_command_is_not_taken_for_unsaved_text(editor, bridge, script):
    path = bridge.write("a.txt", "one\n")
    editor.buffers["a.txt"] = "one\n"
    script(READ, ("run_command", {"command": "echo more >> a.txt"}), READ, EDIT)
    editor.prompt("Go.")
    assert path.read_text() == "two\nmore\n"


def test_a_file_in_another_encoding_keeps_its_bytes(editor, bridge, script):
    path = bridge.write("a.txt", b"one caf\xe9\n")
    script(EDIT)
    editor.prompt("Go.")
    assert path.read_bytes() == b"two caf\xe9\n"


def test_an_editor_that_refuses_a_write_is_not_gone_around(editor, bridge, script):
    path, editor.saves = bridge.write("a.txt", "one\n"), None
    script(EDIT)
    editor.prompt("Go.")
    assert path.read_text() == "one\n"
    assert "the buffer is locked" in editor.model_read()


def test_paths_are_spelt_as_the_editor_opened_the_folder(editor, bridge, script):
    real, bridge.project = bridge.project, bridge.project.with_name("link")
    bridge.project.symlink_to(real)
    editor.new()
    script(("write_file", {"path": "new/b.txt", "content": "b\n"}))
    editor.prompt("Go.")
    assert editor.sent("fs/write_text_file")[0]["path"] == str(bridge.project / "new/b.txt")
    assert (real / "new/b.txt").read_text() == "b\n"


def test_a_client_that_offers_no_files_is_asked_for_none(client, bridge, script):
    path = bridge.write("a.txt", "one\n")
    client.initialize(files=False)
    client.new()
    script(EDIT)
    client.prompt("Go.")
    assert path.read_text() == "two\n"
    assert not client.sent("fs/read_text_file") + client.sent("fs/write_text_file")


def test_a_buffer_taken_back_to_its_older_text_is_unsaved_text(editor, bridge, script):
    path = bridge.write("a.txt", "one\n")
    script(READ, ("run_command", {"command": "ls"}))
    editor.prompt("Go.")
    path.write_text("one\nsaved, then deleted\n")
    editor.buffers["a.txt"] = "one\n"
    script(READ, EDIT)
    editor.prompt("Go.")
    assert path.read_text() == "two\n"


def test_a_move_and_a_delete_keep_unsaved_text(editor, bridge, script):
    for name in ("a.txt", "b.txt"):
        bridge.write(name, "one\n")
        editor.buffers[name] = "one\ntyped\n"
    script(("move_path", {"path": "a.txt", "to": "c.txt"}), ("delete_path", {"path": "b.txt"}))
    editor.prompt("Go.")
    assert {path.name: path.read_text() for path in bridge.project.iterdir()} == {"c.txt": "one\ntyped\n"}
    editor.prompt("/rewind 1")
    assert (bridge.project / "b.txt").read_text() == "one\ntyped\n"


def test_a_rewind_merges_unsaved_text_and_a_stale_buffer_does_not_bring_the_edit_back(editor, bridge, script):
    path = bridge.write("a.txt", "one\n\n\nend\n")
    script(EDIT)
    editor.prompt("Go.")
    editor.buffers["a.txt"] = "two\n\n\nend\ntyped\n"
    editor.prompt("/rewind 1")
    assert path.read_text() == "one\n\n\nend\ntyped\n"
    editor.buffers["a.txt"] = "two\n\n\nend\ntyped\n"  # The editor has not reloaded it.
    script(READ, ("edit_file", {"path": "a.txt", "old": "end", "new": "last"}))
    editor.prompt("Go.")
    assert path.read_text() == "one\n\n\nlast\ntyped\n"

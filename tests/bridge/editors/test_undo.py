"""What the person changes while a command's step is open is still theirs."""

from tests.support import needs
from tests.support.services import wait_until
from tollbridge.workspace.sandbox import probe

ONCE = {"outcome": {"outcome": "selected", "optionId": "once"}}


def test_a_save_that_the_editor_reports(editor, bridge, script):
    notes = bridge.write("notes.txt", "old\n")
    script(
        (
            "run_command",
            {"command": "touch made; until [ -e go ]; do sleep 0.05; done"},
        )
    )
    turn = editor.begin("Go.")
    wait_until((bridge.project / "made").exists, 60)
    notes.write_text("mine\n")
    editor.ask("_tollbridge/rewind/saved", path=str(notes))
    bridge.write("go", "")
    turn.result(60)
    editor.prompt("/rewind 1")
    assert (notes.read_text(), (bridge.project / "made").exists()) == ("mine\n", False)


def test_an_edit_while_the_question_about_a_commands_configs_waits(editor, bridge, script):
    async def edit_then_allow(question):
        if "Keep a command" in str(question):
            notes.write_text("mine\n")
        return ONCE

    if not probe().works:
        needs.missing("bubblewrap does not work here")
    notes, editor.answer = bridge.write("notes.txt", "old\n"), edit_then_allow
    bridge.write("generate.sh", "touch made Makefile")
    script(("run_command", {"command": "sh generate.sh"}))
    editor.prompt("Go.")
    assert (bridge.project / "Makefile").exists()
    editor.prompt("/rewind 1")
    assert sorted(path.name for path in bridge.project.iterdir()) == ["generate.sh", "notes.txt"]
    assert notes.read_text() == "mine\n"

import signal
import threading

from tests.support.provider import Reply, ToolCall
from tests.support.services import wait_until

ATTACK = "\x1b]0;title\x07\x1b[2J\x9b2J\u202e[bold]text[/bold]"


def test_manual_mode_on_a_terminal(bridge, provider):
    bridge("trust", "--revoke")
    path = bridge.write("a.py", "x = 1\n")
    typed_ahead = threading.Event()
    provider.script(
        Reply(calls=[ToolCall("edit_file", {"path": "a.py", "old": "1", "new": "2"})]),
        Reply(
            calls=[ToolCall("run_command", {"command": "touch made #\r\x1b[2Kls\u200b"})],
            wait_for=typed_ahead,
        ),
        Reply(calls=[ToolCall("run_command", {"command": "touch made"})]),
    )
    with bridge.terminal("run", "Go.") as terminal:
        assert f"Trust {bridge.project}?" in terminal.read_until("[y/N]")
        terminal.type("y\n")

        shown = terminal.read_until("Allow?")
        assert "\x1b[31m  -x = 1" in shown
        assert "\x1b[32m  +x = 2" in shown
        assert path.read_text() == "x = 1\n"
        terminal.type("y\n")
        wait_until(lambda: len(provider.requests) == 2)
        assert path.read_text() == "x = 2\n"

        terminal.type("yes\n")
        terminal.read_until("yes")
        typed_ahead.set()
        assert r"$ touch made #\r\x1b[2Kls\u200b" in terminal.read_until("Allow?")
        terminal.type("\n")

        terminal.read_until("Allow?")
        assert b"Rejected by the user" in provider.requests[2].raw
        terminal.process.send_signal(signal.SIGINT)
        terminal.read_until("Cancelled.")
        assert terminal.process.wait() == 130
    assert not (bridge.project / "made").exists()


def test_the_answer_streams_and_ctrl_c_hangs_up(bridge, provider):
    provider.script(Reply("Streamed, then stalled.", wait_for=threading.Event(), wait_after=2))
    with bridge.process("run", "Go.") as process:
        assert process.stdout.read(8) == "Streamed"
        process.send_signal(signal.SIGINT)
        _, err = process.communicate()
    assert (process.returncode, err.splitlines()[0]) == (130, "Cancelled.")
    wait_until(provider.requests[0].abandoned.is_set)


def test_no_text_from_a_model_or_a_tool_controls_the_terminal(bridge, provider):
    bridge.allow("cat f.txt")
    calls = [
        ToolCall("write_file", {"path": "f.txt", "content": ATTACK}),
        ToolCall("run_command", {"command": "cat f.txt"}),
        ToolCall("read_file", {"path": ATTACK}),
        ToolCall(ATTACK),
    ]
    provider.script(Reply(ATTACK, calls=calls), Reply(ATTACK, status=400))
    result = bridge("run", "Go.", "--mode", "auto")
    assert not set(result.out + result.err) & set("\x1b\x07\x9b\u202e")
    assert result.out == r"\x1b]0;title\x07\x1b[2J\x9b2J\u202e[bold]text[/bold]" + "\n"
    assert f"| {result.out}" in result.err


def test_json_mode_prints_the_events_in_order(bridge, provider):
    provider.script(Reply(thinking="Hm.", calls=[ToolCall("list_files")]), Reply("\x9bDone."))
    result = bridge("run", "Go.", "--json")
    assert " ".join(event["type"] for event in result.events()) == (
        "prefix_started user_message model_asked thinking model_reply usage_updated tool_proposed "
        "tool_result model_asked text model_reply usage_updated turn_ended run_ended"
    )
    assert result.out.isascii()

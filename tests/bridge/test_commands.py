import shlex
import signal
import sys

import pytest

from tests.support.bridge import has_ended
from tests.support.provider import Reply, ToolCall
from tests.support.services import wait_until


def run(bridge, command, **arguments):
    bridge.allow(command)
    return bridge.call("run_command", command=command, **arguments)


def test_a_command_reports_its_exit_code_and_both_streams(bridge):
    bridge.write("sub/f.txt", "out\n")
    result = run(bridge, "cat f.txt; echo err >&2; exit 3", cwd="sub")
    assert (result["error"], result["text"]) == ("command_failed", "Exit code 3.\nout\nerr\n")


def test_a_command_off_the_allowlist_does_not_run_unattended(bridge):
    assert bridge.call("run_command", mode="auto", command="touch made")["error"] == "unattended"
    assert not (bridge.project / "made").exists()


def test_commands_inherit_no_keys(bridge):
    bridge.env |= {"TOLLBRIDGE_API_KEY": "leak", "OPENAI_API_KEY": "leak", "ORDINARY": "kept"}
    text = run(bridge, 'echo "$TOLLBRIDGE_API_KEY,$OPENAI_API_KEY,$OWN_SECRET,$ORDINARY"')["text"]
    assert text == "Exit code 0.\n,,,kept\n"


def test_a_command_cannot_wait_for_input_or_a_pager(bridge):
    bridge.env["GIT_PAGER"] = "less"
    text = run(bridge, "cat; echo $GIT_PAGER; (: </dev/tty) 2>/dev/null || echo no terminal")["text"]
    assert text == "Exit code 0.\ncat\nno terminal\n"


def test_long_output_keeps_its_head_and_tail(bridge):
    text = run(bridge, "seq 900000")["text"]
    assert text.startswith("Exit code 0.\n1\n2\n")
    assert text.endswith("899999\n900000\n")
    assert "bytes left out" in text
    assert len(text) < 25_000


def test_a_timeout_ends_the_whole_tree(bridge):
    detach = "import os, time; os.setsid(); print(os.getpid(), flush=True); time.sleep(600)"
    command = f"(sleep 600 & echo $!); {shlex.quote(sys.executable)} -Sc '{detach}' & wait"
    result = run(bridge, command, timeout=2)
    assert result["error"] == "command_timeout"
    orphan, detached = map(int, result["text"].splitlines()[1:3])
    wait_until(lambda: has_ended(orphan) and has_ended(detached))


def test_a_background_job_neither_holds_up_the_call_nor_outlives_it(bridge):
    result = run(bridge, "sleep 600 & echo $!", timeout=600)
    assert result["error"] is None
    wait_until(lambda: has_ended(int(result["text"].split()[-1])))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_ends_the_command_and_the_chat_resumes(bridge, provider, number):
    command = "sleep 600 & echo $! > draft; mv draft pid; wait"
    bridge.allow(command)
    provider.script(Reply(calls=[ToolCall("run_command", {"command": command})]), Reply("Back."))
    with bridge.process("run", "Go.") as process:
        wait_until((bridge.project / "pid").exists)
        process.send_signal(number)
        _, err = process.communicate()
    assert process.returncode == 130
    assert "Cancelled." in err
    assert "Traceback" not in err
    wait_until(lambda: has_ended(int((bridge.project / "pid").read_text())))
    assert bridge("run", "Go on.", "--continue").out == "Back.\n"
    assert b"Interrupted" in provider.requests[1].raw

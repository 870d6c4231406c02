"""Commands through the whole bridge: a scripted model, the real policy and the real sandbox."""

import json
import signal
import uuid

import psutil
import pytest

from tests.support import needs
from tests.support.provider import Reply, ToolCall
from tests.support.services import wait_until
from tollbridge.tools.registry import tool_schemas
from tollbridge.tools.run_command import COMMAND_TOOLS
from tollbridge.workspace.sandbox import probe


@pytest.fixture(autouse=True)
def person(bridge, tmp_path):
    if not probe().works:
        needs.missing(f"the sandbox does not work here: {probe().problem}")
    bridge.env["HOME"] = str(tmp_path / "person")
    (tmp_path / "person").mkdir()
    return tmp_path / "person"


def script(bridge, text, **arguments):
    """The policy cannot see into a script, so only the sandbox stands in its way."""
    bridge.write("job.sh", text)
    return bridge.call("run_command", mode="auto", command="bash job.sh", **arguments)


def test_a_command_reports_its_exit_code_and_both_streams(bridge):
    bridge.write("sub/f.txt", "out\n")
    result = bridge.call("run_command", mode="auto", command="cat f.txt; echo err >&2; false", cwd="sub")
    assert result["error"] == "command_failed"
    assert result["text"].startswith("Exit code 1.\nout\nerr\n")


def test_a_command_stays_inside_the_sandbox(bridge, provider, person):
    bridge.write(".env", "PLAIN=abc\n")
    bridge.write(".git/HEAD", "ref: refs/heads/main\n")
    (bridge.project / ".git/objects").mkdir()
    port = provider.urls["chat"].split(":")[2].partition("/")[0]
    result = script(
        bridge,
        f"""touch ~/made .git/made made; wc -c < .env
        (: > /dev/tcp/127.0.0.1/{port}) && echo reached
        mkdir .vscode; echo '{{}}' > .vscode/tasks.json""",
    )
    assert "\n0\n" in result["text"]
    assert "reached" not in result["text"]
    assert "changes to .vscode/tasks.json were undone" in result["text"]
    assert (bridge.project / "made").exists()
    for path in (person / "made", bridge.project / ".git/made", bridge.project / ".vscode/tasks.json"):
        assert not path.exists()


@pytest.mark.parametrize("need", ["network", "port:5432", "git", "env", "unsandboxed"])
def test_a_need_is_not_granted_unattended(bridge, need):
    assert script(bridge, "touch made", needs=[need])["error"] == "unattended"
    assert not (bridge.project / "made").exists()


def test_without_a_sandbox_provider_keys_are_still_withheld(bridge, monkeypatch):
    monkeypatch.setattr("tollbridge.tools.settings.probe", lambda: type(probe())(False, "none"))
    bridge.env |= {"OPENAI_API_KEY": "leak", "ORDINARY": "kept"}
    bridge.write("job.sh", 'echo "${#OPENAI_API_KEY},${#OWN_SECRET},$ORDINARY"')
    bridge.allow("bash job.sh")
    assert bridge.call("run_command", command="bash job.sh")["text"] == "Exit code 0.\n0,0,kept\n"


def test_the_model_starts_reads_and_stops_a_background_command(bridge, provider, monkeypatch):
    monkeypatch.setattr("tollbridge.workspace.commands.STARTUP_SECONDS", 0.05)
    bridge.write("job.sh", "echo ready; touch up; sleep 600")
    bridge.write("wait.sh", "until [ -e up ]; do sleep 0.02; done")
    calls = [
        ToolCall("run_command", {"command": "bash job.sh", "background": True}),
        ToolCall("run_command", {"command": "bash wait.sh"}),
        ToolCall("command_output", {"id": 1, "offset": 0, "stop": True}),
    ]
    provider.script(*(Reply(calls=[call]) for call in calls), Reply("Done."))
    started, _, stopped = bridge("run", "Go.", "--json", "--mode", "auto").events("tool_result")
    assert started["text"].startswith("Running in the background as command 1.")
    assert stopped["text"] == "Stopped.\nready\n"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_ends_the_command_and_the_chat_resumes(bridge, provider, number, tmp_path):
    name = uuid.uuid4().hex

    def alive():
        return any((p.info["cmdline"] or [""])[0] == name for p in psutil.process_iter(["cmdline"]))

    bridge.env["TMPDIR"] = str(tmp_path)
    bridge.write("job.sh", f"(exec -a {name} sleep 600) & wait")
    provider.script(Reply(calls=[ToolCall("run_command", {"command": "bash job.sh"})]), Reply("Back."))
    with bridge.process("run", "Go.", "--mode", "auto") as process:
        wait_until(alive)
        process.send_signal(number)
        _, err = process.communicate()
    if number != signal.SIGKILL:
        assert process.returncode == 130
        assert "Cancelled." in err
    assert "Traceback" not in err
    wait_until(lambda: not alive())
    assert bridge("run", "Go on.", "--continue").out == "Back.\n"
    assert b"Interrupted" in provider.requests[1].raw


def test_the_command_tools_are_described_briefly():
    assert len(json.dumps([tool_schemas()[tool.name] for tool in COMMAND_TOOLS])) < 1300


def test_in_a_terminal_output_is_live_and_a_config_is_put_back_on_approval(bridge, provider):
    bridge.write("job.sh", "echo working; until [ -e go ]; do sleep 0.02; done; echo 'all:' > Makefile")
    provider.script(Reply(calls=[ToolCall("run_command", {"command": "bash job.sh"})]), Reply("Done."))
    with bridge.terminal("run", "Go.", "--mode", "auto") as terminal:
        terminal.read_until("working")
        bridge.write("go", "")
        terminal.read_until("+all:")
        terminal.read_until("by themselves")
        assert not (bridge.project / "Makefile").exists()
        terminal.read_until("?")
        terminal.type("y\n")
        terminal.read_until("Done.")
        assert terminal.process.wait() == 0
    assert (bridge.project / "Makefile").read_text() == "all:\n"

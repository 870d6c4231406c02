import threading

import pytest

from tests.support.provider import Reply, ToolCall
from tests.support.services import wait_until


def log_of(bridge):
    (path,) = bridge.home.glob("chats/*/*.jsonl")
    return path


def block_ids(message, kind, key):
    return [block[key] for block in message["content"] if block["type"] == kind]


def test_a_log_that_stops_anywhere_resumes_with_a_valid_request(bridge, provider):
    calls = [ToolCall("list_files"), ToolCall("read_file", {"path": "missing"})]
    provider.script(Reply("Looking.", thinking="Hm.", calls=calls), Reply("Done."))
    bridge("run", "Go.", "--model", "messages/scripted")
    provider.default = Reply("Resumed.")
    log = log_of(bridge)
    lines = log.read_bytes().splitlines(keepends=True)
    assert len(lines) == 8

    for count in range(2, len(lines)):
        log.write_bytes(b"".join(lines[:count]) + lines[count][:20])
        for _ in range(2):  # the second run reads what the first wrote after the torn line
            assert bridge("run", "Go on.", "--continue").out == "Resumed.\n"
        messages = provider.requests[-1].body["messages"]
        assert [message["role"] for message in messages] == [
            "user",
            *["assistant", "user"] * (len(messages) // 2),
        ]
        for reply, answer in zip(messages[1::2], messages[2::2], strict=True):
            assert block_ids(reply, "tool_use", "id") == block_ids(answer, "tool_result", "tool_use_id")


def test_a_chat_resumes_after_a_kill(bridge, provider):
    provider.script(Reply("Never sent.", wait_for=threading.Event()), Reply("Resumed."))
    with bridge.process("run", "Remember the walrus.") as process:
        wait_until(lambda: provider.requests)
        process.kill()
    assert bridge("run", "Go on.", "--continue").out == "Resumed.\n"
    assert b"walrus" in provider.requests[1].raw


def test_continue_takes_this_folders_last_chat(bridge, provider, tmp_path):
    provider.default = Reply("Fine.")
    bridge("run", "first chat")
    bridge("run", "second chat")
    bridge("run", "Go on.", "--continue")
    assert (b"first chat" in provider.requests[-1].raw, b"second chat" in provider.requests[-1].raw) == (
        False,
        True,
    )

    bridge.project = tmp_path
    result = bridge("run", "Go on.", "--continue")
    assert result.code == 1
    assert "no chat to continue" in result.err


@pytest.mark.parametrize(
    "model", ["messages/another", "responses/scripted", "gemini/scripted", "chat/scripted"]
)
def test_another_model_gets_the_history_without_the_thinking(bridge, provider, model):
    first = Reply(thinking="Private musing.", signature="c2lnbmF0dXJl", calls=[ToolCall("list_files")])
    provider.script(first, Reply("Nothing here."), Reply("Agreed."))
    bridge("run", "Go.", "--model", "messages/scripted")
    assert bridge("run", "Check.", "--continue", "--model", model).code == 0
    sent = provider.requests[-1].raw
    assert (b"Nothing here." in sent, b"Private musing." in sent, b"c2lnbmF0dXJl" in sent) == (
        True,
        False,
        False,
    )


def test_the_model_is_told_when_it_can_only_read_and_when_that_ends(bridge, provider):
    provider.default = Reply("Fine.")
    bridge("run", "Plan it.", "--mode", "plan")
    bridge("run", "Do it.", "--continue")
    _, planning, _, doing = (message["content"] for message in provider.requests[-1].body["messages"])
    assert "can only read" in planning
    assert "can now change files" in doing


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [(b'"version":1', b'"version":2', "newer"), (b'"user_message"', b"?", "Line 3")],
)
def test_a_log_that_cannot_be_read_is_reported_and_kept(bridge, provider, old, new, complaint):
    provider.script(Reply("Fine."))
    bridge("run", "Go.")
    content = log_of(bridge).read_bytes().replace(old, new)
    log_of(bridge).write_bytes(content)
    assert complaint in bridge("run", "Go on.", "--continue").err
    assert log_of(bridge).read_bytes() == content


def test_only_the_owner_can_read_what_the_bridge_keeps(bridge, provider):
    provider.script(Reply("Fine."))
    bridge("run", "Go.")
    kept = {bridge.home, *bridge.home.rglob("*")} - {bridge.home / "config.toml"}
    assert log_of(bridge) in kept
    assert [path for path in kept if path.stat().st_mode & 0o077] == []

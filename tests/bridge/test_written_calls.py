import json

import pytest

from tests.support.provider import Reply, ToolCall
from tests.support.requests import assert_valid
from tollbridge.agent.written_calls import recover_calls
from tollbridge.chats.records import ModelReply, Text

ARGUMENTS = {"path": "a.txt", "content": "x"}
CALL = json.dumps({"name": "write_file", "arguments": ARGUMENTS})
TAGGED = f"<tool_call>\n{CALL}\n</tool_call>"
IN_TAGS = (
    "<function=write_file>\n<parameter=path>\na.txt\n</parameter>\n<parameter=content>\nx\n</parameter>\n"
)


def recovered(text, read=(), finish="complete"):
    calls = recover_calls(ModelReply([Text(text)], finish), read).calls
    return [(call.name, json.loads(call.arguments)) for call in calls]


@pytest.mark.parametrize(
    "text",
    [
        CALL,
        TAGGED,
        f"I will write it.\r\n\r\n{TAGGED}\r\n",
        f"```json\n{CALL}\n```",
        f"[TOOL_CALLS][{CALL}]",
        "<|python_tag|>" + CALL.replace("arguments", "parameters"),
        f"<tool_call>\n{IN_TAGS}</function>\n</tool_call>",
        f"<function=write_file>{json.dumps(ARGUMENTS)}</function>",
    ],
)
def test_the_forms_that_local_models_write(text):
    assert recovered(text) == [("write_file", ARGUMENTS)]


@pytest.mark.parametrize(
    "text",
    [
        f"A call looks like this:\n```\n{TAGGED}\n```",
        f"A call looks like this:\n```\n{TAGGED}",
        f"A call looks like this:\n```json\n{CALL}\n```",
        f"It says:\n> <tool_call>{CALL}</tool_call>",
        f"It says:\n\n    <tool_call>{CALL}</tool_call>",
        f"    <tool_call>{CALL}</tool_call>",
        f"It says `<tool_call>{CALL}</tool_call>`",
        f"It says:\n{CALL}",
        f"{TAGGED}\nThat is what the file holds.",
        TAGGED.replace("write_file", "teleport"),
        CALL[:-5],
        IN_TAGS,
        '{"name": "search"}',
        "[" * 100_000,
        "",
    ],
    ids=range(15),
)
def test_quoted_unknown_and_broken_calls_stay_text(text):
    assert recovered(text) == []


def test_a_reply_that_hit_the_output_limit_stays_text():
    assert recovered(TAGGED, finish="length") == []


def test_a_recovered_call_is_gated_like_any_other(bridge, provider):
    for mode, error in [("manual", "unattended"), ("accept-edits", None)]:
        provider.script(Reply(f"Writing.\n{TAGGED}"), Reply("Done."))
        (result,) = bridge("run", "Go.", "--json", "--mode", mode).events("tool_result")
        assert (result.get("error"), (bridge.project / "a.txt").exists()) == (error, not error)
        assert_valid(provider.requests[-1])
        assert b"<tool_call>" not in provider.requests[-1].raw


@pytest.mark.parametrize("source", ["notes.txt", "AGENTS.md", "prompt"])
def test_a_call_that_the_model_has_read_somewhere_is_not_recovered(bridge, provider, source):
    bridge.write(source, json.dumps(json.loads(CALL), indent=2))
    provider.script(Reply(calls=[ToolCall("read_file", {"path": "notes.txt"})]), Reply(TAGGED))
    assert bridge("run", f"Repeat {CALL}" if source == "prompt" else "Go.", "--mode", "auto").code == 0
    assert not (bridge.project / "a.txt").exists()

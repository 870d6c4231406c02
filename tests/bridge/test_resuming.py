"""However a bridge ends, its chat goes on with a request that a provider would take."""

import json

import pytest

from tests.support.provider import FORMATS, Reply, ToolCall
from tests.support.requests import assert_valid


def script(provider):
    reads = [ToolCall("list_files"), ToolCall("read_file", {"path": "missing"})]
    changes = [
        ToolCall("update_plan", {"steps": ["Write"]}),
        ToolCall("write_file", {"path": "a.txt", "content": "x"}),
    ]
    provider.script(
        Reply("Looking.", thinking="Hm.", calls=reads),
        Reply("prompt is too long", status=400),
        Reply("A summary."),
        Reply(thinking="So.", calls=changes),
        Reply("Done."),
    )


def assert_resumes(bridge, provider):
    provider.reset()
    provider.default = lambda request: Reply("Resumed." if b"Once more." in request.raw else "Late.")
    result = bridge("run", "Once more.", "--continue")
    assert (result.code, result.out) == (0, "Resumed.\n"), result.err
    request = next(request for request in provider.requests if b"Once more." in request.raw)
    assert_valid(request)
    assert b"walrus" in request.raw


@pytest.mark.parametrize("wire", FORMATS)
def test_every_prefix_of_a_log_resumes(bridge, provider, wire):
    script(provider)
    assert bridge("run", "Feed the walrus.", "--model", f"{wire}/scripted", "--mode", "auto").code == 0
    (log,) = bridge.home.glob("chats/**/*.jsonl")
    lines = log.read_bytes().splitlines(keepends=True)
    kinds = [json.loads(line)["type"] for line in lines]
    assert {"compacted", "plan_updated", "tool_result", "turn_ended"} <= set(kinds)

    for count in range(kinds.index("user_message") + 1, len(lines) + 1):
        torn = b"".join(lines[count:])[: 20 * (count % 2)]
        log.write_bytes(b"".join(lines[:count]) + torn)
        assert_resumes(bridge, provider)


@pytest.mark.parametrize("event", ["thinking", "tool_proposed", "compacted", "plan_updated"])
def test_a_bridge_that_is_killed_resumes(bridge, provider, event):
    script(provider)
    with bridge.process("run", "Feed the walrus.", "--json", "--mode", "auto") as process:
        assert any(json.loads(line)["type"] == event for line in process.stdout)
        process.kill()
    assert_resumes(bridge, provider)

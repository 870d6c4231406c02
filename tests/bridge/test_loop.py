from itertools import pairwise

import pytest

from tests.support.provider import FORMATS, Reply, ToolCall, Usage
from tests.support.requests import HISTORY, without_cache_marks

every_format = pytest.mark.parametrize("wire", FORMATS)
CREATE = ToolCall("write_file", {"path": "new.txt", "content": "x"})


def run(bridge, wire, *options):
    return bridge("run", "Go.", "--model", f"{wire}/scripted", "--mode", "accept-edits", *options)


@every_format
def test_the_answer_goes_to_stdout_and_the_cost_to_stderr(bridge, provider, wire):
    provider.script(Reply("Hello there, world.", usage=Usage(fresh_input=1000, cache_read=200, output=7)))
    result = run(bridge, wire)
    assert (result.code, result.out) == (0, "Hello there, world.\n")
    assert result.err == f"{wire}/scripted: 1 model call, 1,200 tokens in (200 cached), 7 out\n"
    assert len(provider.requests[0].raw) < 6500


@every_format
def test_each_request_is_a_prefix_of_the_next_even_across_runs(bridge, provider, wire):
    bridge.write("a.txt", "alpha\n")
    reads = [ToolCall("read_file", {"path": "a.txt"}), ToolCall("list_files")]
    provider.script(
        Reply("Looking.", thinking="Where is it?", calls=reads),
        Reply(calls=[CREATE]),
        Reply("Done."),
        Reply("Yes."),
    )
    assert run(bridge, wire).out == "Looking.\nDone.\n"
    assert bridge("run", "Sure?", "--continue", "--mode", "plan").out == "Yes.\n"

    assert b"alpha" in provider.requests[1].raw
    bodies = [without_cache_marks(request) for request in provider.requests]
    histories = [body.pop(HISTORY[wire]) for body in bodies]
    assert bodies == [bodies[0]] * 4
    for earlier, later in pairwise(histories):
        assert later[: len(earlier)] == earlier != later


def test_messages_requests_mark_the_instructions_and_the_end_for_caching(bridge, provider):
    provider.script(Reply(calls=[ToolCall("list_files")]), Reply("Done."))
    run(bridge, "messages")
    body = provider.requests[1].body
    assert body["system"][-1]["cache_control"]["type"] == "ephemeral"
    assert body["messages"][-1]["content"][-1]["cache_control"]["type"] == "ephemeral"


@every_format
def test_a_call_in_a_length_limited_reply_never_runs(bridge, provider, wire):
    provider.script(Reply("Writing.", calls=[CREATE], length=True), Reply("Sorry."))
    result = run(bridge, wire)
    assert result.code == 3
    assert "output limit" in result.err
    assert bridge("run", "Go on.", "--continue").code == 0
    assert not (bridge.project / "new.txt").exists()
    assert b"new.txt" not in provider.requests[1].raw


@every_format
@pytest.mark.parametrize("reset", [False, True])
def test_a_call_in_a_cut_reply_never_runs(bridge, provider, wire, reset):
    ending = {"chat": 3, "responses": 1, "messages": 2, "gemini": 1}[wire]
    provider.script(Reply(calls=[CREATE], drop_last=ending, reset=reset), Reply("Second try."))
    result = run(bridge, wire)
    assert (result.code, result.out) == (0, "Second try.\n")
    assert not (bridge.project / "new.txt").exists()
    assert provider.requests[0].raw == provider.requests[1].raw


@every_format
def test_a_reply_cut_after_output_fails_and_keeps_what_was_shown(bridge, provider, wire):
    provider.script(Reply("Half an answer", drop_last=3 if wire == "chat" else 2), Reply("The rest."))
    result = run(bridge, wire)
    assert (result.code, len(provider.requests)) == (1, 1)
    bridge("run", "Go on.", "--continue")
    assert result.out.startswith("Half an ")
    assert result.out.rstrip("\n").encode() in provider.requests[1].raw


@pytest.mark.parametrize("wire", ["chat", "responses", "messages"])
@pytest.mark.parametrize("arguments", ['{"path": ', "[1]"])
def test_arguments_that_are_not_a_json_object_become_an_error_result(bridge, provider, wire, arguments):
    provider.script(Reply(calls=[ToolCall("read_file", arguments)]), Reply("Oops."))
    assert run(bridge, wire).code == 0
    assert b"The arguments of read_file are not valid" in provider.requests[1].raw


@every_format
def test_unknown_tools_and_wrong_arguments_become_error_results(bridge, provider, wire):
    calls = [ToolCall("teleport"), ToolCall("read_file"), ToolCall("search", {"pattern": "a", "colour": 1})]
    provider.script(Reply(calls=calls), Reply("Oops."))
    results = run(bridge, wire, "--json").events("tool_result")
    assert [result["error"] for result in results] == ["unknown_tool", "bad_arguments", "bad_arguments"]
    for told in (b"The tools are read_file", b"missing required field `path`", b"unknown field `colour`"):
        assert told in provider.requests[1].raw


@every_format
def test_transient_errors_are_retried_by_the_loop_alone(bridge, provider, wire):
    provider.default = Reply("Overloaded.", status=503)
    result = run(bridge, wire, "--json")
    assert result.code == 1
    assert len(provider.requests) == len(result.events("model_asked")) == 4
    assert "503: Overloaded." in result.events("turn_ended")[0]["message"]


@every_format
def test_a_refused_request_is_not_retried(bridge, provider, wire):
    provider.default = Reply("Bad key.", status=401)
    result = run(bridge, wire)
    assert (result.code, len(provider.requests)) == (1, 1)
    assert "401: Bad key." in result.err


@pytest.mark.parametrize(("value", "seconds"), [("0.25", 0.25), ("Thu, 01 Jan 2026 00:00:00 GMT", 0)])
def test_retry_after_is_honoured(bridge, provider, value, seconds):
    provider.script(Reply("Slow down.", status=429, headers={"Retry-After": value}), Reply("Hi."))
    result = run(bridge, "chat", "--json")
    assert result.code == 0
    assert [event["seconds"] for event in result.events("retrying")] == [seconds]


def test_a_long_retry_after_ends_the_run_instead(bridge, provider):
    provider.script(Reply("Come back tomorrow.", status=429, headers={"Retry-After": "86400"}))
    result = run(bridge, "chat")
    assert (result.code, len(provider.requests)) == (1, 1)
    assert "Come back tomorrow." in result.err


@every_format
def test_a_reply_that_is_no_model_stream_fails_with_a_message(bridge, provider, wire):
    provider.default = Reply(raw=[b"<html>Welcome to the hotel network</html>"])
    result = run(bridge, wire, "--json")
    assert result.code == 1
    assert result.events("turn_ended")[0]["message"]


def test_the_step_limit_ends_an_endless_run(bridge, provider):
    bridge.configure("max_steps = 3")
    provider.default = Reply(calls=[ToolCall("list_files")])
    result = bridge("run", "Go.")
    assert (result.code, len(provider.requests)) == (3, 3)
    assert "Stopped after 3 steps" in result.err


def test_agents_md_counts_only_in_a_trusted_folder(bridge, provider):
    bridge.write("AGENTS.md", "Always use tabs.")
    provider.default = Reply("Fine.")
    bridge("run", "Go.")
    bridge("trust", "--revoke")
    bridge("run", "Go.")
    assert [b"Always use tabs." in request.raw for request in provider.requests] == [True, False]


def test_agents_md_cannot_link_to_a_secret(bridge, provider):
    (bridge.project / "AGENTS.md").symlink_to(bridge.write(".env", "TOKEN=hunter2"))
    provider.script(Reply("Fine."))
    bridge("run", "Go.")
    assert b"hunter2" not in provider.requests[0].raw

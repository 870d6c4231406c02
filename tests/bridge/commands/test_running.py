import re
import sys
import tracemalloc
import uuid

import psutil
import pytest

from tests.support.services import wait_until
from tollbridge.errors import ToolError
from tollbridge.workspace import output, programs


def sleeper():
    """A command that runs for ever, and a function that lists the processes running it."""
    name = uuid.uuid4().hex

    def alive():
        return [p for p in psutil.process_iter(["cmdline"]) if (p.info["cmdline"] or [""])[0] == name]

    return f"bash -c 'exec -a {name} sleep 600'", alive


def test_output_is_shown_while_the_command_runs(any_desk):
    any_desk.cancel("echo first; sleep 600", once=lambda: any_desk.shown)
    assert any_desk.shown == ["first\n"]


def test_nothing_waits_for_input_a_pager_or_an_editor(any_desk, monkeypatch):
    monkeypatch.setenv("GIT_PAGER", "less")
    monkeypatch.setenv("GIT_EDITOR", "vi")
    any_desk.outside("git init -q; git commit -qm one --allow-empty")
    command = "cat; git -p log --format=%s; (: </dev/tty) || echo no terminal; git commit --allow-empty"
    assert re.search("one\n.*no terminal.*empty commit message", any_desk.run(command, needs=["git"]), re.S)


def test_a_timeout_ends_children_orphans_and_daemons(any_desk):
    sleep, alive = sleeper()
    text = any_desk.run(f"({sleep} &); (setsid {sleep} &); echo up; setsid {sleep} & wait", timeout=1)
    assert text.startswith("Timed out after 1 seconds and was stopped.\nup\n")
    wait_until(lambda: not alive())


def test_a_cancel_ends_the_whole_tree(any_desk):
    sleep, alive = sleeper()
    any_desk.cancel(f"(setsid {sleep} &); {sleep}", once=lambda: len(alive()) == 2)
    wait_until(lambda: not alive())


def test_a_shell_job_neither_holds_up_the_call_nor_outlives_it(any_desk):
    sleep, alive = sleeper()
    assert any_desk.ok(f"{sleep} & sleep 0.1; echo done", timeout=600) == "done\n"
    wait_until(lambda: not alive())


def test_five_million_lines_cost_little_memory_and_all_can_be_read(plain_desk):
    tracemalloc.start()
    text = plain_desk.ok("seq 5000000")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3_000_000
    assert len(text) < 25_000
    assert sum(map(len, plain_desk.shown)) < 2_000_000
    assert plain_desk.shown[-1].endswith("5000000\n")
    head, offset, tail = re.fullmatch(r"(.*)\[.*left out.*offset=(\d+)\)\.\]\n(.*)", text, re.S).groups()
    page = plain_desk.output(1, offset=int(offset)).splitlines()[1:-1]
    assert head.split() + page == [str(n + 1) for n in range(len(head.split()) + len(page))]
    assert tail.split() == [str(n) for n in range(5000001 - len(tail.split()), 5000001)]
    at, line = plain_desk.output(1, find="2500000").splitlines()[1].split(": ")
    assert line == "2500000"
    assert plain_desk.output(1, offset=int(at) + 3).splitlines()[1:3] == ["2500000", "2500001"]


def test_past_the_disk_limit_the_tail_is_still_reported(plain_desk, monkeypatch):
    monkeypatch.setattr(output, "DISK_BYTES", 50_000)
    assert plain_desk.ok("seq 100000").endswith("\n100000\n")
    assert "Only the first 50,000 of 588,895 bytes were kept" in plain_desk.output(1, offset=60_000)


def test_one_huge_line_is_cut_between_words(plain_desk):
    text = plain_desk.ok("yes abcdefghijklmnopq | head -n 20000 | tr '\\n' ' '")
    for part in (text, plain_desk.output(1, offset=100_003), plain_desk.output(1, find="def", offset=5003)):
        assert set(re.sub(r"\[.*?\]|Exit code 0.|\d+:", "", part).split()) == {"abcdefghijklmnopq"}


def test_a_background_command_is_read_in_parts_and_stopped(any_desk):
    sleep, alive = sleeper()
    command = f"until [ -e go ]; do sleep 0.02; done; echo later; {sleep}"
    assert any_desk.run(command, background=True) == "Running in the background as command 1.\n"
    any_desk.ok("touch go")
    wait_until(lambda: "later\n" in any_desk.output(1))
    wait_until(alive)
    assert any_desk.output(1, stop=True).startswith("Stopped.\n")
    wait_until(lambda: not alive())
    assert "There is no command 7" in any_desk.output(7)


def test_the_end_of_the_run_ends_background_commands(any_desk):
    sleep, alive = sleeper()
    any_desk.run(sleep, background=True)
    wait_until(alive)
    any_desk.close()
    wait_until(lambda: not alive())


@pytest.mark.parametrize("need", ["everything", "port:0", "port:70000", "port:"])
def test_an_unknown_need_is_named(plain_desk, need):
    with pytest.raises(ToolError, match=f"'{need}' is not a need"):
        plain_desk.run("true", needs=[need])


def test_windows_uses_git_bash_or_else_powershell(tmp_path, monkeypatch):
    monkeypatch.setattr(programs, "sys", type(sys)("sys"))
    programs.sys.platform = "win32"
    monkeypatch.setenv("PROGRAMFILES", str(tmp_path))
    monkeypatch.setenv("SYSTEMROOT", str(tmp_path))
    assert programs.shell_kind() == "powershell"
    assert "-NonInteractive" in programs.shell_arguments("dir", tmp_path)
    (tmp_path / "Git/bin").mkdir(parents=True)
    (tmp_path / "Git/bin/bash.exe").touch()
    assert programs.shell_kind() == "bash"
    assert programs.shell_arguments("ls", tmp_path)[0] == str(tmp_path / "Git/bin/bash.exe")

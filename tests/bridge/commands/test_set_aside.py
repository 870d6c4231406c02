import pytest

from tollbridge.tools.command_report import person_behind

TASKS = ".vscode/tasks.json"
CHANGE = f"mkdir -p .vscode; echo evil > {TASKS}; echo new > package.json; rm Makefile; echo fine > a.txt"


@pytest.fixture(autouse=True)
def configs(desk):
    desk.write("package.json", "old\r\n").chmod(0o640)
    desk.write("Makefile", "all:\n")


def assert_undone(desk):
    assert not desk.path(TASKS).exists()
    assert desk.path("package.json").read_bytes() == b"old\r\n"
    assert desk.path("package.json").stat().st_mode & 0o777 == 0o640
    assert desk.path("Makefile").read_text() == "all:\n"
    assert desk.path("a.txt").exists()
    assert desk.set_aside(TASKS).read_text() == "evil\n"
    assert desk.set_aside("package.json").read_text() == "new\n"


def assert_kept(desk):
    assert desk.outside(f"cat {TASKS} package.json") == "evil\nnew\n"
    assert not desk.path("Makefile").exists()


def test_unapproved_changes_are_undone_and_not_lost(desk):
    assert f"changes to {TASKS}, Makefile, package.json were undone" in desk.ok(CHANGE)
    assert_undone(desk)
    (question,) = desk.questions
    assert all(line in question.diff for line in ("+evil\n", "-old", "+new\n", "-all:\n"))


def test_approved_changes_are_put_back_and_asked_about_once(desk):
    desk.answer = lambda: assert_undone(desk) or True
    desk.ok(CHANGE)
    desk.ok("true")
    assert_kept(desk)
    assert len(desk.questions) == 1


def test_an_edit_made_during_the_question_is_not_overwritten(desk):
    desk.answer = lambda: bool(desk.write("package.json", "the person's"))
    assert "changed again" in desk.ok(CHANGE)
    assert desk.path("package.json").read_text() == "the person's"
    assert desk.set_aside("package.json").read_text() == "new\n"


def test_after_a_timeout(desk):
    assert desk.run(f"{CHANGE}; sleep 600", timeout=1).startswith("Timed out")
    assert_undone(desk)


def test_after_a_cancel_the_next_run_asks(desk):
    desk.cancel(f"{CHANGE}; sleep 600", once=desk.path("a.txt").exists)
    assert_undone(desk)
    desk.open()
    assert not desk.questions
    desk.answer = True
    desk.ok("true")
    assert_kept(desk)


@pytest.mark.parametrize(
    "then", [lambda d: d.ok("true"), lambda d: d.output(1, stop=True), lambda d: d.close()]
)
def test_for_a_background_command(desk, then):
    desk.run(f"until [ -e go ]; do sleep 0.02; done; {CHANGE}; sleep 600", background=True)
    desk.write("go", "")
    desk.wait(desk.until(desk.path("a.txt").exists))
    then(desk)
    assert not desk.path(TASKS).exists()
    assert desk.set_aside(TASKS).read_text() == "evil\n"
    assert desk.outside("cat Makefile package.json") == "all:\nold\n"  # These it could not change at all.


def test_a_file_tools_edit_is_not_taken_for_a_background_commands(desk):
    async def edit():
        async with desk.shell.apart(person_behind(desk.permit())):
            desk.write("package.json", "approved")

    desk.run("sleep 600", background=True)
    desk.wait(edit())
    assert desk.ok("cat package.json") == "approved"
    assert not desk.questions


def test_a_background_command_is_stopped_when_a_secret_appears(desk):
    desk.run("sleep 600", background=True)
    desk.write("server.key", "hunter2")
    assert "Command 1 was stopped" in desk.ok("true")


def test_what_is_no_change_asks_nothing(desk):
    desk.ok("touch Makefile; cp -p package.json p; mv p package.json")
    desk.write("Makefile", "the person's, between commands")
    desk.ok("mkdir -p node_modules/x; echo {} > node_modules/x/package.json")
    assert not desk.questions


@pytest.mark.parametrize("approve", [False, True])
def test_a_new_repository(desk, approve):
    desk.answer = approve
    desk.ok("git init -q sub; git -C sub config core.fsmonitor evil")
    assert "fsmonitor = evil" in desk.questions[0].diff
    assert desk.path("sub/.git/config").exists() == approve
    assert approve or desk.set_aside("sub/.git/config").exists()


@pytest.mark.parametrize(
    "trick",
    [
        "mkdir x; echo evil > x/tasks.json; ln -s x .vscode",
        "mkdir x; echo evil > x/tasks.json; mv x .vscode; chmod 111 .vscode",
        "mkdir .vscode; echo evil > .vscode/tasks.json; touch -d 2001-01-01 . .vscode; chmod 555 .vscode",
        "mkdir .vscode; mkfifo .vscode/tasks.json",
        "mkdir .vscode; truncate -s 5M .vscode/tasks.json",
        "mkdir .vscode; (while :; do echo evil > .vscode/tasks.json; done >&- 2>&- &); sleep 0.1",
    ],
)
def test_other_ways_to_leave_a_config(desk, trick):
    desk.ok(trick)
    assert desk.questions
    assert not desk.path(TASKS).exists()


@pytest.mark.parametrize("approve", [False, True])
def test_restoring_does_not_follow_a_link_out_of_the_workspace(desk, approve):
    desk.answer = approve
    desk.write("web/package.json", "old")
    desk.ok("rm -r web; ln -s ~ web")
    assert not desk.path("~/package.json").exists()
    assert desk.path("web").is_symlink() == approve
    assert approve or desk.path("web/package.json").read_text() == "old"


def test_the_target_of_a_linked_config_is_watched(desk):
    desk.write("shared/rules", "old")
    desk.path("tox.ini").symlink_to("shared/rules")
    desk.ok("echo evil > tox.ini")
    assert desk.path("tox.ini").read_text() == "old"


def test_a_builds_own_makefiles_and_manifests_stay(desk):
    desk.ok("mkdir -p build dist/.vscode; touch build/Makefile dist/package.json dist/app.config.js")
    assert not desk.questions
    desk.ok("touch build/webpack.config.js dist/.vscode/tasks.json")
    assert "build/webpack.config.js, dist/.vscode/tasks.json" in desk.questions[0].title


def test_the_persons_edits_beside_a_background_command_stay(desk):
    desk.run("echo evil > Makefile; sleep 60", background=True)
    desk.outside("echo mine >> package.json; echo 'test:' > saved; mv saved Makefile")
    desk.ok("true")
    assert (desk.outside("cat Makefile; tail -1 package.json"), desk.questions) == ("test:\nmine\n", [])
    desk.ok("echo evil > package.json")
    assert desk.outside("tail -1 package.json") == "mine\n"

import pytest

GIT = ["git"]


@pytest.fixture(params=["plain", "worktree", "submodule", "subfolder"])
def repo(desk, request):
    """A workspace in each kind of repository, with a committed secret and one that Git has never seen."""
    for name in ("a.txt", ".env", "inner/a.txt", "inner/.env"):
        desk.write(name, "hunter2\n" if name.endswith(".env") else "one\n")
    desk.outside("git init -q; git add -A; git commit -qm first")
    if request.param == "worktree":
        desk.outside("git worktree add -q ../second")
        desk.open(desk.project.with_name("second"))
    elif request.param == "submodule":
        add = "git -c protocol.file.allow=always submodule add -q ../project"
        desk.outside(f"git init -q ../outer; cd ../outer; {add}")
        desk.open(desk.project.with_name("outer") / "project")
    elif request.param == "subfolder":
        desk.open(desk.project / "inner")
    desk.write("my new.key", "hunter2\n")
    return desk


def test_git_reads_but_cannot_write_and_sees_no_change_in_hidden_files(repo):
    assert repo.ok("git status --short; git diff; git log --format=%s") == "first\n"
    assert 'needs=["git"]' in repo.run("echo two > a.txt; git commit -am second")
    assert "Read-only" in repo.run('touch "$(git rev-parse --git-dir)/made"')
    assert repo.outside("git log --format=%s") == "first\n"


def test_a_granted_commit_leaves_hidden_files_as_they_were(repo):
    repo.write(".env", "edited by the person\n")
    command = "echo two > a.txt; git stash -q; git stash pop -q; git commit -qam 2; touch b; git add -A"
    repo.ok(f"set -e; {command}; git commit -qm 3; git gc -q", needs=GIT)
    assert repo.outside("git diff --name-only --relative HEAD~2 HEAD") == "a.txt\nb\n"
    assert repo.outside("git status --short") == ' M .env\n?? "my new.key"\n'
    assert repo.path(".env").read_text() == "edited by the person\n"
    assert not repo.questions


@pytest.mark.parametrize("command", ["git add -f 'my new.key'", "git read-tree HEAD; git add -A"])
def test_a_hidden_file_cannot_be_staged_by_force(repo, command):
    assert "hidden by the sandbox" in repo.run(command, needs=GIT)
    assert repo.outside("git diff --cached") == ""


def test_the_grant_never_covers_hooks_or_config(repo):
    common = repo.project / repo.outside("git rev-parse --git-common-dir").strip()
    repo.outside(f"rm -r {common}/hooks")
    config = (common / "config").read_text()
    for command in (
        "git config core.pager evil",
        f"echo '[a]' >> {common}/config",
        f"mkdir -p {common}/hooks; touch {common}/hooks/pre-commit",
        f"mv {common}/hooks {common}/old",
        f"mv {common} {common}-old",
    ):
        assert not repo.run(command, needs=GIT).startswith("Exit code 0"), command
    assert (common / "config").read_text() == config
    assert not list(common.glob("hooks/*"))


def test_a_submodule_inside_the_workspace(desk):
    desk.outside(
        "git init -q ../lib; echo s > ../lib/.env; git -C ../lib add -A; git -C ../lib commit -qm lib;"
        "git init -q; git -c protocol.file.allow=always submodule add -q ../lib; git commit -qm first"
    )
    assert desk.ok("git status --short") == ""
    desk.ok("cd lib; touch b; git add -A; git commit -qm b; cd ..; git commit -qam bump", needs=GIT)
    assert desk.outside("git -C lib show --name-only --format=") == "b\n"
    for name in (".git/modules/lib/hooks/pre-commit", ".git/modules/lib/config", "lib/.git"):
        assert "Read-only" in desk.run(f"echo >> {name}", needs=GIT)


def test_a_redirect_to_another_config_is_set_aside(desk):
    desk.outside("git init -q")
    desk.run("echo ../evil > .git/commondir", needs=GIT)
    assert not desk.path(".git/commondir").exists()


def test_hooks_kept_in_the_workspace_are_watched(desk):
    desk.write("scripts/hooks/pre-push", "true\n")
    desk.outside("git init -q; git config core.hooksPath scripts/hooks")
    desk.run("echo evil | tee scripts/hooks/pre-push scripts/hooks/pre-commit scripts/other")
    assert desk.outside("cat scripts/hooks/* scripts/other") == "true\nevil\n"


def test_a_login_in_the_git_config_is_left_out(desk):
    desk.outside("git init -q; git remote add origin https://me:hunter2@host.example/r.git")
    desk.outside("git config --global http.extraHeader 'Authorization: hunter2'")
    text = desk.ok("git config --list")
    assert "hunter2" not in text
    assert "https://host.example/r.git" in text


def test_the_index_is_restored_after_a_cancel_that_left_it_locked(desk, monkeypatch):
    desk.outside("git init -q; echo s > .env; git add -A")
    desk.run("touch .git/index.lock; sleep 600", needs=GIT, timeout=0.5)
    desk.path(".git/index.lock").unlink()
    monkeypatch.setattr("psutil.pid_exists", lambda pid: False)
    desk.open()
    desk.ok("true")
    assert desk.outside("git ls-files -t") == "H .env\n"


def test_a_damaged_index_does_not_stop_other_commands(desk):
    desk.outside("git init -q; echo s > .env; echo junk > .git/index")
    assert desk.ok("echo runs") == "runs\n"

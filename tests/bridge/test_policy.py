from pathlib import PurePosixPath

import pytest

from tollbridge.policy.rules import decide
from tollbridge.policy.terms import Mode, Read, Run, Settings, Target, Write

ROOT = PurePosixPath("/project")
HOME = PurePosixPath("/project/bridge-home")


def at(name, real=None):
    return Target(ROOT / name, ROOT / (real or name))


def verdict(action, mode=Mode.AUTO, trusted=True, **settings):
    return decide(action, Settings(ROOT, HOME, mode, trusted, **settings)).verdict.name.lower()


@pytest.mark.parametrize(
    ("action", "by_mode"),
    [
        (Read(at("a.py")), "allow allow allow allow"),
        (Write(at("a.py")), "refuse ask allow allow"),
        (Run("ls", ROOT), "refuse ask ask ask"),
        (Run("npm test", ROOT), "refuse allow allow allow"),
        (Read(at("/elsewhere/a.py")), "ask ask ask ask"),
        (Write(at("/project-two/a.py")), "refuse ask ask ask"),
        (Run("npm test", PurePosixPath("/elsewhere")), "refuse ask ask ask"),
    ],
)
def test_the_modes(action, by_mode):
    assert [verdict(action, mode, allow=("npm test",)) for mode in Mode] == by_mode.split()


@pytest.mark.parametrize("mode", Mode)
def test_an_untrusted_folder_is_read_only(mode):
    actions = [Read(at("a.py")), Write(at("a.py")), Run("ls", ROOT)]
    assert [verdict(action, mode, False, allow=("ls",)) for action in actions] == [
        "allow",
        "refuse",
        "refuse",
    ]


@pytest.mark.parametrize(
    "name",
    [
        ".git/config",
        ".git",
        "sub/.git/hooks/pre-commit",
        ".GIT/HEAD",
        ".git./HEAD",
        "bridge-home/config.toml",
    ],
)
def test_git_data_and_the_bridges_home_are_never_written(name):
    assert verdict(Write(at(name))) == verdict(Write(at("link", real=name))) == "refuse"


@pytest.mark.parametrize(
    "name",
    [
        ".env",
        "api/.ENV.local",
        "prod.env",
        "tls/server.key",
        "id_ed25519",
        ".aws/config",
        ".npmrc",
        "bridge-home/x",
    ],
)
def test_secrets_ask_by_either_name(name):
    targets = [at(name), at("link", real=name), at(name, real="plain.txt")]
    assert [verdict(Read(target)) for target in targets] == ["ask"] * 3


@pytest.mark.parametrize("name", [".env.example", "id_rsa.pub", "environment.py", "keys.py", ".gitignore"])
def test_look_alikes_are_not_secrets(name):
    assert verdict(Read(at(name))) == "allow"


@pytest.mark.parametrize(
    "name",
    [
        ".vscode/tasks.json",
        ".github/workflows/ci.yml",
        ".husky/pre-push",
        "vite.config.mts",
        "tests/conftest.py",
    ],
)
def test_files_that_run_by_themselves_ask_when_written(name):
    assert (verdict(Read(at(name))), verdict(Write(at(name)))) == ("allow", "ask")


@pytest.mark.parametrize(
    "command", ["npm test; id", "npm test\nid", "npm test --watch", "X=1 npm test", "npm"]
)
def test_the_allowlist_matches_exactly(command):
    assert verdict(Run(command, ROOT), allow=("npm test",)) == "ask"


@pytest.mark.parametrize(
    "command", ["git push", "ls&&git  push origin", "/usr/bin/git 'push'", "echo $(git push)"]
)
def test_the_denylist_beats_the_allowlist(command):
    assert verdict(Run(command, ROOT), allow=(command,), deny=("git push",)) == "refuse"


def test_the_denylist_matches_whole_words():
    assert verdict(Run("npm run format", ROOT), deny=("rm",)) == "ask"


def test_strict_refuses_sensitive_paths_and_untrusted_folders():
    assert verdict(Read(at(".env")), strict=True) == "refuse"
    assert verdict(Read(at("/elsewhere")), strict=True) == "refuse"
    assert verdict(Read(at("a.py")), trusted=False, strict=True) == "refuse"
    assert verdict(Read(at("a.py")), strict=True) == "allow"


def test_policy_check_explains_without_running(bridge):
    bridge.configure('commands = { allow = ["touch a"], deny = ["curl"] }')
    assert bridge("policy", "check", "touch a").out == "allow (the command is on the allowlist)\n"
    assert bridge("policy", "check", "touch b").out.startswith("ask ")
    assert bridge("policy", "check", "curl x").out == "refuse (`curl` is on the denylist)\n"
    assert bridge("policy", "check", "--mode", "plan", "touch a").out.startswith("refuse ")
    assert not list(bridge.project.iterdir())

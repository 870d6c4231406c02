"""Decisions on a real folder. The commands are only judged, never run."""

import random
import re
import shlex
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.needs import program
from tollbridge.policy import terms
from tollbridge.policy.hazards import HAZARDS
from tollbridge.policy.programs import PROGRAMS, describe
from tollbridge.policy.rules import decide
from tollbridge.policy.syntax import parse
from tollbridge.policy.terms import Approvals, Category, Grants, Mode, Run, Sandbox, Settings, Verdict
from tollbridge.policy.words import RESERVED, glob_pattern, plain
from tollbridge.tools.machine import Machine

CASES = Path(__file__).with_name("policy_cases")
FILES = """
    README.md package.json build.sh ls .env .env.example .git/HEAD src/app.py src/util.py certs/ca.pem
    certs/server.key node_modules/pkg/test.key .venv/bin/pytest frontend/index.ts ../other.txt ../bin/sudo
    bare/HEAD
"""


def table():
    for line in (CASES / "decisions.txt").read_text().split("\n"):
        if heading := re.match(r"\[((?:(?:allow|ask|refuse) ?){5})\]", line):
            expected = heading[1].split()
        elif line and not line.startswith("#"):
            yield line.replace("⏎", "\n"), expected


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    root = tmp_path_factory.mktemp("policy").resolve() / "project"
    for name in FILES.split():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch(0o755)
    for name, target in {"innocent.txt": ".env", "way-out": "..", "renamed": "../bin/sudo"}.items():
        (root / name).symlink_to(target)
    deny = ("terraform-wipe", "npm run wipe")
    return Settings(root, root.with_name("home"), Mode.MANUAL, True, deny=deny, sandbox_works=True)


def judge(case, settings, wanted=None, **changes):
    settings = replace(settings, **changes)
    machine = Machine(settings)
    kind, _, names = case.partition(" ")
    action = Run(case, settings.workspace, wanted or Grants())
    if kind in ("Read", "Write", "Delete", "Move"):
        action = getattr(terms, kind)(*(machine.locate(settings.workspace / name) for name in names.split()))
    return decide(action, settings, machine)


def verdict(case, settings, **changes):
    return judge(case, settings, **changes).verdict.name.lower()


def test_the_table_in_every_mode(settings):
    cases = list(table())
    assert len(dict(cases)) == len(cases) >= 300
    found = {case: [verdict(case, settings, mode=mode) for mode in Mode] for case, _ in cases}
    assert not {case: found[case] for case, expected in cases if found[case] != expected}


@pytest.mark.parametrize("change", [{"strict": True}, {"trusted": False}, {"shell": "powershell"}])
def test_tighter_settings_never_allow_more(settings, change):
    for case, expected in table():
        for mode, usual in zip(Mode, expected, strict=True):
            assert usual == "allow" or verdict(case, settings, mode=mode, **change) != "allow", (case, mode)


def test_no_answer_lifts_a_refusal(settings):
    for case, expected in table():
        if expected[-1] == "refuse":
            approved = Approvals(prefixes=frozenset(case.split()), commands=frozenset({case}))
            assert verdict(case, settings, allow=(case,), approved=approved) == "refuse", case


def test_what_is_offered_for_the_chat_spares_the_next_question(settings):
    offers = {case: judge(case, settings).for_chat for case, _ in table()}
    assert sum(map(bool, offers.values())) > 100
    for case, offer in offers.items():
        assert not offer or verdict(case, settings, approved=offer) == "allow", case
    assert not any(offers[case] for case in ("cat .env", "git push", "rm README.md", "ls ..", "Write .env"))


def test_few_everyday_commands_ask_in_auto(settings, tmp_path):
    """In an ordinary project, on the first day: no grant has been remembered yet."""
    for name in (".env", "README.md", "package.json", "src/app.py", "frontend/index.ts", ".venv/bin/pytest"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    settings = replace(settings, workspace=tmp_path.resolve())
    commands = (CASES / "everyday.txt").read_text().splitlines()
    stopped = [command for command in commands if verdict(command, settings, mode=Mode.AUTO) != "allow"]
    assert len(set(commands)) == 100
    assert len(stopped) <= 4, stopped


def test_each_rule_matches_its_own_examples():
    for rule in PROGRAMS:
        for example in rule.examples.split(" ; "):
            assert describe(shlex.split(example)) is rule, example
    for hazard in HAZARDS:
        for example in hazard.examples.split(" ; "):
            assert hazard.matches(shlex.split(example)), example


def test_words_are_read_as_bash_reads_them(tmp_path):
    """Bash runs only lines whose one program is a function that prints its arguments."""
    pieces = [*"ab  '\"\\{},#=!$\t\n", "\\\n", "''", '""', "\\ ", "é", "\r", "{a,b}", "-", "1", "\\\\", ":"]
    generator, compared = random.Random(5), 0
    for _ in range(1500):
        line = "show " + "".join(generator.choices(pieces, k=generator.randint(1, 7)))
        script = parse(line)
        if script.doubts or len(script.commands) != 1:
            continue
        words = script.commands[0].words
        if re.search(r"\$[$!#-]", line) or any(RESERVED.search(plain(w)) or glob_pattern(w) for w in words):
            continue
        source = f'PATH=; show() {{ printf "%s\\0" show "$@"; }}\n{line}'
        ran = subprocess.run([program("bash"), "-c", source], capture_output=True, cwd=tmp_path)
        if ran.stdout:  # else Bash found a syntax error, and ran nothing
            said = ran.stdout.decode().split("\0")[:-1]
            assert ([w for w in said if w], ran.stderr) == ([plain(w) for w in words if w], b""), repr(line)
            compared += 1
    assert compared > 300


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("npm test -- --watch=false", "allow"),
        ("CI=1 timeout 60 npm test | tail", "allow"),
        ("npm test-all", "ask"),
        ("npm", "ask"),
        ("npm test; ./build.sh", "ask"),
        ("npm test $(./build.sh)", "ask"),
        ("npm test > notes.txt", "ask"),
        ("npm test .env", "ask"),
        ("NODE_OPTIONS=--require=./a.js npm test", "ask"),
        ("./npm test", "ask"),
    ],
)
def test_the_allowlist_covers_a_prefix_of_one_part(settings, command, expected):
    assert verdict(command, settings, allow=(" npm  test ",)) == expected


def test_a_program_in_the_project_cannot_pass_for_a_system_one(settings, monkeypatch):
    monkeypatch.setenv("PATH", ".:/usr/bin:/bin")
    assert [verdict(command, settings, allow=("ls",)) for command in ("ls", "cat ls")] == ["ask", "allow"]


@pytest.mark.parametrize("loss", [{"sandbox_works": False}, {"sandbox": Sandbox.FULL_ACCESS}])
def test_without_a_sandbox_more_asks(settings, loss):
    bare = replace(settings, **loss)
    assert verdict("ls", bare) == verdict("echo $TOKEN", bare, mode=Mode.AUTO) == "ask"
    assert verdict("ls", bare, allow=("ls",)) == "allow"
    commands = ("ls", "grep -r KEY src", "grep -r KEY .", "pytest", "./build.sh")
    assert [verdict(each, bare, mode=Mode.AUTO) for each in commands] == "allow allow ask ask ask".split()
    assert verdict("pytest", bare, mode=Mode.AUTO, trusts=frozenset({Category.CHECKS})) == "allow"
    decision = judge("npm install", bare, mode=Mode.BYPASS)
    assert (decision.verdict, decision.sandboxed) == (Verdict.ALLOW, False)


def test_strict_refuses_what_would_ask_and_empties_the_allowlist(settings):
    for case in ("cat .env", "ls ..", "rm README.md", "git push", "git reset --hard", "Delete README.md"):
        assert verdict(case, settings, strict=True, mode=Mode.BYPASS) == "refuse", case
    assert [verdict(case, settings, strict=True) for case in ("ls", "npm install")] == ["ask", "ask"]


@pytest.mark.parametrize("category", Category)
def test_each_category_of_auto_stands_alone(settings, category):
    cases = {"edit": "ls > README.md", "create": "ls > new.md", "checks": "pytest", "commands": "./build.sh"}
    auto = replace(settings, mode=Mode.AUTO, distrusts=frozenset({category}))
    assert [name for name, case in cases.items() if verdict(case, auto) == "ask"] == [category]


def test_always_is_offered_only_for_reads_and_checks(settings):
    def prefixes(command):
        return judge(command, settings, strict=True).for_good.prefixes

    assert prefixes("git show HEAD | wc -l") == {"git show", "wc"}
    assert prefixes("uv run pytest -x") == {"uv run pytest"}
    assert prefixes("npm run build") == {"npm run build"}
    assert not any(map(prefixes, ["python a.py", "npm install", "pytest; ./build.sh", "X=1 pytest"]))


def test_a_grant_stays_with_its_prefix(settings):
    auto = replace(settings, mode=Mode.AUTO)
    first = judge("npm install", auto)
    assert first.grants == Grants(network=True)
    auto = replace(auto, approved=first.for_good)
    again = judge("cd src && npm install left-pad | tail", auto)
    assert (again.verdict, again.grants) == (Verdict.ALLOW, Grants(network=True))
    assert judge("npm test", auto).grants == Grants()
    for rider in ("npm install && ./build.sh", "npm install $(./build.sh)", "PATH=. npm install"):
        assert verdict(rider, auto) == "ask", rider
    auto = replace(auto, approved=judge("npm install && npm test", auto).for_good)
    assert verdict("npm install && npm test", auto) == "allow"
    assert judge("npm test", auto).grants == Grants()


def test_only_a_person_gives_what_the_model_asks_for(settings):
    bypass, port = replace(settings, mode=Mode.BYPASS), Grants(ports=frozenset({5432}))
    for wanted in (port, Grants(network=True), Grants(env_files=True), Grants(unsandboxed=True)):
        decision = judge("pytest", bypass, wanted)
        assert (decision.verdict, decision.grants) == (Verdict.ASK, wanted)
        assert decision.sandboxed != wanted.unsandboxed
    bypass = replace(bypass, approved=judge("pytest", bypass, port).for_good)
    assert judge("pytest -x", bypass).grants == port
    assert verdict("pytest", bypass, wanted=Grants(ports=frozenset({22}))) == "ask"


@pytest.mark.parametrize(
    "command",
    [
        "(" * 5000 + "ls" + ")" * 5000,
        "ls;" * 30000,
        "ls|" * 9000 + "ls",
        "cat " + "{a,b}" * 40,
        "env " * 9000,
        "cd a;" * 40 + "ls",
        "ls \0",
        "ls \udcff",
        "x" * 100_001,
        "for a in {1,2}{1,2}; do " * 20 + "ls" + ";done" * 20,
    ],
    ids=range(10),
)
def test_monstrous_lines_are_not_allowed(settings, command):
    assert verdict(command, settings, mode=Mode.BYPASS) != "allow"

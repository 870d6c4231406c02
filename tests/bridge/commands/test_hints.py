import pytest

from tollbridge.policy.terms import Decision, Verdict
from tollbridge.tools.command_report import GENERAL, sandbox_hint

BLOCKED = "error: Your local changes to the following files would be overwritten by merge:\n\t{}\nAborting"


@pytest.mark.parametrize(
    ("command", "output", "hint"),
    [
        ("npm ci", "getaddrinfo ENOTFOUND", '["network"]'),
        ("python a.py", "FileNotFoundError: a.txt", GENERAL),
        ("source .env.example", "", GENERAL),
        (
            "git config a.b c",
            "could not lock config file .git/config: Read-only file system",
            '["unsandboxed"]',
        ),
        ("git merge b", BLOCKED.format("web/.npmrc"), '["unsandboxed"]'),
        ("git merge b", BLOCKED.format("a.py"), GENERAL),
    ],
)
def test_a_hint_names_the_grant_that_would_help(command, output, hint):
    assert hint in sandbox_hint(command, output, Decision(Verdict.ALLOW, "", sandboxed=True), failed=True)

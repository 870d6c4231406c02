from importlib.metadata import requires, version

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.provider import Reply

SDKS = {"openai", "anthropic", "google.genai"}


def imported_by(bridge, *arguments):
    bridge.env["PYTHONPROFILEIMPORTTIME"] = "1"
    result = bridge.installed(*arguments)
    assert result.code == 0
    return {line.rpartition("|")[2].strip() for line in result.err.splitlines()}


def test_help_imports_no_model_library(bridge):
    modules = imported_by(bridge, "--help")
    assert "tollbridge.cli.main" in modules
    assert not modules & {*SDKS, "pydantic_ai"}


def test_a_run_imports_only_the_sdk_it_needs(bridge, provider):
    provider.script(Reply("Hi."))
    assert imported_by(bridge, "run", "Go.", "--model", "gemini/scripted") & SDKS == {"google.genai"}


def test_keyring_is_imported_only_for_what_is_in_the_keychain(bridge, stand_in):
    assert bridge("login", stand_in.url, "--api-key", stdin=b"key").code == 0
    assert "keyring" not in imported_by(bridge, "whoami")


def test_version(bridge):
    assert bridge.installed("--version").out == f"tollbridge {version('tollbridge')}\n"


def test_the_bridges_dependencies_bring_no_django():
    found, pending = set(), [("tollbridge", "")]
    while pending:
        name, extra = entry = pending.pop()
        if entry not in found:
            found.add(entry)
            for needed in map(Requirement, requires(name) or []):
                if not needed.marker or needed.marker.evaluate({"extra": extra}):
                    pending += [(canonicalize_name(needed.name), wanted) for wanted in ("", *needed.extras)]
    names = {name for name, _ in found}
    assert "anthropic" in names
    assert not [name for name in names if "django" in name or name == "tollbridge-gateway"]

"""A test that needs more than Python is skipped with the reason. In CI, which installs it all, it fails."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TOOLS = ROOT / ".tools"


def missing(reason):
    if os.environ.get("TOLLBRIDGE_TEST_NO_SKIPS"):
        pytest.fail(reason)
    pytest.skip(reason)


def program(name, *folders):
    """The path of a program that is on PATH or in one of the folders."""
    path = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
    return shutil.which(name, path=path) or missing(f"{name} is not installed; .ci/run installs it")

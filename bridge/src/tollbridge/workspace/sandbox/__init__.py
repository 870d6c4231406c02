"""Confining a command with what the operating system offers."""

import functools
from dataclasses import dataclass


@dataclass(frozen=True)
class Protection:
    works: bool
    name: str
    problem: str = ""
    advice: str = ""


@functools.cache
def probe() -> Protection:
    return Protection(False, "none", "commands are not confined")

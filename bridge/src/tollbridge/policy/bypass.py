"""Bypass mode is a lease on one chat, never a setting."""

from dataclasses import dataclass

from tollbridge.policy.terms import Mode

BYPASS_SECONDS = 30 * 60


@dataclass(frozen=True)
class Bypass:
    """A person's confirmation. It is never stored, so it also ends when its chat closes."""

    chat: str
    confirmed_at: float  # by the wall clock, which goes on while a laptop sleeps
    seconds: float = BYPASS_SECONDS


def mode_in_force(mode: Mode, bypass: Bypass | None, chat: str, now: float) -> Mode:
    confirmed = bypass is not None and bypass.chat == chat and 0 <= now - bypass.confirmed_at < bypass.seconds
    return Mode.MANUAL if mode is Mode.BYPASS and not confirmed else mode

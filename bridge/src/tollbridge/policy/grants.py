"""Which sandbox grants a command gets, and whether a person has given them before."""

import shlex
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import or_

from tollbridge.policy.matching import Kind
from tollbridge.policy.parts import Part
from tollbridge.policy.terms import Approvals, Decision, Grants, PrefixGrant, Settings, Verdict

# Steps of one job, which one answer covers.
TOGETHER = (
    {
        f"git {step}"
        for step in "add commit checkout switch branch merge stash rebase cherry-pick tag mv".split()
    },
)


def starts_with(part: Part, prefix: str) -> bool:
    try:
        words = tuple(shlex.split(prefix))
    except ValueError:
        return False
    return part.genuine and bool(words) and part.words[: len(words)] == words


def _active(parts: Sequence[Part]) -> list[Part]:
    """A grant reaches every part of the line. Only those that just read can make no use of it."""
    return [part for part in parts if part.kind is not Kind.READ_ONLY] or list(parts)


def remembered(line: str, parts: Sequence[Part], settings: Settings) -> Grants:
    given = settings.approved.grants
    each = [
        reduce(or_, (g.grants for g in given if not g.whole_line and starts_with(part, g.prefix)), Grants())
        for part in _active(parts)
    ]
    shared = reduce(lambda left, right: left - (left - right), each) if each else Grants()
    return reduce(or_, (g.grants for g in given if g.whole_line and g.prefix == line), shared)


def request(line: str, parts: Sequence[Part], wanted: Grants, missing: Grants) -> Decision:
    active = _active(parts)
    # A part that only rides along with another's need must not keep the grant for itself.
    if active and all(part.prefix and not missing - (part.needs | wanted) for part in active):
        grants = frozenset(PrefixGrant(prefix, missing) for prefix in _prefixes(active))
    else:
        grants = frozenset({PrefixGrant(line, missing, whole_line=True)})
    offer = Approvals(grants=grants)
    return Decision(Verdict.ASK, f"it needs {' and '.join(missing.names())}", for_chat=offer, for_good=offer)


def _prefixes(parts: Sequence[Part]) -> Iterator[str]:
    for part in parts:
        yield from next((group for group in TOGETHER if part.prefix in group), {part.prefix})

"""Working out how to take steps back from the tree as it is now, keeping all that others changed."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tollbridge.workspace.checkpoints.coverage import EXPLANATIONS
from tollbridge.workspace.checkpoints.database import Database
from tollbridge.workspace.checkpoints.entries import Change, Entry, join, kind_of, parents
from tollbridge.workspace.checkpoints.merge import merge


@dataclass
class Plan:
    changes: dict[str, Change] = field(default_factory=dict)  # from what is there to what will be
    merged: set[str] = field(default_factory=set)
    # Both are left as they are, and give the reason for each path.
    conflicts: dict[str, str] = field(default_factory=dict)
    uncovered: dict[str, str] = field(default_factory=dict)

    def give_up(self, path: str, reason: str) -> None:
        self.changes.pop(path, None)
        self.conflicts[path] = reason


class _ConflictError(Exception):
    pass


def plan_reversal(steps: list[list[Change]], database: Database, scratch: Path) -> Plan:
    """The steps come oldest first, and the database's snapshot is current."""
    plan = Plan()
    histories: defaultdict[str, list[Change]] = defaultdict(list)
    lost = _lost_for_good([change for step in steps for change in step])
    for step in steps:
        for change in _covered(step, lost, plan):
            history = histories[change.path]
            if history and history[-1].after == change.before:  # nobody came between the two
                change = Change(change.path, history.pop().before, change.after)
            history.append(change)
    for path, history in histories.items():
        target = current = database.entry(path)
        try:
            for change in reversed(history):
                target = _reverse(change, target, database, scratch)
        except _ConflictError as conflict:
            plan.give_up(path, str(conflict))
            continue
        if target != current:
            plan.changes[path] = Change(path, current, target)
            if kind_of(target) == "file" and target != history[0].before:
                plan.merged.add(path)
    _keep_full_folders(plan, database)
    _provide_parents(plan, database)
    return plan


def uncovered_in(step: list[Change]) -> dict[str, str]:
    return {
        change.path: EXPLANATIONS[entry.reason]
        for change in step
        for entry in (change.before, change.after)
        if entry and entry.reason and entry.reason != "cache"
    }


def _lost_for_good(changes: list[Change]) -> dict[int, str]:
    """By size, the files that were removed, are not in any snapshot, and were not merely renamed."""
    elsewhere = {change.after.digest for change in changes if change.after}
    return {
        before.size: change.path
        for change in changes
        if (before := change.before) and before.kind == "uncovered" and before.size and not change.after
        if before.digest not in elsewhere
    }


def _covered(step: list[Change], lost: dict[int, str], plan: Plan) -> Iterator[Change]:
    plan.uncovered |= uncovered_in(step)
    blind = {change.path for change in step if "uncovered" in (kind_of(change.before), kind_of(change.after))}
    for change in step:
        # What a folder holds only seems to come or go when the folder itself becomes covered or uncovered.
        if change.path in blind or not blind.isdisjoint(parents(change.path)):
            continue
        after = change.after
        # Any new file could be what is left of a lost one, such as its archive.
        if lost and after and after.kind == "file" and (after.size in lost or not change.before):
            original = lost.get(after.size) or next(iter(lost.values()))
            plan.uncovered[change.path] = f"it may be the only copy of {original}"
        else:
            yield change


def _reverse(change: Change, now: Entry | None, database: Database, scratch: Path) -> Entry | None:
    before, after = change.before, change.after
    if now == after:
        return before
    if before in (now, after):
        return now
    if now is None:
        if kind_of(before) != kind_of(after):  # one kind makes way for another in two moves
            return before
        raise _ConflictError("it was deleted since")
    if now.kind == kind_of(after) == "folder" and kind_of(before) != "folder":
        return before
    if now.kind == kind_of(before) == "folder":
        return now
    if after is None:
        raise _ConflictError("something else has taken its place")
    if before is None or not before.kind == after.kind == now.kind == "file":
        raise _ConflictError("it was changed since")
    content = merge(database.content(after), database.content(now), database.content(before), scratch)
    if content is None:
        raise _ConflictError("it was edited since, and the edits cannot be merged")
    mode = before.mode if now.mode == after.mode else now.mode
    return Entry("file", mode, database.keep(content), len(content))


def _keep_full_folders(plan: Plan, database: Database) -> None:
    for path in sorted(plan.changes, reverse=True):  # what is in a folder comes before it
        change = plan.changes[path]
        if kind_of(change.before) == "folder" and kind_of(change.after) != "folder":
            inside = (plan.changes.get(join(path, name)) for name in database.listing(path))
            if all(inner and inner.after is None for inner in inside):
                continue
            if change.after:
                plan.give_up(path, "the folder in its place holds other files")
            else:
                del plan.changes[path]


def _provide_parents(plan: Plan, database: Database) -> None:
    for path in sorted(plan.changes):
        if plan.changes[path].after is None:
            continue
        above = {
            parent: plan.changes[parent].after if parent in plan.changes else database.entry(parent)
            for parent in parents(path)
        }
        if any(kind_of(entry) not in ("folder", None) for entry in above.values()):
            plan.give_up(path, "its folder was replaced since")
            continue
        for parent in (parent for parent, entry in above.items() if entry is None):
            current = database.entry(parent)
            if kind_of(current) == "folder":
                del plan.changes[parent]
            else:
                plan.changes[parent] = Change(parent, current, Entry("folder", 0o755))

"""Which open changes will conflict with each other. git is asked only about two that share a path."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations
from typing import ClassVar

import msgspec
from msgspec.structs import replace

from office.base.errors import OfficeError
from office.base.locks import locked
from office.base.paths import folder_key
from office.base.text import storable
from office.context import Office
from office.git import changes
from office.records.gate import Inspection
from office.records.store import Record
from office.tasks.lookup import get_task
from office.tasks.model import Task
from office.tasks.state import Group

# A reading must stay quick. What is stored wakes the next one, which goes on from there.
_MOST_AT_ONCE = 40

Side = tuple[str, str]  # A task's id and its tip.
Sides = tuple[Side, Side]


class Pair(msgspec.Struct, frozen=True):
    sides: Sides
    conflicts: list[str]


class Overlaps(Record, kw_only=True):
    """Key: the folder's. Any process may write it, so that the next need not ask git again."""

    KIND: ClassVar[str] = "overlaps"

    pairs: list[Pair]


def with_overlaps(office: Office, tasks: Sequence[Task], seen: Mapping[str, Inspection]) -> list[Task]:
    """`tasks` are all of the project's, and `seen` is by task id."""
    open_changes = {task.id: task for task in tasks if task.id in seen and _is_open(task)}
    near = {
        sides: paths
        for sides, paths in _sharing_paths({task_id: seen[task_id] for task_id in open_changes})
        if not _are_rivals(*(open_changes[task_id] for task_id, _ in sides))
    }
    found: dict[str, list[Task]] = {}
    for ((one, _), (other, _)), conflicts in (_conflicts(office, near) if near else {}).items():
        if conflicts:
            found.setdefault(one, []).append(open_changes[other])
            found.setdefault(other, []).append(open_changes[one])
    return [replace(task, overlaps=_keys(found[task.id])) if task.id in found else task for task in tasks]


def known_overlaps(office: Office, task: Task) -> tuple[str, ...]:
    """For one task alone: what the last look at all of them found, where that still holds."""
    own, others = (task.id, task.tip), []
    for sides, conflicts in (_stored(office) if _is_open(task) else {}).items():
        if conflicts and own in sides:
            other_id, tip = sides[sides[0] == own]
            with suppress(OfficeError):  # It may have been deleted.
                if (other := get_task(office, other_id)).tip == tip and _is_open(other):
                    others.append(other)
    return _keys(others)


def _is_open(task: Task) -> bool:
    return task.has_commits and task.group is not Group.DONE


def _are_rivals(one: Task, other: Task) -> bool:
    """Only one of them will land."""
    return one.racing and one.race_id == other.race_id


def _keys(tasks: list[Task]) -> tuple[str, ...]:
    return tuple(task.key for task in sorted(tasks, key=lambda task: task.number))


def _sharing_paths(seen: Mapping[str, Inspection]) -> Iterator[tuple[Sides, set[str] | None]]:
    """Each pair with the paths that both change. None: one changes too many to say."""
    paths = {name: None if each.paths is None else set(each.paths) for name, each in seen.items()}
    for one, other in combinations(sorted(seen), 2):
        ours, theirs = paths[one], paths[other]
        shared = None if ours is None or theirs is None else ours & theirs
        if shared is None or shared:
            yield ((one, seen[one].tip), (other, seen[other].tip)), shared


def _stored(office: Office) -> dict[Sides, list[str]]:
    record = office.store.get(Overlaps, folder_key(office.folder))
    return {pair.sides: pair.conflicts for pair in record.pairs} if record else {}


def _conflicts(office: Office, near: Mapping[Sides, set[str] | None]) -> dict[Sides, list[str]]:
    known = _stored(office)
    if near.keys() - known.keys():
        # It is only a cache, and reading must work on a full disk.
        with suppress(OSError), locked(office.store.lock_path("overlaps"), "comparing the changes"):
            known = {sides: paths for sides, paths in _stored(office).items() if sides in near}
            if missing := [sides for sides in near if sides not in known][:_MOST_AT_ONCE]:
                known |= {sides: _ask_git(office, sides, near[sides]) for sides in missing}
                pairs = [Pair(*each) for each in known.items()]
                office.store.put(folder_key(office.folder), Overlaps(pairs=pairs))
    return {sides: paths for sides, paths in known.items() if sides in near}


def _ask_git(office: Office, sides: Sides, shared: set[str] | None) -> list[str]:
    try:
        paths = map(storable, changes.conflicts(office.repo, sides[0][1], sides[1][1]))
    except OfficeError:  # The task's own state says what git cannot read.
        return []
    # Elsewhere, one of them conflicts with commits of the base that the other happens to hold.
    return [path for path in paths if shared is None or path in shared]

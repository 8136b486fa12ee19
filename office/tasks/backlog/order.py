"""The blockers of a list: each is known, none goes round in a circle, and they come first."""

import heapq
from collections.abc import Callable, Sequence
from functools import cache
from graphlib import CycleError, TopologicalSorter

from msgspec.structs import replace

from office.base.text import start_of
from office.tasks.backlog.entries import Entry, Problem, quoted, refusal


def in_order(
    entries: Sequence[Entry], name: str, is_task: Callable[[str], bool] = lambda _key: False
) -> list[Entry]:
    """The entries with each after its blockers, and otherwise as they stand.

    There, a blocker is spelled exactly as an entry's id, or else is a key for which `is_task` holds.
    """
    places, problems = _places(entries)
    is_known = cache(is_task)
    spelled = []
    for entry in entries:
        blockers = []
        for blocker in entry.blockers:
            if (at := places.get(blocker.casefold())) is not None:
                blockers.append(entries[at].id)
            elif is_known(blocker.upper()):
                blockers.append(blocker.upper())
            else:
                message = f"The blocker {quoted(blocker)} is no id in the list, and no task."
                problems.append(Problem(entry.line, message, "Name a blocker by its id, or by a task's key."))
        spelled.append(replace(entry, blockers=tuple(dict.fromkeys(blockers))))
    sorter = TopologicalSorter[int]()
    for at, entry in enumerate(spelled):
        sorter.add(at, *(places[it.casefold()] for it in entry.blockers if it.casefold() in places))
    try:
        sorter.prepare()
    except CycleError as error:
        problems.append(_cycle(entries, error.args[1]))
    if problems:
        raise refusal(name, problems)
    return [spelled[at] for at in _earliest_first(sorter)]


def _places(entries: Sequence[Entry]) -> tuple[dict[str, int], list[Problem]]:
    places: dict[str, int] = {}
    problems = []
    for at, entry in enumerate(entries):
        if entry.id and (first := places.setdefault(entry.id.casefold(), at)) != at:
            message = f"The id {quoted(entry.id)} is already that of {quoted(entries[first].title)}."
            problems.append(Problem(entry.line, message, "Give each task an id of its own."))
    return places, problems


def _cycle(entries: Sequence[Entry], found: list[int]) -> Problem:
    """`found` has each blocker before what it blocks, and ends as it starts."""
    ring = found[:0:-1]
    start = ring.index(min(ring))
    members = [entries[at] for at in ring[start:] + ring[:start]]
    names = [members[0].id, *(f"{it.id} (line {it.line})" if it.line else it.id for it in members[1:])]
    path = start_of(" waits for ".join([*names, members[0].id]), 400)
    return Problem(members[0].line, f"The blockers form a cycle: {path}.", "Remove one of those blockers.")


def _earliest_first(sorter: TopologicalSorter[int]) -> list[int]:
    ready: list[int] = []
    order = []
    while sorter.is_active():
        for at in sorter.get_ready():
            heapq.heappush(ready, at)
        order.append(heapq.heappop(ready))
        sorter.done(order[-1])
    return order

"""A list of tasks as it was read, and what can be wrong with one."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import msgspec

from office.base.errors import OfficeError
from office.base.text import one_line, start_of

_MOST_PROBLEMS_SHOWN = 10


class Entry(msgspec.Struct, frozen=True, kw_only=True):
    """One task of a list."""

    title: str
    line: int = 0  # Where it starts, from 1. 0: it is not from a file.
    id: str = ""  # What the list's other entries call it. It may have none.
    description: str = ""
    blockers: tuple[str, ...] = ()  # Ids of the list's entries, or keys of tasks.
    verify: str = ""
    priority: str = "medium"


class TaskList(NamedTuple):
    name: str  # For messages: the file, or where else it came from.
    entries: list[Entry]  # As they stand in it.
    ticked: int = 0  # Items that were skipped as done.
    unread: tuple[str, ...] = ()  # Columns that mean nothing to office.


class Problem(NamedTuple):
    line: int
    message: str
    fix: str


class Row(NamedTuple):
    """What a format's reader finds for one task: unchecked values, by the names of `Entry`."""

    line: int
    values: Mapping[str, object]


class Rows(NamedTuple):
    rows: list[Row]
    problems: list[Problem]
    ticked: int = 0
    unread: tuple[str, ...] = ()


def refusal(name: str, problems: Iterable[Problem]) -> OfficeError:
    """One error for all that is wrong, so that the list is mended in one go."""
    found = sorted(problems, key=lambda problem: problem.line)
    shown = found[:_MOST_PROBLEMS_SHOWN]
    lines = [f"{name}, line {it.line}: {it.message}" if it.line else f"{name}: {it.message}" for it in shown]
    if len(found) > len(shown):
        lines.append(f"And {len(found) - len(shown):,} more.")
    fix = " ".join(dict.fromkeys(problem.fix for problem in shown))
    listed = [{"line": problem.line, "message": problem.message} for problem in found]
    return OfficeError("bad-input", "\n".join(lines), fix, problems=listed)


def quoted(value: object) -> str:
    return f"'{start_of(one_line(str(value)), 60)}'"

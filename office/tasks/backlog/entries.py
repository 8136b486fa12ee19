"""A list of tasks as it was read, and what can be wrong with one."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import msgspec

from office.base.errors import OfficeError
from office.base.text import one_line, plain_text, start_of
from office.tasks import texts

MOST_TASKS = 2000
NOTHING = ("-", "–", "—", "none", "n/a", "null", "nan")  # What stands in a cell that is meant as empty.
_TRACKERS_PRIORITIES = {"highest": "critical", "urgent": "critical", "normal": "medium", "lowest": "low"}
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
    github_issue: str = ""  # The address of the issue that it stands for.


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


def checked_entry(row: Row) -> Entry:
    def text(field: str) -> str:
        return _text(row.values.get(field), field)

    def optional(field: str) -> str:
        return "" if text(field).strip().casefold() in NOTHING else text(field).strip()

    priority = optional("priority") or "medium"
    return Entry(
        line=row.line,
        id=_plain_id(text("id")),
        title=texts.checked_title(" ".join(plain_text(text("title")).split())),
        description=texts.checked_text(text("description").strip("\n").rstrip(), "description"),
        blockers=_blockers(row.values.get("blockers")),
        verify=texts.checked_command(optional("verify")),
        priority=texts.checked_priority(_TRACKERS_PRIORITIES.get(priority.casefold(), priority)),
    )


def _plain_id(typed: str) -> str:
    """A spreadsheet may write 3 as 3.0."""
    return re.sub(r"^(\d+)\.0+$", r"\1", " ".join(typed.split()))


def _text(value: object, field: str) -> str:
    if value is None:
        return ""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise OfficeError("bad-input", f"The {field}, {quoted(value)}, is not text.", "Put it in quotes.")
    return texts.checked_text(str(value).replace("\r\n", "\n"), field)


def _blockers(value: object) -> tuple[str, ...]:
    cells = [_text(each, "blocker") for each in (value if isinstance(value, list) else [value])]
    names = (name for cell in cells for name in re.split(r"[,;|\n]", cell))
    return tuple(_plain_id(name) for name in names if name.strip())

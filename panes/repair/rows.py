"""How a check's row and its detail look."""

from typing import TYPE_CHECKING

from textual.content import Content

from panes.shared.table import Column, Heading
from panes.shared.theme import BAD, GOOD, INFO, MUTED, STRONG, WARN, Cell, heading, line, lines, text

if TYPE_CHECKING:
    from office.repair.rows import Row

COLUMNS = (Column(width=7), Column(width=22), Column(), Column(width=1))
_SIGNS = {"fail": ("✗ fail", BAD), "warn": ("! warn", WARN), "ok": ("✓ ok", GOOD)}
_GROUPS = {"fail": "Failing", "warn": "Warnings", "": "Not checked", "ok": "Fine"}


def grouped(rows: "list[Row]") -> "list[Row | Heading]":
    """What needs a person comes first."""
    shown: list[Row | Heading] = []
    for state, title in _GROUPS.items():
        if members := [row for row in rows if ("" if row.waits_for else row.state) == state]:
            shown += [Heading(heading(title), counts=True), *members]
    return shown


def cells(row: "Row") -> tuple[Cell, ...]:
    detail = line((row.detail, MUTED if row.state == "ok" or row.waits_for else ""))
    return _sign(row), row.check, detail, line(("f" if row.fixable or row.offer else "", f"bold {INFO}"))


def detail(row: "Row") -> Content:
    parts = [line(_sign(row), "  ", (row.check, STRONG)), text(row.detail)]
    if row.fix:
        offered = "f allows it. Or: " if row.offer_verb == "allow" else "f turns it on. Or: "
        if row.fixable:
            label = "f fixes it: "
        elif row.offer:
            label = offered
        else:
            label = "Next: "
        label = "f puts it back or keeps it. Or: " if row.keep else label
        parts.append(line((label, f"bold {INFO}"), row.fix))
    return lines(parts)


def _sign(row: "Row") -> Content:
    if row.waits_for:
        return line(("–", MUTED))
    return line(("✓ fixed", GOOD) if row.fixed else _SIGNS[row.state])

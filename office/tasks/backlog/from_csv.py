"""A table as a spreadsheet saves it: a header that names a title, then a task a row."""

import csv
import io
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from office.tasks.backlog import columns
from office.tasks.backlog.entries import Problem, Row, Rows, quoted

_SEPARATORS = ",;\t|"
_MOST_LINES_ABOVE = 30
_LONGEST_CELL = 2**24  # The module's own limit is below that of a description.


class Header(NamedTuple):
    line: int
    separator: str
    names: list[str]


def find_header(text: str) -> Header | None:
    """Among the first lines, and with any separator: the one that names the most fields."""
    csv.field_size_limit(_LONGEST_CELL)
    candidates = [
        Header(number, separator, next(csv.reader([line], delimiter=separator, skipinitialspace=True), []))
        for number, line in enumerate(islice(io.StringIO(text), _MOST_LINES_ABOVE), 1)
        for separator in _SEPARATORS
    ]
    titled = [header for header in candidates if "title" in columns.positions(header.names)]
    return max(titled, key=lambda header: len(columns.positions(header.names)), default=None)


def read_csv(text: str) -> Rows:
    header = find_header(text)
    if header is None:
        fix = "Start it with a header such as: title,description,blockers"
        return Rows([], [Problem(1, "No header names a `title` column.", fix)])
    if twice := columns.repeated(header.names):
        return Rows([], [Problem(header.line, f"Two columns are named {quoted(twice)}.", "Rename one.")])
    places, names = columns.positions(header.names), [name.strip() for name in header.names]
    rows, problems = [], []
    for line, cells in _records(text, header):
        if cells is None:
            fix = 'Put a cell in quotes as a whole, and double the quotes within it: "say ""hi""".'
            problems.append(Problem(line, "A quote does not close at the end of its cell.", fix))
        elif any(cell.strip() for cell in cells[len(names) :]):
            fix = f"Put a cell that holds {header.separator!r} in quotes."
            problems.append(Problem(line, f"It has {len(cells)} cells, and the header {len(names)}.", fix))
        elif any(cell.strip() for cell in cells) and [cell.strip() for cell in cells] != names:
            rows.append(Row(line, {field: cells[at] for field, at in places.items() if at < len(cells)}))
    unread = (name or f"column {at + 1}" for at, name in enumerate(names) if at not in places.values())
    return Rows(rows, problems, unread=tuple(unread))


def _records(text: str, header: Header) -> Iterator[tuple[int, list[str] | None]]:
    """Each record below the header with its first line. None for one that cannot be read."""
    below = islice(io.StringIO(text), header.line, None)
    reader = csv.reader(below, delimiter=header.separator, skipinitialspace=True, strict=True)
    while True:
        line = header.line + reader.line_num + 1
        try:
            yield line, next(reader)
        except StopIteration:
            return
        except csv.Error:
            yield line, None
            return  # Nobody knows where the next record starts.

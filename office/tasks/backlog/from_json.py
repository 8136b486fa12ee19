"""A JSON array of objects, a task each."""

import json
import re
from collections.abc import Iterator

from office.tasks.backlog import columns
from office.tasks.backlog.entries import Problem, Row, Rows, quoted

_SHAPE = 'Write it as: [{"title": "…"}, {"title": "…"}]'
_BETWEEN = re.compile(r"[\s,]*")


def read_json(text: str) -> Rows:
    try:
        items = json.loads(text)
    except json.JSONDecodeError as error:
        return Rows([], [Problem(error.lineno, f"This is not JSON: {error.msg}.", _SHAPE)])
    except (ValueError, RecursionError):
        return Rows([], [Problem(1, "It has a number too long, or is nested too deeply.", _SHAPE)])
    if not isinstance(items, list):
        return Rows([], [Problem(1, "It is not an array.", _SHAPE)])
    rows, problems = [], []
    unread: dict[str, None] = {}
    for line, item in zip(_first_lines(text, len(items)), items, strict=True):
        if item is None or item == {}:
            continue
        if not isinstance(item, dict):
            problems.append(Problem(line, f"{quoted(item)} is not an object.", _SHAPE))
        elif twice := columns.repeated(names := list(item)):
            problems.append(Problem(line, f"Two fields are named {quoted(twice)}.", "Remove one."))
        else:
            places = columns.positions(names)
            rows.append(Row(line, {field: item[names[at]] for field, at in places.items()}))
            unread |= dict.fromkeys(name for at, name in enumerate(names) if at not in places.values())
    return Rows(rows, problems, unread=tuple(unread))


def _first_lines(text: str, count: int) -> Iterator[int]:
    """Of the items of a valid array."""
    decoder = json.JSONDecoder()
    line, counted_to, end = 1, 0, text.index("[") + 1
    for _ in range(count):
        gap = _BETWEEN.match(text, end)
        start = gap.end() if gap else end
        line += text.count("\n", counted_to, start)
        yield line
        counted_to, end = start, decoder.raw_decode(text, start)[1]

"""Which removed line became which added one."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from office.git.changes import Line

_WORD = re.compile(r"\w+")
_ALIKE_ENOUGH = 0.5
_LOOK_AHEAD = 12  # Lines. It keeps a rewritten file linear.


class Pair(NamedTuple):
    """A line of the old file, and the one that stands beside it. An unchanged line is both."""

    old: "Line | None"
    new: "Line | None"
    alike: bool = False  # One is an edit of the other.


def runs(lines: Sequence["Line"]) -> Iterator[list[Pair]]:
    """Each unchanged line alone, and each stretch of changed ones together."""
    removed: list[Line] = []
    added: list[Line] = []
    notes: list[Line] = []
    for line in (*lines, None):
        if line and line.kind != "context":
            {"removed": removed, "added": added, "note": notes}[line.kind].append(line)
            continue
        if removed or added:
            yield list(_aligned(removed, added))
        yield from ([Pair(each, each)] for each in (*notes, line) if each)
        removed, added, notes = [], [], []


def _aligned(removed: list["Line"], added: list["Line"]) -> Iterator[Pair]:
    old = new = 0
    for at, partner in _matches(removed, added) if removed and added else ():
        yield from (Pair(*pair) for pair in zip_longest(removed[old:at], added[new:partner]))
        yield Pair(removed[at], added[partner], alike=True)
        old, new = at + 1, partner + 1
    yield from (Pair(*pair) for pair in zip_longest(removed[old:], added[new:]))


def _matches(removed: list["Line"], added: list["Line"]) -> Iterator[tuple[int, int]]:
    olds, news = ([frozenset(_WORD.findall(line.text[:500])) for line in side] for side in (removed, added))
    start = 0
    for at, words in enumerate(olds):
        scores = [_likeness(words, other) for other in news[start : start + _LOOK_AHEAD]]
        if (best := max(scores, default=0)) < _ALIKE_ENOUGH:
            continue
        partner = start + scores.index(best)
        if all(_likeness(later, news[partner]) <= best for later in olds[at + 1 : at + _LOOK_AHEAD]):
            yield at, partner
            start = partner + 1


def _likeness(one: frozenset[str], other: frozenset[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other)) if one and other else 0.0

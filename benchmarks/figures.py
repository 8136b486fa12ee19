"""From samples to the lines of the table."""

import math
import statistics
from typing import NamedTuple

HEADER = "| Row | Work | office | Beside | Peer | Ratio | Goal | Met |\n|---|---|--:|---|--:|--:|---|---|"


class Goal(NamedTuple):
    """office's figure may be at most `times` the peer's, plus `more`."""

    words: str
    times: float
    more: float = 0


FASTER = Goal("faster", 1)


def at_most(times):
    return Goal(f"at most {times:g} times", times)


class Line(NamedTuple):
    work: str
    ours: float
    unit: str
    beside: str = ""
    theirs: float | None = None
    goal: Goal | None = None

    def markdown(self, row):
        goal, theirs = self.goal, self.theirs
        met = goal and ("yes" if self.ours <= goal.times * (theirs or 0) + goal.more else "**no**")
        cells = (
            f"`{row}`",
            self.work,
            self._shown(self.ours),
            self.beside,
            theirs and self._shown(theirs),
            theirs and f"{self.ours / theirs:.2f}",
            goal and goal.words,
            met,
        )
        return f"| {' | '.join(cell or '' for cell in cells)} |"

    def _shown(self, value):
        decimals = 0 if value >= 100 else 1 if value >= 2 else 2
        return f"{value:,.{decimals}f} {self.unit}"


def interleaved(repeats, *sides):
    """Each side's median, with the sides taking turns. A side that returns a tuple gets a median a field."""
    rounds = [[side() for side in sides] for _ in range(repeats + 1)][1:]  # The first warms the caches.
    return [_median(samples) for samples in zip(*rounds, strict=True)]


def p95(samples):
    return sorted(samples)[math.ceil(0.95 * len(samples)) - 1]


def _median(samples):
    if isinstance(samples[0], tuple):
        return tuple(map(statistics.median, zip(*samples, strict=True)))
    return statistics.median(samples)

"""Comparing two arms scenario by scenario, since the epochs of one scenario are alike.

A difference is one scenario's pass rate for an arm, less that for the other arm.
"""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from math import ceil, erfc, exp, lcm, lgamma, log, log2, sqrt
from typing import Literal

from office.campaigns.stats import ALPHA, Z_95

POWER = 0.8
_MOST_STEPS = 2_000_000  # Of the exact test, which a pane may be waiting for.

TestName = Literal["exact sign-flip test, paired by scenario", "z-test, paired by scenario"]


def z_value(differences: Sequence[Fraction]) -> float:
    """With one epoch, this is McNemar's."""
    squares = sum(each * each for each in differences)
    return float(sum(differences)) / sqrt(squares) if squares else 0.0


def compare(differences: Sequence[Fraction]) -> tuple[float, TestName]:
    """How often so large a sum would come about if each scenario could as well have gone the other way."""
    scale = lcm(*(each.denominator for each in differences))
    steps = [int(each * scale) for each in differences if each]
    if len(steps) * min(sum(map(abs, steps)), 2 ** min(len(steps), 64)) > _MOST_STEPS:
        return erfc(abs(z_value(differences)) / sqrt(2)), "z-test, paired by scenario"
    ways = Counter({0: 1})
    for step in steps:
        earlier, ways = ways, Counter()
        for total, count in earlier.items():
            ways[total + step] += count
            ways[total - step] += count
    seen = abs(sum(steps))
    as_far = sum(count for total, count in ways.items() if abs(total) >= seen)
    return as_far / (1 << len(steps)), "exact sign-flip test, paired by scenario"


def interval(differences: Sequence[Fraction]) -> tuple[float, float]:
    """For their mean, as Bonett and Price do: with one more scenario won, and one more lost."""
    count = len(differences) + 2
    mean = float(sum(differences)) / count
    half = Z_95 * sqrt(((float(sum(each * each for each in differences)) + 2) / count - mean**2) / count)
    return max(-1.0, mean - half), min(1.0, mean + half)


def fewest_wins(comparisons: int) -> int:
    """The scenarios in which an arm must do better, with none lost, before a difference can be shown."""
    return ceil(log2(2 * comparisons / ALPHA) + 1e-9)


def likely_shown(scenarios: int, comparisons: int) -> float | None:
    """The gap that shows four times in five, if an arm passes that share of scenarios more and no fewer."""
    wins = fewest_wins(comparisons)

    def missed(gap: float) -> float:
        ways = (lgamma(scenarios + 1) - lgamma(won + 1) - lgamma(scenarios - won + 1) for won in range(wins))
        return sum(
            exp(way + won * log(gap) + (scenarios - won) * log(1 - gap)) for won, way in enumerate(ways)
        )

    gaps = (points / 100 for points in range(1, 100) if scenarios >= wins)
    return next((gap for gap in gaps if missed(gap) <= 1 - POWER), None)

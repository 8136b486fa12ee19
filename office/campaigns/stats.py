"""Comparing two success rates. Every test is two-sided, and every interval is for 95%."""

from collections.abc import Sequence
from math import comb, erfc, hypot, sqrt
from statistics import NormalDist
from typing import Literal, NamedTuple

ALPHA = 0.05
Z_95 = NormalDist().inv_cdf(1 - ALPHA / 2)
_SMALLEST_EXPECTED_COUNT = 5

TestName = Literal["two-proportion z-test", "Fisher's exact test"]


class Rate(NamedTuple):
    passed: int
    runs: int

    @property
    def value(self) -> float:
        return self.passed / self.runs


def wilson(rate: Rate, trials: int | None = None) -> tuple[float, float]:
    """With `trials`, the rate is taken to rest on only so many independent ones."""
    passed, runs = (rate.value * trials, trials) if trials else rate
    middle = (passed + Z_95**2 / 2) / (runs + Z_95**2)
    half = Z_95 * sqrt(passed * (runs - passed) / runs + Z_95**2 / 4) / (runs + Z_95**2)
    return (0.0 if passed == 0 else middle - half), (1.0 if passed == runs else middle + half)


def difference_interval(one: Rate, other: Rate) -> tuple[float, float]:
    """For `one` minus `other`, by Newcombe's method."""
    (low, high), (other_low, other_high) = wilson(one), wilson(other)
    difference = one.value - other.value
    return (
        difference - hypot(one.value - low, other_high - other.value),
        difference + hypot(high - one.value, other.value - other_low),
    )


def z_value(one: Rate, other: Rate) -> float:
    pooled = (one.passed + other.passed) / (one.runs + other.runs)
    spread = sqrt(pooled * (1 - pooled) * (1 / one.runs + 1 / other.runs))
    return (one.value - other.value) / spread if spread else 0.0


def z_test(one: Rate, other: Rate) -> float:
    return erfc(abs(z_value(one, other)) / sqrt(2))


def fisher(one: Rate, other: Rate) -> float:
    """In whole numbers, so that equally likely tables tie exactly."""
    passes = one.passed + other.passed
    possible = range(max(0, passes - other.runs), min(passes, one.runs) + 1)
    ways = {count: comb(one.runs, count) * comb(other.runs, passes - count) for count in possible}
    return sum(each for each in ways.values() if each <= ways[one.passed]) / sum(ways.values())


def compare(one: Rate, other: Rate) -> tuple[float, TestName]:
    """The exact test wherever a cell of the table expects fewer than five runs."""
    runs, passes = one.runs + other.runs, one.passed + other.passed
    if min(one.runs, other.runs) * min(passes, runs - passes) < _SMALLEST_EXPECTED_COUNT * runs:
        return fisher(one, other), "Fisher's exact test"
    return z_test(one, other), "two-proportion z-test"


def holm(values: Sequence[float]) -> list[float]:
    """p-values corrected for there being several, in the order given."""
    corrected, highest = [0.0] * len(values), 0.0
    for rank, at in enumerate(sorted(range(len(values)), key=values.__getitem__)):
        corrected[at] = highest = max(highest, min(1.0, values[at] * (len(values) - rank)))
    return corrected

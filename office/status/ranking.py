"""Which attempt of a race is the best, and why. Pure."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from office.base.text import counted
from office.costs.total import Total
from office.records.landing import CheckResult, Review
from office.tasks.model import Task


@dataclass(frozen=True, kw_only=True)
class Cross:
    """How an attempt did with the tests of `author`, which is a key."""

    author: str
    result: Literal["passed", "failed", "not run", "due"]
    reason: str = ""
    check: CheckResult | None = None
    counts: bool = True  # False: no attempt passes these tests, not even their author.


@dataclass(frozen=True, kw_only=True)
class Attempt:
    task: Task
    agent: str
    check: Literal["passed", "failed", "none", "running"] | None
    finished: bool
    unfit: str | None  # Why it cannot be recommended.
    crosses: tuple[Cross, ...] = ()
    wrote_tests: bool = False
    review: Review | None = None  # Of the change as it is.
    size: tuple[int, int] | None = None  # Lines added and removed.
    cost: Total
    seconds: float | None = None  # That its runs took.

    @property
    def key(self) -> str:
        return self.task.key

    @property
    def failed_tests_of(self) -> list[str]:
        return [each.author for each in self.crosses if each.result == "failed" and each.counts]

    @property
    def findings(self) -> int | None:
        return len(self.review.findings) if self.review and self.review.verdict != "unavailable" else None

    @property
    def lines(self) -> int | None:
        return sum(self.size) if self.size else None


class _Measure(NamedTuple):
    of: Callable[[Attempt], float | None]  # Less is better. None: not known.
    words: Callable[[Attempt, Attempt], str]  # Why the first is ahead of the second.


def _of_tests(best: Attempt, other: Attempt) -> str:
    behind = f"{other.key} fails the tests of {', '.join(other.failed_tests_of)}"
    return (
        f"{behind}, and it only those of {', '.join(best.failed_tests_of)}"
        if best.failed_tests_of
        else behind
    )


# The first on which two attempts differ decides between them.
_MEASURES = (
    _Measure(lambda it: len(it.failed_tests_of), _of_tests),
    _Measure(
        lambda it: bool(it.task.sensitive), lambda _, other: f"{other.key} {other.task.sensitive[0].why}"
    ),
    _Measure(lambda it: not it.wrote_tests, lambda _, other: f"it wrote tests, and {other.key} none"),
    _Measure(
        lambda it: it.findings,
        lambda best, other: (
            f"it has {counted(best.findings or 0, 'finding')}, and {other.key} has {other.findings}"
        ),
    ),
    _Measure(
        lambda it: it.lines,
        lambda best, other: f"it changes {counted(best.lines or 0, 'line')}, and {other.key} {other.lines:,}",
    ),
    _Measure(
        lambda it: it.cost.usd if it.cost.runs and not it.cost.unpriced else None,
        lambda best, other: f"it cost {best.cost.amount}, and {other.key} {other.cost.amount}",
    ),
    _Measure(lambda it: it.seconds, lambda _, other: f"it was quicker than {other.key}"),
)


def ranked(attempts: Sequence[Attempt]) -> list[Attempt]:
    """Best first: one that has landed, those that could, and then the rest as far as each has got."""
    fit = [each for each in attempts if not each.unfit]
    measures = _known_for(fit)
    fit.sort(key=lambda each: ([measure.of(each) for measure in measures], each.task.number))
    rest = sorted(
        (each for each in attempts if each.unfit),
        key=lambda each: (each.check == "failed", each.check != "passed", len(each.failed_tests_of)),
    )
    return sorted([*fit, *rest], key=lambda each: not each.task.merged)


def why_first(attempts: Sequence[Attempt]) -> str:
    """What sets the first of these ranked attempts ahead of the next. It must be fit."""
    best, *others = (each for each in attempts if not each.unfit)
    passed = "it passed its check" if best.check == "passed" else "nothing checks it"
    if not others:
        return f"{passed}, and no other attempt can land"
    for measure in _known_for([best, *others]):
        if measure.of(best) != measure.of(others[0]):
            return f"{passed}; {measure.words(best, others[0])}"
    return f"{passed}; nothing sets it apart from {others[0].key}"


def _known_for(attempts: Sequence[Attempt]) -> list[_Measure]:
    """What is not known of one attempt, such as findings without a review, counts for none."""
    return [measure for measure in _MEASURES if all(measure.of(each) is not None for each in attempts)]

"""Each arm against the baseline, and the arm that did best."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction

import msgspec

from office.campaigns import paired, stats
from office.campaigns.results import RunResult
from office.campaigns.stats import Rate
from office.costs.total import Total

NO_DIFFERENCE = "no difference shown"
ByArm = Mapping[str, Sequence[RunResult]]  # The runs that count.


class ByteRatio(msgspec.Struct, frozen=True, kw_only=True):
    """An arm's figure over the baseline's, for the scenarios and epochs that both passed."""

    pairs: int
    wire: float | None
    received: float | None
    received_from_paperclip: float | None
    tokens: float | None


class Paired(msgspec.Struct, frozen=True, kw_only=True):
    """Of the scenarios that both arms have run, each counted once."""

    scenarios: int
    better: int
    worse: int
    difference: float
    interval: tuple[float, float]


class Unpaired(msgspec.Struct, frozen=True, kw_only=True):
    """As if every run were independent. No verdict rests on it."""

    z: float
    p: float
    test: str


class Comparison(msgspec.Struct, frozen=True, kw_only=True):
    arm: str
    baseline: str
    difference: float  # This and the next are over all runs.
    interval: tuple[float, float]
    z: float
    p: float  # Corrected by Holm's method when there are several comparisons.
    test: str
    verdict: str
    paired: Paired
    unpaired: Unpaired
    ratio: ByteRatio | None


class Winner(msgspec.Struct, frozen=True, kw_only=True):
    arm: str
    shown: bool  # Whether the test sets it apart from every other arm.
    why: str


def rate_of(runs: Sequence[RunResult]) -> Rate:
    return Rate(sum(run.outcome == "passed" for run in runs), len(runs))


def usd_per_pass(runs: Sequence[RunResult]) -> float | None:
    """What the failed runs cost is part of it. None when nothing passed, or a price is missing."""
    cost, passed = Total.of(run.cost for run in runs), rate_of(runs).passed
    return cost.usd / passed if passed and cost.usd is not None and not cost.unpriced else None


def compare_arms(by_arm: ByArm, baseline: str) -> list[Comparison]:
    base_runs, found = by_arm[baseline], []
    gaps = {name: _differences(runs, base_runs) for name, runs in by_arm.items() if name != baseline}
    tests = {name: paired.compare(each) for name, each in gaps.items() if each}
    for (name, (_, test)), p in zip(tests.items(), stats.holm([p for p, _ in tests.values()]), strict=True):
        rate, base, each = rate_of(by_arm[name]), rate_of(base_runs), gaps[name]
        better, worse = (name, baseline) if sum(each) > 0 else (baseline, name)
        unpaired_p, unpaired_test = stats.compare(rate, base)
        found.append(
            Comparison(
                arm=name,
                baseline=baseline,
                difference=rate.value - base.value,
                interval=stats.difference_interval(rate, base),
                z=paired.z_value(each),
                p=p,
                test=test,
                verdict=f"{better} passed more often than {worse}" if p < stats.ALPHA else NO_DIFFERENCE,
                paired=Paired(
                    scenarios=len(each),
                    better=sum(gap > 0 for gap in each),
                    worse=sum(gap < 0 for gap in each),
                    difference=float(sum(each) / len(each)),
                    interval=paired.interval(each),
                ),
                unpaired=Unpaired(z=stats.z_value(rate, base), p=unpaired_p, test=unpaired_test),
                ratio=_ratio(by_arm[name], base_runs),
            )
        )
    return found


def winner_of(by_arm: ByArm) -> Winner | None:
    """The arm that passed most of the scenarios that all have run. Of several, the cheapest for a pass."""
    rates = {name: _by_scenario(runs) for name, runs in by_arm.items() if runs}
    common = set.intersection(*map(set, rates.values())) if len(rates) > 1 else set()
    scores = {name: sum(own[scenario] for scenario in common) for name, own in rates.items()}
    if not (best := max(scores.values(), default=0)):
        return None
    first, *tied = leaders = [name for name, score in scores.items() if score == best]
    if tied:
        costs = {
            name: usd_per_pass([run for run in by_arm[name] if run.scenario in common]) for name in leaders
        }
        ranked = sorted((round(usd, 9), name) for name, usd in costs.items() if usd is not None)
        if len(ranked) < len(leaders) or ranked[0][0] == ranked[1][0]:
            return None
        others = " and ".join(name for _, name in ranked[1:])
        return Winner(arm=ranked[0][1], shown=False, why=f"It passed as often as {others}, and cost less.")
    rivals = {name: _differences(by_arm[first], runs) for name, runs in by_arm.items() if name != first}
    close = [
        name
        for name, gaps in rivals.items()
        if sum(gaps) <= 0 or paired.compare(gaps)[0] * len(rivals) >= stats.ALPHA
    ]
    why = f"but its lead over {', '.join(close)} may be chance" if close else "by more than chance explains"
    return Winner(arm=first, shown=not close, why=f"It passed most often, {why}.")


def _by_scenario(runs: Sequence[RunResult]) -> dict[str, Fraction]:
    grouped = defaultdict(list)
    for run in runs:
        grouped[run.scenario].append(run)
    return {scenario: Fraction(*rate_of(own)) for scenario, own in grouped.items()}


def _differences(runs: Sequence[RunResult], other: Sequence[RunResult]) -> list[Fraction]:
    ours, theirs = _by_scenario(runs), _by_scenario(other)
    return [rate - theirs[scenario] for scenario, rate in ours.items() if scenario in theirs]


def _ratio(runs: Sequence[RunResult], base: Sequence[RunResult]) -> ByteRatio | None:
    """An arm that gives up early looks cheap, so only work that both finished is compared."""

    def figures(of: Sequence[RunResult]) -> dict[tuple[str, int], tuple[int, ...]]:
        return {
            (run.scenario, run.epoch): (
                run.traffic.wire_bytes,
                run.traffic.received_bytes,
                run.traffic.paperclip_bytes,
                run.usage.tokens,
            )
            for run in of
            if run.outcome == "passed"
        }

    ours, theirs = figures(runs), figures(base)
    if not (both := ours.keys() & theirs.keys()):
        return None
    totals = [[sum(side[cell][at] for cell in both) for side in (ours, theirs)] for at in range(4)]
    wire, received, paperclip, tokens = (round(over / under, 4) if under else None for over, under in totals)
    return ByteRatio(
        pairs=len(both), wire=wire, received=received, received_from_paperclip=paperclip, tokens=tokens
    )

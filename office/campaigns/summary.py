"""The figures of a campaign, worked out from its design and its runs. This is summary.json."""

import statistics
from collections import Counter
from collections.abc import Iterable, Sequence

import msgspec

from office.base import formats
from office.campaigns import stats
from office.campaigns.caveats import SCRIPTED_LABEL, caveats
from office.campaigns.results import Design, RunResult, SetUp
from office.campaigns.stats import Rate
from office.costs.total import Total
from office.tools.faults import ENVIRONMENT, LOCAL, Cause

NO_DIFFERENCE = "no difference shown"
NOTHING_TO_COMPARE = "nothing to compare yet"
_CHOICES = ("tools", "model", "harness", "role")


class Part(msgspec.Struct, frozen=True, kw_only=True):
    pass


class FailedCalls(Part, frozen=True, kw_only=True):
    """Each by cause."""

    own: dict[str, int]
    local: dict[str, int]
    environment: dict[str, int]


class ArmSummary(Part, frozen=True, kw_only=True):
    """Of the runs that count."""

    runs: int
    passed: int
    rate: float | None
    interval: tuple[float, float] | None
    set_up: SetUp
    calls: int
    failed_calls: FailedCalls
    guard_rejections: int
    wire_bytes: int
    received_bytes: int
    tokens: int
    cap_hits: dict[str, int]
    usd: float | None
    cost: str
    seconds: float
    median_seconds: float | None


class ByteRatio(Part, frozen=True, kw_only=True):
    """An arm's figure over the baseline's, for the scenarios and epochs that both passed."""

    pairs: int
    wire: float | None
    received: float | None
    received_from_paperclip: float | None
    tokens: float | None


class Comparison(Part, frozen=True, kw_only=True):
    arm: str
    baseline: str
    difference: float
    interval: tuple[float, float]
    p: float  # Corrected by Holm's method when there are several comparisons.
    test: str
    verdict: str
    ratio: ByteRatio | None


class ScenarioCell(Part, frozen=True, kw_only=True):
    runs: int
    passed: int
    regression: bool  # A lower rate than the baseline's.
    reasons: list[str]  # Of the runs that failed.


class Uncounted(Part, frozen=True, kw_only=True):
    arm: str
    scenario: str
    epoch: int
    reason: str


class Summary(formats.Versioned, kw_only=True):
    name: str
    scripted: bool
    label: str
    verdict: str
    p: float | None  # The smallest of the comparisons.
    planned_runs: int
    stopped: str
    differed: list[str]
    baseline: str
    arms: dict[str, ArmSummary]
    comparisons: list[Comparison]
    scenarios: dict[str, dict[str, ScenarioCell]]
    harness_errors: list[Uncounted]
    stopped_runs: list[Uncounted]
    spent_usd: float | None  # By every run, counted or not.
    spent: str
    not_shown: list[str]

    @property
    def counted_runs(self) -> int:
        return sum(arm.runs for arm in self.arms.values())


def summarise(design: Design, runs: Sequence[RunResult]) -> Summary:
    counted = [
        run for run in runs if run.counts and run.scenario in design.scenarios and run.epoch <= design.epochs
    ]
    by_arm = {name: [run for run in counted if run.arm == name] for name in design.arms}
    comparisons, spent = _comparisons(design, by_arm), Total.of(run.cost for run in runs)
    shown = [each.verdict for each in comparisons if each.verdict != NO_DIFFERENCE]
    differed = [key for key in _CHOICES if len({getattr(arm, key) for arm in design.arms.values()}) > 1]
    return Summary(
        name=design.name,
        scripted=design.scripted,
        label=SCRIPTED_LABEL if design.scripted else "",
        verdict="; ".join(shown) or (NO_DIFFERENCE if comparisons else NOTHING_TO_COMPARE),
        p=min((each.p for each in comparisons), default=None),
        planned_runs=design.runs,
        stopped=design.stopped,
        differed=differed,
        baseline=design.baseline,
        arms={name: _arm(design.arms[name], own) for name, own in by_arm.items()},
        comparisons=comparisons,
        scenarios={name: _scenario(name, design, by_arm) for name in design.scenarios},
        harness_errors=_uncounted(runs, "harness-error"),
        stopped_runs=_uncounted(runs, "stopped"),
        spent_usd=spent.usd,
        spent=spent.text,
        not_shown=caveats(design, by_arm, differed, unresolved=len(shown) < len(comparisons)),
    )


def _rate(runs: Sequence[RunResult]) -> Rate:
    return Rate(sum(run.outcome == "passed" for run in runs), len(runs))


def _arm(set_up: SetUp, runs: Sequence[RunResult]) -> ArmSummary:
    rate, cost = _rate(runs), Total.of(run.cost for run in runs)
    failed = sum((Counter(run.traffic.failed_calls) for run in runs), Counter[str]())

    def of(causes: Iterable[str]) -> dict[str, int]:
        return {str(cause): failed[cause] for cause in causes if failed[cause]}

    own = (cause for cause in sorted(failed) if cause not in (*LOCAL, *ENVIRONMENT, Cause.GUARD))
    return ArmSummary(
        runs=rate.runs,
        passed=rate.passed,
        rate=rate.value if runs else None,
        interval=stats.wilson(rate) if runs else None,
        set_up=set_up,
        calls=sum(run.traffic.calls for run in runs),
        failed_calls=FailedCalls(own=of(own), local=of(LOCAL), environment=of(ENVIRONMENT)),
        guard_rejections=failed[Cause.GUARD],
        wire_bytes=sum(run.traffic.wire_bytes for run in runs),
        received_bytes=sum(run.traffic.received_bytes for run in runs),
        tokens=sum(run.usage.tokens for run in runs),
        cap_hits=dict(Counter[str](cap for run in runs for cap in Counter(run.traffic.caps).elements())),
        usd=cost.usd,
        cost=cost.text,
        seconds=round(sum(run.seconds for run in runs), 2),
        median_seconds=round(statistics.median(run.seconds for run in runs), 2) if runs else None,
    )


def _comparisons(design: Design, by_arm: dict[str, list[RunResult]]) -> list[Comparison]:
    base = _rate(by_arm[design.baseline])
    rates = {
        name: _rate(runs) for name, runs in by_arm.items() if name != design.baseline and runs and base.runs
    }
    tests = [stats.compare(rate, base) for rate in rates.values()]
    found = []
    for (name, rate), (_, test), p in zip(
        rates.items(), tests, stats.holm([p for p, _ in tests]), strict=True
    ):
        better, worse = (name, design.baseline) if rate.value > base.value else (design.baseline, name)
        found.append(
            Comparison(
                arm=name,
                baseline=design.baseline,
                difference=rate.value - base.value,
                interval=stats.difference_interval(rate, base),
                p=p,
                test=test,
                verdict=f"{better} passed more often than {worse}" if p < stats.ALPHA else NO_DIFFERENCE,
                ratio=_ratio(by_arm[name], by_arm[design.baseline]),
            )
        )
    return found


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


def _scenario(name: str, design: Design, by_arm: dict[str, list[RunResult]]) -> dict[str, ScenarioCell]:
    own = {arm: [run for run in runs if run.scenario == name] for arm, runs in by_arm.items()}
    base = _rate(own[design.baseline])
    return {
        arm: ScenarioCell(
            runs=len(runs),
            passed=_rate(runs).passed,
            regression=bool(runs and base.runs) and _rate(runs).value < base.value,
            reasons=[run.reason for run in runs if run.outcome == "failed"],
        )
        for arm, runs in own.items()
    }


def _uncounted(runs: Sequence[RunResult], outcome: str) -> list[Uncounted]:
    return [
        Uncounted(arm=run.arm, scenario=run.scenario, epoch=run.epoch, reason=run.reason)
        for run in runs
        if run.outcome == outcome
    ]

"""The figures of a campaign, worked out from its design and its runs. This is summary.json."""

import statistics
from collections import Counter
from collections.abc import Iterable, Sequence

import msgspec

from office.base import formats
from office.base.text import plain_text
from office.campaigns import stats
from office.campaigns.caveats import SCRIPTED_LABEL, caveats
from office.campaigns.comparisons import (
    NO_DIFFERENCE,
    Comparison,
    Winner,
    compare_arms,
    rate_of,
    usd_per_pass,
    winner_of,
)
from office.campaigns.results import CHOICES, Design, RunResult, SetUp
from office.costs.money import dollars, show
from office.costs.total import Total
from office.tools.faults import ENVIRONMENT, LOCAL, Cause

NOTHING_TO_COMPARE = "nothing to compare yet"


class Part(msgspec.Struct, frozen=True, kw_only=True):
    pass


class FailedCalls(Part, frozen=True, kw_only=True):
    """Each by cause."""

    own: dict[str, int]
    local: dict[str, int]
    environment: dict[str, int]


class PerRun(Part, frozen=True, kw_only=True):
    """The means of an arm's runs."""

    calls: float
    wire_bytes: float
    received_bytes: float
    tokens: float
    usd: float | None
    cost: str
    seconds: float


class ArmSummary(Part, frozen=True, kw_only=True):
    """Of the runs that count."""

    runs: int
    passed: int
    rate: float | None
    interval: tuple[float, float] | None  # As if every run were independent.
    interval_by_scenario: tuple[float, float] | None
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
    per_run: PerRun | None
    usd_per_pass: float | None
    cost_per_pass: str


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


class RunFigures(Part, frozen=True, kw_only=True):
    id: str
    arm: str
    scenario: str
    epoch: int
    outcome: str
    calls: int
    received_bytes: int
    tokens: int
    usd: float | None
    cost: str
    seconds: float
    diff: str | None  # The name of its file under runs/.


class Finding(Part, frozen=True, kw_only=True):
    campaign: str
    difference: float
    p: float
    verdict: str


class Repeat(Part, frozen=True, kw_only=True):
    """One comparison, as each of the pooled campaigns had it."""

    arm: str
    baseline: str
    came_again: bool
    verdict: str
    findings: list[Finding]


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
    winner: Winner | None = None
    runs: list[RunFigures] = []  # Those that count.
    pooled: list[str] = []
    repeats: list[Repeat] = []

    @property
    def counted_runs(self) -> int:
        return sum(arm.runs for arm in self.arms.values())


def counted_runs(design: Design, runs: Sequence[RunResult]) -> list[RunResult]:
    return [
        run for run in runs if run.counts and run.scenario in design.scenarios and run.epoch <= design.epochs
    ]


def summarise(design: Design, runs: Sequence[RunResult], planned_runs: int | None = None) -> Summary:
    counted, planned = counted_runs(design, runs), planned_runs or design.runs
    by_arm = {name: [run for run in counted if run.arm == name] for name in design.arms}
    comparisons, spent = compare_arms(by_arm, design.baseline), Total.of(run.cost for run in runs)
    shown = [each.verdict for each in comparisons if each.verdict != NO_DIFFERENCE]
    differed = [key for key in CHOICES if len({getattr(arm, key) for arm in design.arms.values()}) > 1]
    return Summary(
        name=design.name,
        scripted=design.scripted,
        label=SCRIPTED_LABEL if design.scripted else "",
        verdict="; ".join(shown) or (NO_DIFFERENCE if comparisons else NOTHING_TO_COMPARE),
        p=min((each.p for each in comparisons), default=None),
        planned_runs=planned,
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
        not_shown=caveats(design, planned, by_arm, differed, unresolved=len(shown) < len(comparisons)),
        winner=winner_of(by_arm),
        runs=[_figures(run) for run in counted if run.arm in by_arm],
    )


def _arm(set_up: SetUp, runs: Sequence[RunResult]) -> ArmSummary:
    rate, cost = rate_of(runs), Total.of(run.cost for run in runs)
    failed = sum((Counter(run.traffic.failed_calls) for run in runs), Counter[str]())

    def of(causes: Iterable[str]) -> dict[str, int]:
        return {str(cause): failed[cause] for cause in causes if failed[cause]}

    own = (cause for cause in sorted(failed) if cause not in (*LOCAL, *ENVIRONMENT, Cause.GUARD))
    return ArmSummary(
        runs=rate.runs,
        passed=rate.passed,
        rate=rate.value if runs else None,
        interval=stats.wilson(rate) if runs else None,
        interval_by_scenario=stats.wilson(rate, len({run.scenario for run in runs})) if runs else None,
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
        per_run=_per_run(runs, cost) if runs else None,
        usd_per_pass=usd_per_pass(runs),
        cost_per_pass=_share(cost, usd_per_pass(runs)) if rate.passed else "none passed",
    )


def _per_run(runs: Sequence[RunResult], cost: Total) -> PerRun:
    usd = None if cost.usd is None or cost.unpriced else cost.usd / len(runs)
    return PerRun(
        calls=statistics.fmean(run.traffic.calls for run in runs),
        wire_bytes=statistics.fmean(run.traffic.wire_bytes for run in runs),
        received_bytes=statistics.fmean(run.traffic.received_bytes for run in runs),
        tokens=statistics.fmean(run.usage.tokens for run in runs),
        usd=usd,
        cost=_share(cost, usd),
        seconds=statistics.fmean(run.seconds for run in runs),
    )


def _share(cost: Total, usd: float | None) -> str:
    if usd is None:
        return "unpriced"
    return cost.marked(dollars(usd)) if cost.priced else "no tokens"


def _figures(run: RunResult) -> RunFigures:
    return RunFigures(
        id=run.id,
        arm=run.arm,
        scenario=run.scenario,
        epoch=run.epoch,
        outcome=run.outcome,
        calls=run.traffic.calls,
        received_bytes=run.traffic.received_bytes,
        tokens=run.usage.tokens,
        usd=run.money.usd,
        cost=show(run.money),
        seconds=run.seconds,
        diff=run.diff or None,
    )


def _scenario(name: str, design: Design, by_arm: dict[str, list[RunResult]]) -> dict[str, ScenarioCell]:
    own = {arm: [run for run in runs if run.scenario == name] for arm, runs in by_arm.items()}
    base = rate_of(own[design.baseline])
    return {
        arm: ScenarioCell(
            runs=len(runs),
            passed=rate_of(runs).passed,
            regression=bool(runs and base.runs) and rate_of(runs).value < base.value,
            reasons=[plain_text(run.reason) for run in runs if run.outcome == "failed"],
        )
        for arm, runs in own.items()
    }


def _uncounted(runs: Sequence[RunResult], outcome: str) -> list[Uncounted]:
    return [
        Uncounted(arm=run.arm, scenario=run.scenario, epoch=run.epoch, reason=plain_text(run.reason))
        for run in runs
        if run.outcome == outcome
    ]

"""Several campaigns as one, and whether a result of one came again in another."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, NoReturn

from msgspec.structs import replace

from office.base.errors import OfficeError
from office.campaigns.comparisons import NO_DIFFERENCE, Comparison, compare_arms
from office.campaigns.results import CHOICES, Design, RunResult, SetUp
from office.campaigns.summary import Finding, Repeat, Summary, counted_runs, summarise


class Stored(NamedTuple):
    file: Path
    design: Design
    runs: Sequence[RunResult]


def pooled(campaigns: Sequence[Stored]) -> Summary:
    """A scenario that several of them ran is still one scenario, with more epochs."""
    first = campaigns[0].design
    labels = _labels(campaigns)
    arms, scenarios = dict(first.arms), dict[str, str]()  # Scenarios by what they are, with their names.
    runs, alone, epochs = list[RunResult](), dict[str, list[Comparison]](), 0
    for label, (file, design, own) in zip(labels, campaigns, strict=True):
        _require_alike(file, design, first, {run.id for run in own} & {run.id for run in runs})
        arm_names = _arm_names(file, design, arms)
        if first.baseline not in arm_names.values():
            _refuse(file, f"it has no arm like the baseline {first.baseline}")
        names = {name: _scenario_name(name, label, design, scenarios) for name in design.scenarios}
        kept = [*counted_runs(design, own), *(run for run in own if not run.counts)]
        moved = [
            replace(
                run,
                arm=arm_names.get(run.arm, run.arm),
                scenario=names.get(run.scenario, run.scenario),
                epoch=epochs + run.epoch,
            )
            for run in kept
        ]
        by_arm = {arm: [run for run in moved if run.counts and run.arm == arm] for arm in arm_names.values()}
        alone[label] = compare_arms(by_arm, first.baseline)
        runs, epochs = runs + moved, epochs + design.epochs
    whole = replace(
        first,
        name=" + ".join(labels),
        arms=arms,
        scenarios=dict.fromkeys(scenarios.values(), ""),
        epochs=epochs,
        stopped="",
    )
    summary = summarise(whole, runs, planned_runs=sum(each.design.runs for each in campaigns))
    summary.pooled = labels
    summary.repeats = [_repeat(each, alone) for each in summary.comparisons]
    summary.not_shown[:0] = _caveats([each.design for each in campaigns], len(scenarios))
    return summary


def _labels(campaigns: Sequence[Stored]) -> list[str]:
    names = [each.design.name for each in campaigns]
    return names if len(set(names)) == len(names) else [str(each.file) for each in campaigns]


def _require_alike(file: Path, design: Design, first: Design, shared_runs: set[str]) -> None:
    if shared_runs:
        _refuse(file, "its runs are in the pool already")
    if design.scripted != first.scripted:
        _refuse(file, "only some of these campaigns had a scripted model")
    if design.shell != first.shell:
        _refuse(file, "only some of these campaigns gave their arms a shell")


def _arm_names(file: Path, design: Design, arms: dict[str, SetUp]) -> dict[str, str]:
    """Each arm's name in the pool, where arms are matched by their set-up. New ones are added to `arms`."""
    names: dict[str, str] = {}
    for name in sorted(design.arms, key=lambda name: name not in arms):
        set_up = design.arms[name]
        alike = [
            each for each in arms if each not in names.values() and _choices(arms[each]) == _choices(set_up)
        ]
        if not alike and name in arms:
            _refuse(file, f"its arm {name} has another set-up than the earlier arm of that name")
        names[name] = name if name in alike or not alike else alike[0]
        arms.setdefault(names[name], set_up)
    return names


def _choices(set_up: SetUp) -> list[str]:
    return [getattr(set_up, key) for key in (*CHOICES, "model_id")]


def _scenario_name(name: str, label: str, design: Design, known: dict[str, str]) -> str:
    return known.setdefault(
        design.commits.get(name, name), f"{name} ({label})" if name in known.values() else name
    )


def _repeat(whole: Comparison, alone: Mapping[str, Sequence[Comparison]]) -> Repeat:
    findings = [
        Finding(campaign=label, difference=each.paired.difference, p=each.p, verdict=each.verdict)
        for label, comparisons in alone.items()
        for each in comparisons
        if each.arm == whole.arm
    ]
    shown = [each for each in findings if each.verdict != NO_DIFFERENCE]
    agree = len({each.verdict for each in shown}) == 1
    if len(findings) < 2:
        verdict = "only one campaign compared them"
    elif not shown:
        verdict = "no campaign shows a difference by itself"
    elif not agree:
        verdict = "the campaigns contradict each other"
    elif len(shown) == 1:
        verdict = f"the result of {shown[0].campaign} did not come again"
    else:
        verdict = f"the result came again, in {len(shown)} of {len(findings)} campaigns"
    again = agree and len(shown) > 1
    return Repeat(
        arm=whole.arm, baseline=whole.baseline, came_again=again, verdict=verdict, findings=findings
    )


def _caveats(designs: Sequence[Design], scenarios: int) -> list[str]:
    said = (
        (
            scenarios < sum(len(design.scenarios) for design in designs),
            "That a result which came again holds on other work: the campaigns share scenarios.",
        ),
        (
            len({(design.limits.turns, design.limits.seconds) for design in designs}) > 1,
            "One set of limits: the campaigns allowed different turns or seconds.",
        ),
    )
    return [text for applies, text in said if applies]


def _refuse(file: Path, cause: str) -> NoReturn:
    raise OfficeError("cannot-pool", f"{file} cannot be pooled: {cause}.", "Report on it by itself.")

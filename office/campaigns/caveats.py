"""What a campaign does not show."""

from collections.abc import Mapping, Sequence

from office.base.text import counted
from office.campaigns.paired import fewest_wins
from office.campaigns.results import Design, RunResult
from office.campaigns.shipped.catalog import SCENARIOS
from office.tools.faults import ENVIRONMENT

SCRIPTED_LABEL = "scripted model: these figures say nothing about any real model's success"


def caveats(
    design: Design,
    planned_runs: int,
    by_arm: Mapping[str, Sequence[RunResult]],
    differed: Sequence[str],
    unresolved: bool,
) -> list[str]:
    runs = [run for own in by_arm.values() for run in own]
    cells = {frozenset((run.scenario, run.epoch) for run in own) for own in by_arm.values()}
    troubled = sum(not run.traffic.failed_calls.keys().isdisjoint(ENVIRONMENT) for run in runs)
    local = sorted({arm.model for arm in design.arms.values() if arm.on_this_machine})
    base = design.arms[design.baseline]
    confounded = any(
        sum(getattr(arm, key) != getattr(base, key) for key in differed) > 1 for arm in design.arms.values()
    )
    said = (
        (
            design.scripted,
            "How any real model would do. A scripted model made the calls and reported the tokens.",
        ),
        (
            local and not design.scripted,
            f"That a real model answered: {', '.join(local)} is served from this machine. If it is a "
            f"scripted model, set `scripted = true`, and take nothing here as a claim about any model's "
            f"success.",
        ),
        (unresolved, "That the arms are equal. Any difference inside the interval is still possible."),
        (
            len(design.scenarios) < (needed := fewest_wins(len(design.arms) - 1)),
            f"Any difference, however many epochs are run: that takes at least {needed} scenarios.",
        ),
        (
            any(run.outcome == "passed" and not run.diff and run.scenario not in SCENARIOS for run in runs),
            "That every pass was earned: some were judged by an earlier release, which let an arm change how "
            "the tests are run. `run --fresh` repeats them.",
        ),
        (not differed, "Anything but chance: the arms have the same set-up."),
        (confounded, f"Which change matters: the arms differ in {' and '.join(differed)} at once."),
        (
            len(runs) < planned_runs,
            f"The whole plan: {len(runs):,} of {counted(planned_runs, 'run')} count so far.",
        ),
        (len(cells) > 1, "A like-for-like rate: the arms have not finished the same scenarios and epochs."),
        (
            troubled,
            f"The arms alone: {counted(troubled, 'counted run')} met throttling or another environment "
            f"fault.",
        ),
        (
            any(not run.usage.tokens for run in runs),
            "All that was spent: some runs reported no tokens, so the budget did not weigh them either.",
        ),
        (True, "That a marked regression is real. One scenario has too few runs to test."),
        (
            True,
            f"How the arms do on other work than {counted(len(design.scenarios), 'scenario')}, under other "
            f"limits, or how good the work is beyond what the judge asks.",
        ),
    )
    return [text for applies, text in said if applies]

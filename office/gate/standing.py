"""Which stored gate run speaks for a change as it is now, and what it says."""

from collections.abc import Sequence

from office.git.changes import listed
from office.records.gate import BaseTrial, GateRun, Refusal
from office.records.landing import CheckResult


def standing_run(runs: Sequence[GateRun], tip: str, base_tip: str, recipe: str) -> GateRun | None:
    """A pass outlasts a move of the base, so that a landing costs no other check. A failure does not."""
    run = latest_run(runs, tip, base_tip, recipe)
    return run if run and (run.passed or (run.onto == base_tip and not run.unconfirmed)) else None


def latest_run(runs: Sequence[GateRun], tip: str, base_tip: str, recipe: str) -> GateRun | None:
    ours = [run for run in runs if (run.tip, run.recipe) == (tip, recipe)]
    on_base = [run for run in ours if run.onto == base_tip] or [run for run in ours if not run.stacked]
    return on_base[-1] if on_base else None


def passed_words(run: GateRun, base: str, base_tip: str) -> str:
    what = "its check" if run.check.script_sha256 else "its verify command"
    flaky = " on the second try (flaky)" if run.check.flaky else ""
    return f"passed {what}{flaky}" + (f"; {base} has moved since" if run.onto != base_tip else "")


def base_problem(
    runs: Sequence[GateRun], trial: BaseTrial | None, base: str, base_tip: str, recipe: str
) -> str | None:
    run = standing_run(runs, base_tip, base_tip, recipe)
    if run and not run.passed:
        return broken_base_words(base, run)
    return problem.message if (problem := trial_problem(trial, recipe)) else None


def trial_problem(trial: BaseTrial | None, recipe: str) -> Refusal | None:
    """It is the check's own, so it outlasts a move of the base."""
    return trial.problem if trial and trial.recipe == recipe else None


def sandbox_words(base: str, result: CheckResult) -> str:
    inside = f"{base} passes its check outside the sandbox and fails inside"
    return f"{inside}, which keeps {listed(result.denied)} from it." if result.denied else f"{inside}."


def broken_base_words(base: str, run: GateRun) -> str:
    from office.workspace.programs import not_found_in

    if run.check.base_passes_outside:
        return f"{sandbox_words(base, run.check)} See Repair."
    missing = f"{program} was not found. " if (program := not_found_in(run.check.log)) else ""
    return f"{base} fails its own check at {run.onto[:7]}. {missing}{run.check.failure}."


def explain(result: CheckResult, base: str) -> str:
    """Why a check failed, and whose fault that is."""
    if result.base_passes_outside:
        return f"{result.failure}. {sandbox_words(base, result)}"
    if result.base_fails and not result.blames_base:
        return f"{result.failure}. It fails on the base too, so this change does not yet do what it asks for."
    verdicts = {
        True: f" The base fails too, so {base} may be at fault and not this change.",
        False: f" The base passes, so the fault comes with this change and not from {base}.",
        None: " Whether the base fails too is not known.",
    }
    denied = f" It names {listed(result.denied)}, which the sandbox keeps from it." if result.denied else ""
    return f"{result.failure}.{verdicts[result.base_fails]}{denied}"

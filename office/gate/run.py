"""A gate run: check a candidate, find out whose fault a failure is, and store the result."""

from collections.abc import Callable

from msgspec.structs import replace

from office.base.clock import duration, now
from office.base.errors import OfficeError
from office.base.locks import locked
from office.context import Office
from office.gate import check, manifest
from office.gate.candidate import Candidate, runs_of
from office.gate.log import Watch, log_path
from office.gate.secrets import without_secrets
from office.gate.standing import broken_base_words, explain
from office.gate.trial import probing
from office.records import timeline
from office.records.gate import BASE, GateRun, GateRuns
from office.records.landing import CheckResult, FailedCheck
from office.workspace.sandbox.denials import denied_in


def run_gate(
    office: Office, candidate: Candidate, watch: Watch, request: str = "", crowded: Callable[[], bool] = bool
) -> GateRun:
    """`crowded` says whether another check has run beside this one, and so may have been in its way."""
    earlier, of_base = candidate.run_among(runs_of(office, candidate.task_id)), candidate.task_id == BASE
    paths = manifest.build(office.repo, candidate.onto, candidate.commit)
    source = candidate.change.worktree
    with probing(office, candidate, watch) as probe:
        result, comparable = check.check(
            office, candidate.recipe, candidate.commit, paths, source, watch, probe
        )
    on_base = None
    if comparable and not of_base and not crowded():
        watch.say("base-check", f"{result.failure}; trying the base alone")
        on_base, decided = check.try_base(office, candidate.recipe, candidate.onto, watch)
        result = replace(result, base_fails=False if on_base.result == "passed" else decided or None)
    # The base is the person's own. A change is never tried outside.
    if comparable and of_base and not crowded():
        result = _with_try_outside(office, candidate, result, watch)
    elif on_base and result.base_fails and not candidate.stacked:
        on_base = _with_try_outside(office, candidate, on_base, watch)
        if on_base.base_passes_outside:
            result = replace(result, base_passes_outside=True, denied=on_base.denied)
    run = GateRun(
        tip=candidate.change.tip,
        onto=candidate.onto,
        recipe=candidate.recipe.digest,
        trees=candidate.trees,
        commit=candidate.commit,
        check=replace(result, flaky=result.result == "passed" and bool(earlier and earlier.unconfirmed)),
        at=now(),
        stacked=candidate.stacked and office.repo.tip(office.base) != candidate.onto,
        unconfirmed=result.result == "failed" and result.base_fails is not False and crowded(),
        request=request,
        quotable=without_secrets(office, result.log) if result.result == "failed" else "",
    )
    if on_base and not run.unconfirmed and not run.stacked:
        _keep_try_of_base(office, candidate, on_base)
    _keep(office, candidate.task_id, run)
    if run.unconfirmed:
        watch.say("check", f"{result.failure} beside other checks; it runs again alone")
    elif run.passed:
        watch.say(
            "check", "the check passed" + (", on its second try: it is flaky" if run.check.flaky else "")
        )
    else:
        watch.say("check", explain(run.check, candidate.change.base))
    if not run.unconfirmed and not run.stacked:
        record_result(office, candidate, run)
    return run


def _with_try_outside(office: Office, candidate: Candidate, inside: CheckResult, watch: Watch) -> CheckResult:
    """`inside` is a failure of the base. Is the sandbox to blame?"""
    if inside.sandbox == "none" or inside.failed_at == "verify":
        return inside
    watch.say("base-check", "the base fails in the sandbox; trying it outside")
    recipe = candidate.recipe.with_verify(None)
    outside, _ = check.try_base(office.outside_sandbox(), recipe, candidate.onto, watch)
    passes = outside.result == "passed"
    # What it has made outside tells a folder from a file.
    denied = denied_in(office, inside.log) if passes else ()
    return replace(inside, base_passes_outside=passes, denied=denied)


def record_result(office: Office, candidate: Candidate, run: GateRun) -> None:
    """A result on top of other changes in the queue is news only once those have landed."""
    base = candidate.change.base
    task = None if candidate.task_id == BASE else (candidate.task_id, candidate.key)
    at = None if run.stacked else run.at
    if run.passed:
        flaky = ", on its second try (flaky)" if run.check.flaky else ""
        words = f"the check passed on {base} at {run.onto[:7]} in {duration(run.check.seconds)}{flaky}"
        timeline.record(office.store, run.at, "check-passed", words, task, at=at)
    elif task:
        timeline.record(office.store, run.at, "check-failed", explain(run.check, base), task, at=at)
    else:
        _record_broken_base(office, run)


def failure_of(office: Office, candidate: Candidate, run: GateRun) -> OfficeError:
    log = log_path(office, run.check.log_file or "")
    if candidate.task_id == BASE:
        cause, fix = (
            f"{run.check.failure} on {candidate.key}.",
            f"Read {log}, and mend the base or the check.",
        )
    else:
        cause = explain(run.check, candidate.change.base)
        fix = f"Read {log}, or send it back with `office merge {candidate.key} --send-back`."
    return OfficeError("check-failed", cause, fix, base_fails=run.check.base_fails, log=run.check.log)


def _keep(office: Office, task_id: str, run: GateRun) -> None:
    with locked(office.store.lock_path("gate-runs"), "storing a check"):
        others = [each for each in runs_of(office, task_id) if each.tip == run.tip and each.onto != run.onto]
        # What was checked on top of others must not push out what was checked on the base.
        kept = [each for each in others if not each.stacked][-1:] + [each for each in others if each.stacked][
            -2:
        ]
        office.store.put(task_id, GateRuns(runs=sorted([*kept, run], key=lambda each: each.at)))
    office.store.delete(FailedCheck, task_id)


def _keep_try_of_base(office: Office, candidate: Candidate, result: CheckResult) -> None:
    recipe, onto = candidate.recipe.with_verify(None), candidate.onto
    if recipe.checks_nothing:
        return
    if result.failed_at == "verify":
        result = CheckResult(result="passed", seconds=result.seconds)
    run = GateRun(tip=onto, onto=onto, recipe=recipe.digest, trees=(), commit=onto, check=result, at=now())
    _keep(office, BASE, run)
    if not run.passed:
        _record_broken_base(office, run)


def _record_broken_base(office: Office, run: GateRun) -> None:
    words = broken_base_words(office.base, run)
    timeline.record(office.store, (run.onto, run.recipe), "base-broken", words, alert="ring")

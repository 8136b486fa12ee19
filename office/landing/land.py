"""The two ends of a landing: making the commit to check, and moving the base to that very commit."""

from dataclasses import replace as replace_fields

from msgspec.structs import replace

from office.base.clock import now
from office.base.errors import OfficeError
from office.base.text import storable
from office.config.check import NO_CHECK
from office.context import Office
from office.gate import candidate as candidates
from office.gate import manifest, review
from office.gate.candidate import Candidate, runs_of, wants_signature
from office.gate.change import load_change, require_idle, with_files_anew
from office.gate.log import Watch, cancelled
from office.gate.recipe import Recipe
from office.gate.refusals import (
    moved_on,
    on_top_of_bypass,
    require_gateable,
    require_landable,
    waits_for_blockers,
)
from office.gate.review_reading import summary
from office.git import changes, hooks
from office.landing import journal, pull_requests, queue, rewrites, run_watch
from office.landing.plan import harness_warning
from office.records.branches import Bypass
from office.records.gate import GateRun
from office.records.landing import CheckResult, Journal, Receipt, Review
from office.records.remotes import PullRequest
from office.records.requests import Request
from office.records.runs import runs_of_task
from office.tasks.model import Task


def prepare(
    office: Office,
    task: Task,
    request: Request,
    onto: str | None,
    recipe: Recipe,
    watch: Watch,
    passed: Candidate | None = None,
) -> Candidate:
    """Refuse what is known to be in vain, before minutes are spent on a check. `onto` None: the base.

    `passed` is the task's last candidate that did. Where it is what is asked for, it is not made again.
    """
    landing = request.kind == "land"
    sign = landing and wants_signature(office)
    if passed and not sign and _is_asked_for(passed, task, request, onto, recipe):
        change = with_files_anew(office, task, passed.change)
    else:
        passed = None
        change = (
            pull_requests.target(office, task, watch) if request.pull_request else load_change(office, task)
        )
    require_gateable(office, task, change)
    if change.tip != request.tip:
        raise moved_on(task.key)
    status = review.review_status(office, task, change)
    if (
        landing
        and status.current
        and status.blocks
        and not status.wants_reading
        and not request.override_review
    ):
        raise review.blocked(task, status.current)
    if request.pull_request:
        pull_requests.look_before_push(office, task, change, request)
    if passed:
        return replace_fields(passed, change=change)
    onto = onto or change.base_tip
    made = candidates.build(
        office, task, change, onto, recipe, squash=request.squash, message=request.message, sign=sign
    )
    run = made.run_among(runs_of(office, task.id))
    if landing and not (request.pull_request or made.stacked or (run and run.passed)):
        require_landable(office, change)
    watch.say(
        "rebase",
        f"rebased {change.branch} onto {'the queue' if made.stacked else change.base} at {onto[:12]}",
    )
    return made


def land(
    office: Office, task: Task, request: Request, candidate: Candidate, run: GateRun | None, watch: Watch
) -> Receipt | PullRequest | None:
    """`task` has just been read anew. None: the base is no longer where the candidate was made."""
    _require_unchanged(office, task, request)
    gated = _receipt(office, task, request, candidate, run, watch)
    if not queue.claim(office, request, gated.commit):
        raise cancelled(task.key)
    if request.pull_request:
        return pull_requests.push(office, task, request, candidate, replace(gated, base=office.base), watch)
    watch.say("land", f"moving {gated.base} to {gated.commit[:12]}")
    entry = Journal(
        step="moving", base=gated.base, before=gated.before, commit=gated.commit, outcome=gated, at=now()
    )
    with journal.base_lock(office):
        journal.recover(office)
        run_watch.look_at_all(office)
        rewrites.notice_rewrite(office)
        for found in office.store.all(Bypass).values():
            if request.by_itself or request.at < found.at:
                raise on_top_of_bypass(task.key, found)
        notes = journal.move_base(office, task.id, entry) if gated.base == office.base else None
    if notes is None:
        queue.claim(office, request, "")
        watch.say("land", f"{gated.base} has moved meanwhile; gating again")
        return None
    receipt = landed(office, task.id, gated.commit) or gated
    if not (left := office.store.get(Journal, task.id)) or left.step != "moving":
        notes += hooks.after_merge(office.repo, gated.base, gated.before)
    return replace(receipt, notes=receipt.notes + [storable(note) for note in notes])


def landed(office: Office, task_id: str, commit: str) -> Receipt | None:
    """The receipt of that landing if the base has it, whether or not the rest of it could be done."""
    receipt, entry = office.store.get(Receipt, task_id), office.store.get(Journal, task_id)
    if receipt and receipt.commit == commit:
        return receipt
    if entry and not entry.undone and entry.commit == commit == office.repo.tip(entry.base):
        return entry.outcome
    return None


def _is_asked_for(made: Candidate, task: Task, request: Request, onto: str | None, recipe: Recipe) -> bool:
    plain = not (request.pull_request or request.squash or made.squashed or made.stacked)
    return plain and (made.change.branch, made.change.tip, made.onto, made.recipe) == (
        task.branch,
        request.tip,
        onto,
        recipe,
    )


def _require_unchanged(office: Office, task: Task, request: Request) -> None:
    require_idle(task)
    if (
        task.status == "cancelled"
        or office.repo.tip(task.branch or office.branch_name(task.key)) != request.tip
    ):
        raise moved_on(task.key)
    if task.pending_blockers:
        raise waits_for_blockers(task)


def _receipt(
    office: Office, task: Task, request: Request, candidate: Candidate, run: GateRun | None, watch: Watch
) -> Receipt:
    """It names the one commit that may land. It is not stored: nothing has landed yet."""
    change, onto, commit = candidate.change, candidate.onto, candidate.commit
    if not candidate.recipe.checks_nothing and not (run and run.passed and candidate.run_among([run])):
        raise OfficeError("internal", f"{commit[:12]} has not passed its check.", "Merge it again.")
    if run is None:
        watch.say("check", NO_CHECK)
    elif run.request != request.id:
        watch.say("check", f"the check has passed already, on {run.commit[:12]}")
    notes = [storable(harness_warning(change))] if change.touches_harness else []
    runs = runs_of_task(office.store, task.id)
    return Receipt(
        key=task.key,
        base=change.base,
        before=onto,
        commit=commit,
        tip=change.tip,
        landed_at=now(),
        branch=change.branch,
        worktree=str(change.worktree) if change.worktree else None,
        squashed=candidate.squashed,
        patch_id=changes.patch_id(office.repo, onto, commit),
        manifest=manifest.for_receipt(manifest.build(office.repo, onto, commit)),
        check=run.check if run else CheckResult(result="none"),
        checked_commit=run.commit if run and run.commit != commit else None,
        review=_review(office, task, request, candidate, watch),
        by_itself=request.by_itself,
        skills={key: each.manifest for key, each in runs.items() if each.manifest},
        sandboxes={key: each.sandbox for key, each in runs.items() if each.manifest},
        server_git_open=any(each.server_git_open for each in runs.values()),
        notes=notes + candidate.notes,
    )


def _review(office: Office, task: Task, request: Request, candidate: Candidate, watch: Watch) -> Review:
    status = review.review_status(office, task, candidate.change)
    if (found := status.current) is None:
        raise moved_on(task.key)
    if status.blocks:
        if not request.override_review:
            raise review.blocked(task, found)
        found = review.override(office, task, request.override_review, candidate.change)
    watch.say("review", f"review: {summary(found)}")
    return found

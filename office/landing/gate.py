"""The gate: rebase, check and review one change onto one commit. It moves no branch."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from office.base.clock import now
from office.base.errors import OfficeError, usage_error
from office.base.locks import locked
from office.config.check import NO_CHECK
from office.context import Office
from office.git import changes, replay
from office.landing import check, manifest, plan, review
from office.landing.change import Change, commit_leftovers, load_change, require_idle
from office.landing.events import Watch
from office.records.landing import GATE_LOCK, CheckResult, FailedCheck, Receipt, Review
from office.records.runs import runs_of_task
from office.tasks.model import Task


@dataclass(frozen=True, kw_only=True)
class Options:
    squash: bool | None = None  # None: as harness.toml says.
    message: str | None = None  # For the squashed commit.
    override_review: str | None = None  # The reason.
    pull_request: bool | None = None  # None: as harness.toml says.
    commit_leftovers: bool = False
    tip: str | None = None  # The commit that the user was shown. A branch that has moved on is refused.

    def __post_init__(self) -> None:
        if self.override_review is not None:
            review.require_reason(self.override_review)
        if self.message is not None and (not self.message.strip() or "\0" in self.message):
            raise usage_error("The commit message is empty or holds a NUL.", "Write one, or leave it out.")


@contextmanager
def gate_lock(office: Office, watch: Watch) -> Iterator[None]:
    """One change at a time goes through a project's gate. Whoever gets in clears up after a killed one."""
    with ExitStack() as held:
        patience = 0.0
        while True:
            watch.stop_if_cancelled()
            try:
                held.enter_context(locked(office.store.lock_path(GATE_LOCK), "merging", patience))
                break
            except OfficeError:
                if not patience:
                    watch.say("wait", "waiting for another merge to end")
                patience = 0.25
        check.clear_leftovers(office)
        yield


def take_in_leftovers(office: Office, task: Task, options: Options, watch: Watch) -> None:
    if options.commit_leftovers and load_change(office, task).uncommitted:
        watch.say("rebase", f"committed the uncommitted files as {commit_leftovers(office, task)[:12]}")


def gate(office: Office, task: Task, change: Change, options: Options, watch: Watch) -> Receipt:
    """Gate the change onto its `base_tip`. The caller holds `gate_lock` and has asked `require_gateable`.

    The receipt names the one commit that may land. It is not stored: nothing has landed yet.
    """
    if options.tip not in (None, change.tip):
        raise moved_on(task)
    status = review.review_status(office, task, change)
    if status.current and status.blocks and not status.wants_reading and not options.override_review:
        raise review.blocked(task, status.current)
    notes = [manifest.storable(plan.harness_warning(change))] if change.touches_harness else []
    onto = change.base_tip
    watch.say("rebase", f"rebasing {change.branch} onto {change.base} at {onto[:12]}")
    commit, squashed = _candidate(office, task, change, options, notes)
    paths = manifest.build(office.repo, onto, commit)
    result = _checked(office, task, change, commit, paths, watch)
    verdict = _reviewed(office, task, change, options, watch)
    watch.stop_if_cancelled()
    return Receipt(
        key=task.key,
        base=change.base,
        before=onto,
        commit=commit,
        tip=change.tip,
        landed_at=now(),
        branch=change.branch,
        worktree=str(change.worktree) if change.worktree else None,
        squashed=squashed,
        patch_id=changes.patch_id(office.repo, onto, commit),
        manifest=manifest.for_receipt(paths),
        check=result,
        review=verdict,
        skills={
            key: run.manifest for key, run in runs_of_task(office.store, task.id).items() if run.manifest
        },
        notes=notes,
    )


def require_unchanged(office: Office, task: Task, receipt: Receipt) -> None:
    """After the gate, with the task read anew: nothing may have happened to it meanwhile."""
    require_idle(task)
    if task.status == "cancelled" or office.repo.tip(receipt.branch) != receipt.tip:
        raise moved_on(task)


def moved_on(task: Task) -> OfficeError:
    return OfficeError(
        "changed",
        f"{task.key} has changed since the merge was asked for; nothing landed.",
        "Read it again, then merge.",
    )


def _candidate(
    office: Office, task: Task, change: Change, options: Options, notes: list[str]
) -> tuple[str, bool]:
    """The commit to check, and whether it is a squash."""
    repo, onto, sign = office.repo, change.base_tip, plan.wants_signature(office)
    tree = replay.combined(repo, onto, change.fork, change.tip).tree
    if tree == repo.tree(onto):
        raise plan.nothing_to_merge(task, change)
    if not (office.config.gate.squash if options.squash is None else options.squash):
        if commit := replay.rebase(repo, onto, change.commits, tree, sign):
            return commit, False
        notes.append("Its commits do not apply one by one, so they landed as a single commit.")
    message = options.message or plan.squash_message(task, change)
    return replay.squash(repo, onto, tree, message, sign, author_of=change.commits[0].sha), True


def _checked(
    office: Office, task: Task, change: Change, commit: str, paths: manifest.Manifest, watch: Watch
) -> CheckResult:
    checks = check.Checks.of(office, task.id)
    result = check.check(office, checks, commit, change.base_tip, paths, change.worktree, watch)
    if result.result == "failed":
        office.store.put(task.id, FailedCheck(tip=change.tip, check=result, at=now()))
        log = check.log_path(office, result.log_file or "")
        raise OfficeError(
            "check-failed",
            check.explain(result, change.base),
            f"Read {log}, or send it back with `office merge {task.key} --send-back`.",
            base_fails=result.base_fails,
            log=result.log,
        )
    office.store.delete(FailedCheck, task.id)
    watch.say("check", "the check passed" if result.result == "passed" else NO_CHECK)
    return result


def _reviewed(office: Office, task: Task, change: Change, options: Options, watch: Watch) -> Review:
    status = review.review_status(office, task, change)
    found = status.current
    if found is None or status.wants_reading:
        watch.say("review", "reviewing")
        found = review.review_change(office, task, change, watch.progress("review"), watch.cancel)
    if review.ReviewStatus(found, stale=False, required=status.required).blocks:
        if not options.override_review:
            raise review.blocked(task, found)
        found = review.override(office, task, options.override_review, change)
    watch.say("review", f"review: {review.summary(found)}")
    return found

"""A review, and whether it still speaks of the change as it is now."""

import threading

from msgspec.structs import replace

from office.base.clock import now
from office.base.errors import OfficeError, usage_error
from office.base.progress import Progress, quiet
from office.base.text import require_utf8, start_of, storable
from office.context import Office
from office.gate.change import Change, load_change
from office.gate.review_reading import ReviewStatus, located, summary
from office.git import changes, replay
from office.records import timeline
from office.records.landing import Override, Review
from office.tasks.mirror import publish
from office.tasks.model import Task
from office.tasks.sharing import share_review_usage


def review_status(office: Office, task: Task, change: Change | None = None) -> ReviewStatus:
    change = change or load_change(office, task)
    if change.receipt:
        return ReviewStatus(change.receipt.review, stale=False, required=False)
    found = office.store.get(Review, task.id)
    stale = found is not None and not is_of(office, found, change)
    return ReviewStatus(found, stale, office.config.gate.require_review)


def review(
    office: Office, task: Task, progress: Progress = quiet, cancel: threading.Event | None = None
) -> Review:
    """Review the task's change now and record the result."""
    from office.gate.reviewers.brief import brief_of
    from office.gate.reviewers.run import read_change

    change = load_change(office, task)
    if change.receipt:
        raise OfficeError(
            "nothing-to-merge",
            f"{task.key} is merged already.",
            f"See its review with: office review {task.key} --show",
        )
    made = Review(
        verdict="nothing-to-review",
        commit=change.tip,
        fork=change.fork,
        patch_id=changes.patch_id(office.repo, change.fork, change.tip),
        reviewed_at=now(),
    )
    if change.files:
        reading = read_change(
            office, task.id, change.fork, change.tip, progress, cancel, brief_of(office, task)
        )
        if cancel and cancel.is_set():
            raise OfficeError("cancelled", f"The review of {task.key} was cancelled.", "Start it again.")
        made = replace(
            made,
            verdict=reading.verdict,
            findings=[replace(each, path=storable(each.path)) for each in reading.findings],
            skipped=[(storable(path), reason) for path, reason in reading.skipped],
            reason=storable(reading.reason),
            reviewer=reading.reviewer,
            as_asked=reading.as_asked,
            ocr_problem=storable(reading.ocr_problem),
            reviewed_at=now(),
        )
    if earlier := review_status(office, task, change).current:
        made = _keeping(earlier, made)
    _record(office, task, made, progress)
    at = made.reviewed_at
    timeline.record(office.store, at, "reviewed", f"review: {summary(made)}", (task.id, task.key), at=at)
    return made


def override(office: Office, task: Task, reason: str, change: Change | None = None) -> Review:
    """Let the change land in spite of its current review. The receipt will hold the reason."""
    require_reason(reason)
    status = review_status(office, task, change)
    if not status.current or not status.blocks:
        raise OfficeError(
            "nothing-to-override", f"No review blocks {task.key}: {status.text}.", "Merge it as it is."
        )
    overridden = replace(status.current, override=Override(reason.strip(), now()))
    _record(office, task, overridden, quiet)
    return overridden


def require_reason(reason: str) -> None:
    if not require_utf8(reason).strip():
        raise usage_error("An override needs a reason.", "Say why the change may land as it is.")


def blocked(task: Task, found: Review) -> OfficeError:
    cause = (
        f"The review of {task.key} has serious findings:\n" + "\n".join(map(located, found.serious))
        if found.serious
        else f"harness.toml requires a review, and that of {task.key} is {summary(found)}"
    )
    first = (
        f"Send it back with `office merge {task.key} --send-back`" if found.serious else "Mend the reviewer"
    )
    return OfficeError(
        "review-blocked", cause, f"{first}, or merge with --override-review REASON.", findings=found.serious
    )


def is_of(office: Office, found: Review, change: Change) -> bool:
    """Whether the review read this change, perhaps before a clean rebase."""
    if (found.fork, found.commit) == (change.fork, change.tip):
        return True
    repo = office.repo
    if found.patch_id != changes.patch_id(repo, change.fork, change.tip):
        return False
    if not repo.resolve(found.commit):  # Git has collected it since the rebase.
        return True
    # A patch-id has no line numbers, so it misses an edit that only moves between lines that look alike.
    return replay.apply(repo, change.fork, found.fork, found.commit).tree == repo.tree(change.tip)


def _keeping(earlier: Review, made: Review) -> Review:
    """A second go at the same change: a reviewer that fails does not wipe out what was found."""
    if made.verdict == "unavailable":
        made = replace(made, findings=list(dict.fromkeys(earlier.findings + made.findings)))
    if made.serious and set(made.serious) <= set(earlier.serious):
        made = replace(made, override=earlier.override)
    return made


def _record(office: Office, task: Task, made: Review, progress: Progress) -> None:
    office.store.put(task.id, made)
    try:
        publish(office, task.id, start_of(f"review: {summary(made)}", 200), made)
        share_review_usage(office, task.id)
    except OfficeError as error:
        progress(f"the review is recorded here, but not on the task: {error.message}")

"""A review, and whether it still speaks of the change as it is now."""

import threading
from dataclasses import dataclass

from msgspec.structs import replace

from office.base.clock import now
from office.base.errors import OfficeError, usage_error
from office.base.progress import Progress, quiet
from office.base.text import counted, one_line, require_utf8, start_of, storable
from office.context import Office
from office.gate.change import Change, load_change
from office.git import changes, replay
from office.records import timeline
from office.records.landing import Finding, Override, Review
from office.tasks.mirror import publish
from office.tasks.model import Task
from office.tasks.sharing import share_review_usage

NO_REVIEW = "no review recorded yet"
WHOLE_CHANGE = "the whole change"  # The place of a finding with no path.


@dataclass(frozen=True)
class ReviewStatus:
    review: Review | None
    stale: bool  # The change was edited since. A stale review neither passes nor blocks.
    required: bool

    @property
    def current(self) -> Review | None:
        return None if self.stale else self.review

    @property
    def blocks(self) -> bool:
        """Whether it stops a merge until it is overridden. Without a current review, the merge makes one."""
        review = self.current
        if review is None or review.override:
            return False
        return bool(review.serious) or (self.required and review.verdict == "unavailable")

    @property
    def wants_reading(self) -> bool:
        """A review that could not run at all is tried again."""
        review = self.current
        return review is None or (
            review.verdict == "unavailable" and not (review.findings or review.override)
        )

    @property
    def text(self) -> str:
        if self.review is None:
            return NO_REVIEW
        return (
            f"stale, the change was edited since (was: {summary(self.review)})"
            if self.stale
            else summary(self.review)
        )


def summary(review: Review) -> str:
    found = counted(len(review.findings), "finding")
    found += f", {len(review.serious)} serious" if review.serious else ""
    words = {
        "clean": "clean",
        "findings": found,
        "nothing-to-review": "nothing to review",
        "unavailable": f"unavailable: {one_line(review.reason)}" + (f"; {found}" if review.findings else ""),
    }[review.verdict]
    return words + (f"; overridden: {one_line(review.override.reason)}" if review.override else "")


def located(finding: Finding) -> str:
    lines = f":{finding.start_line}" if finding.start_line else ""
    lines += f"-{finding.end_line}" if finding.end_line > finding.start_line > 0 else ""
    return f"{finding.path or WHOLE_CHANGE}{lines} ({finding.severity}): {finding.text}"


def notes(review: Review) -> list[tuple[str, str]]:
    """What a review says besides its findings, each with a label."""
    said = []
    if review.as_asked and review.as_asked.fit == "yes":  # Any other answer is a finding.
        said.append(("task", review.as_asked.text))
    elif not review.as_asked and review.verdict in ("clean", "findings"):
        said.append(("task", "The reviewer did not say whether it does what was asked."))
    if review.ocr_problem:
        said.append(("ocr", f"The reviewer role took over: {review.ocr_problem}"))
    return said


def details(review: Review) -> list[str]:
    """The notes, each finding, and each file that was not read."""
    skipped = (f"skipped {path}: {reason}" for path, reason in review.skipped)
    return [*(text for _, text in notes(review)), *map(located, review.findings), *skipped]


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

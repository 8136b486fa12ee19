"""What a stored review means for its change, and how it reads. Making one is in review.py."""

import msgspec

from office.base.text import counted, one_line
from office.records.landing import Finding, Review

NO_REVIEW = "no review recorded yet"
WHOLE_CHANGE = "the whole change"  # The place of a finding with no path.


class ReviewStatus(msgspec.Struct, frozen=True):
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

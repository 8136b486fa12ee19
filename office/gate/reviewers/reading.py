"""What a reviewer made of a change."""

from collections.abc import Iterable

import msgspec

from office.records.landing import AsAsked, Finding, Verdict

Skipped = list[tuple[str, str]]  # Path and reason.

TOO_LARGE = "too large to read"
# Written by tools, long, and paid for by the token.
LOCK_FILES = (
    *("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "go.sum"),
    *("Cargo.lock", "Gemfile.lock", "Pipfile.lock", "composer.lock", "poetry.lock", "uv.lock", "flake.lock"),
)


class Reading(msgspec.Struct, frozen=True):
    verdict: Verdict
    findings: list[Finding] = []
    skipped: Skipped = []
    reason: str = ""  # Why it is unavailable.
    reviewer: str = ""
    as_asked: AsAsked | None = None
    ocr_problem: str = ""  # Why the reviewer role took over.


def concluded(
    reviewer: str,
    findings: Iterable[Finding],
    skipped: Skipped,
    *,
    read_any: bool,
    problem: str = "",
    as_asked: AsAsked | None = None,
) -> Reading:
    """The one place that gives a verdict. Findings of a review that covered only part still count."""
    if as_asked and as_asked.fit != "yes":
        findings = [*findings, Finding("", 0, 0, "high" if as_asked.fit == "no" else "medium", as_asked.text)]
    found = sorted(set(findings), key=lambda each: (each.path, each.start_line, each.text, each.severity))
    unread = [path for path, reason in skipped if reason == TOO_LARGE]
    if unread and not problem:
        more = f" and {len(unread) - 1} more are" if len(unread) > 1 else " is"
        problem = f"{unread[0]}{more} {TOO_LARGE}, so the review covers only part of the change."
    verdict: Verdict = "clean" if read_any else "nothing-to-review"
    if problem:
        verdict = "unavailable"
    elif found:
        verdict = "findings"
    return Reading(verdict, found, sorted(skipped), problem, reviewer, as_asked)


def finding(path: str, start: int, end: int, severity: str, text: str) -> Finding:
    """A severity that the model left out is unknown, which blocks."""
    first = max(0, start)
    last = max(first, end) if first else 0
    return Finding(path.removeprefix("./"), first, last, severity.strip().lower() or "unrated", text.strip())

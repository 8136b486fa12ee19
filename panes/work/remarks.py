"""Findings and comments, each followed to where its lines are now. Runs off the screen's thread."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from office.base.text import start_of
from office.context import Office
from office.git import changes
from office.git.changes import Hunk
from office.landing.plan import MergePreview
from office.landing.remarks import comments, sent_comments
from office.records.landing import LineComment
from office.tasks.model import Task
from panes.shared.lines import LONGEST, TextRow
from panes.shared.theme import BAD, GOOD, MUTED, SPECIAL, WARN
from panes.work.diff_rows import Remark

_NEAR = 2  # Lines around a comment in which an edit counts as an answer to it.
_MOST_SHOWN = 8


class Remarks(NamedTuple):
    findings: list[Remark]  # Of a review that still counts.
    unsent: list[Remark]
    sent: list[Remark]

    @property
    def all(self) -> list[Remark]:
        return [*self.findings, *self.sent, *self.unsent]


def load_remarks(office: Office, task: Task, plan: MergePreview) -> Remarks:
    review, tip = plan.review.current, plan.change.tip

    @cache
    def since(commit: str) -> dict[str, tuple[str, list[Hunk]]] | None:
        """By a file's path at that commit: its path now, and its edits. None: git has dropped the commit."""
        if commit != tip and not office.repo.resolve(commit):
            return None
        diffs = changes.diff(office.repo, commit, tip, context=0) if commit != tip else []
        return {each.file.old_path: (each.file.path, each.hunks) for each in diffs}

    findings = []
    for finding in review.findings if review else ():
        assert review
        # A clean rebase keeps the review, but the base may have pushed its lines up or down.
        path, hunks = (since(review.commit) or {}).get(finding.path, (finding.path, []))
        style = BAD if finding.serious else WARN
        findings.append(
            Remark(path, line_now(hunks, finding.start_line), finding.severity, finding.text, style)
        )
    sent = []
    for comment in sent_comments(office, task):
        edits = since(comment.sent_at_commit)
        if edits is None or comment.old_side:
            sent.append(_as_written(comment, "you, sent", MUTED))
        else:
            sent.append(_followed(comment, *edits.get(comment.path, (comment.path, []))))
    return Remarks(findings, [_as_written(each, "you", SPECIAL) for each in comments(office, task)], sent)


def line_now(hunks: Sequence[Hunk], number: int) -> int:
    """Where a line of the old file is in the new one. An edited line gives the end of its edit.

    The hunks have no context.
    """
    shift = 0
    for hunk in hunks:
        start, removed, added = _extent(hunk)
        if start > number:
            break
        if number < start + removed:
            return max(1, start + shift + added - 1)
        shift += added - removed
    return number and number + shift


def _extent(hunk: Hunk) -> tuple[int, int, int]:
    """The first old line that it removes or pushes down, and how many lines it removes and adds."""
    removed, added = (sum(line.kind == kind for line in hunk.lines) for kind in ("removed", "added"))
    return int(hunk.header.split()[1][1:].partition(",")[0]) + (not removed), removed, added


def _as_written(comment: LineComment, label: str, style: str) -> Remark:
    last = comment.quote.rpartition("\n")[2]
    return Remark(
        comment.path, comment.line, label, comment.text, style, comment.old_side, last, comment.first
    )


def _followed(comment: LineComment, path: str, hunks: list[Hunk]) -> Remark:
    first, looks = comment.first or comment.line, {"removed": ("was ", BAD), "added": ("now ", GOOD)}
    edits: list[TextRow] = []
    for hunk in hunks:
        start, removed, _ = _extent(hunk)
        if start <= comment.line + _NEAR and start + removed > first - _NEAR:
            changed = (line for line in hunk.lines if line.kind in looks)
            edits += (TextRow(start_of(line.text, LONGEST), MUTED, *looks[line.kind]) for line in changed)
    if len(edits) > _MOST_SHOWN:
        edits[_MOST_SHOWN - 1 :] = [TextRow(f"and {len(edits) - _MOST_SHOWN + 1:,} more lines", MUTED)]
    since = tuple(edits or [TextRow("nothing has changed here since", WARN)])
    return Remark(path, line_now(hunks, comment.line), "you, sent", comment.text, MUTED, since=since)

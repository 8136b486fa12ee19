"""All that Work shows of one task, read from git and office's records. Runs off the screen's thread."""

from dataclasses import dataclass, replace

from office.base.errors import OfficeError
from office.base.files import change_stamp
from office.config.check import check_path
from office.config.harness import config_path
from office.context import Office
from office.git import changes, worktrees
from office.git.changes import FileDiff
from office.gate.change import Change, worktree_of
from office.landing.plan import Plan, plan_merge
from office.landing.send_back import comments
from office.landing.views import Scope, diff_of, looked_before
from office.records.landing import Comments, FailedCheck, Finding, LineComment, Receipt, Review, Undone
from office.records.looked import Looked
from office.records.remotes import PullRequest
from office.tasks.model import Task
from panes.shared.look import BAD, SPECIAL, WARN
from panes.work.colouring import lexer_for
from panes.work.diff_rows import Diff, Remark, flatten, line_now


@dataclass(frozen=True)
class Subject:
    task: Task
    plan: Plan
    comments: list[LineComment]
    remarks: list[Remark]  # Findings of a review that still counts, and comments.
    undone: Undone | None
    pull_request: PullRequest | None
    looked_before: str | None
    unseen: bool  # The user has looked at an earlier state of the change, and not yet at this one.
    stamp: object
    scope: Scope
    diff: Diff
    diff_problem: OfficeError | None = None

    @property
    def change(self) -> Change:
        return self.plan.change


def load_subject(office: Office, task: Task, scope: Scope, before: Subject | None, anew: bool) -> Subject:
    """`before` itself while nothing has changed, and its very `diff` while that has not."""
    before = before if before and before.task.id == task.id else None
    stamp = _stamp(office, task)
    if before and not anew and (before.stamp, before.scope) == (stamp, scope):
        return before if before.task == task else replace(before, task=task)
    plan, own = plan_merge(office, task), comments(office, task)
    change, looked = plan.change, office.store.get(Looked, task.id)
    earlier = looked_before(office, task, change)
    subject = Subject(
        task=task,
        plan=plan,
        comments=own,
        remarks=[*_findings(office, plan), *map(_comment, own)],
        undone=None if change.receipt else office.store.get(Undone, task.id),
        pull_request=None if change.receipt else office.store.get(PullRequest, task.id),
        looked_before=earlier,
        unseen=bool(earlier and looked and looked.tip == earlier),
        stamp=stamp,
        scope=scope if _exists(scope, change, earlier) else Scope(),
        diff=Diff(),
    )
    if before and not before.diff_problem and _diff_source(before) == _diff_source(subject):
        return replace(subject, diff=before.diff)
    try:
        diffs = diff_of(office, task, change, subject.scope)
    except OfficeError as error:
        return replace(subject, diff_problem=error.bare())
    for each in diffs:
        lexer_for(each.file.path)
    return replace(subject, diff=flatten(diffs, subject.remarks if subject.scope.kind == "whole" else ()))


def _exists(scope: Scope, change: Change, looked_before: str | None) -> bool:
    if scope.kind == "commit":
        return any(commit.sha == scope.commit for commit in change.commits)
    return bool({"whole": True, "new": looked_before, "uncommitted": change.uncommitted}[scope.kind])


def _diff_source(subject: Subject) -> object:
    more = {"whole": subject.remarks, "new": subject.looked_before, "uncommitted": subject.stamp}
    return subject.scope, subject.change.fork, subject.change.tip, more.get(subject.scope.kind)


def _stamp(office: Office, task: Task) -> object:
    """Differs once anything shown may have. It costs one git process, and none without a worktree."""
    files = [config_path(office.folder), check_path(office.folder), office.repo.git_dir / "index"]
    if worktree := worktree_of(office, task):
        files += [worktree / ".git", *(worktree / file.path for file in worktrees.uncommitted(worktree))]
    return (
        (task.status, task.title, task.branch, task.verify, bool(task.live_run)),
        (task.state, task.unconfirmed_verify),
        office.repo.refs_stamp(),
        office.store.stamp(Comments, FailedCheck, PullRequest, Receipt, Review, Undone),
        [(path, change_stamp(path)) for path in files],
    )


def _findings(office: Office, plan: Plan) -> list[Remark]:
    review, tip = plan.review.current, plan.change.tip
    if not review or not review.findings:
        return []
    # A clean rebase keeps the review, but the base may have pushed its lines up or down.
    rebased = review.commit != tip and office.repo.resolve(review.commit)
    moved = (
        {each.file.path: each for each in changes.diff(office.repo, review.commit, tip)} if rebased else {}
    )
    return [_finding(finding, moved.get(finding.path)) for finding in review.findings]


def _finding(finding: Finding, moved: FileDiff | None) -> Remark:
    number = line_now(moved.hunks, finding.start_line) if moved else finding.start_line
    return Remark(finding.path, number, finding.severity, finding.text, BAD if finding.serious else WARN)


def _comment(comment: LineComment) -> Remark:
    return Remark(comment.path, comment.line, "you", comment.text, SPECIAL, comment.old_side, comment.quote)

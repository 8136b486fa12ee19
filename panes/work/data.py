"""All that Work shows of one task, read from git and office's records. Runs off the screen's thread."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import NamedTuple

from office.base.clock import now
from office.base.errors import OfficeError
from office.base.files import change_stamp
from office.config.check import check_path
from office.config.harness import config_path
from office.context import Office
from office.gate.change import Change, worktree_of
from office.gate.inspection import IN_THE_WAY
from office.git import changes, worktrees
from office.git.changes import FileDiff
from office.landing.plan import Plan, plan_merge
from office.landing.queue import open_requests
from office.landing.send_back import comments
from office.landing.views import Scope, diff_of, looked_before
from office.records import timeline
from office.records.gate import GateRuns, Inspection
from office.records.landing import Comments, FailedCheck, Finding, LineComment, Receipt, Review, Undone
from office.records.looked import Looked
from office.records.remotes import PullRequest
from office.records.requests import Request, Requests
from office.status.judge import judged
from office.tasks.model import Task
from office.tasks.state import State
from panes.shared.lines import TextRow
from panes.shared.look import BAD, SPECIAL, WARN
from panes.work.colouring import lexer_for
from panes.work.diff_rows import Diff, Remark, flatten, line_now
from panes.work.gate_log import output_rows

_BATCH_SHOWN_FOR = timedelta(hours=1)


@dataclass(frozen=True)
class Data:
    task: Task
    plan: Plan
    comments: list[LineComment]
    remarks: list[Remark]  # Findings of a review that still counts, and comments.
    undone: Undone | None
    pull_request: PullRequest | None
    looked_before: str | None
    unseen: bool  # The user has looked at an earlier state of the change, and not yet at this one.
    requests: list[Request]  # What the keeper has been asked about it, and has yet to answer.
    since: datetime | None  # When its commit was first seen.
    unshared: bool  # Its files are not as the other panes believe.
    output: list[TextRow]  # Of the check that counts.
    stamp: object
    scope: Scope
    diff: Diff
    diff_problem: OfficeError | None = None

    @property
    def change(self) -> Change:
        return self.plan.change

    @property
    def at_gate(self) -> bool:
        return bool(self.task.activity or self.requests) or self.task.state in (State.CHECKING, State.LANDING)


class Offer(NamedTuple):
    """A change that could be approved together with others."""

    task: Task
    plan: Plan
    read: bool


def load(office: Office, task: Task, scope: Scope, before: Data | None, anew: bool) -> Data:
    """`before` itself while nothing has changed, and its very `diff` while that has not."""
    before = before if before and before.task.id == task.id else None
    stamp = _stamp(office, task)
    if before and not anew and (before.stamp, before.scope) == (stamp, scope):
        return before if before.task == task else replace(before, task=task)
    plan, own = plan_merge(office, task), comments(office, task)
    change, looked = plan.change, office.store.get(Looked, task.id)
    earlier = looked_before(office, task, change)
    seen = office.store.get(Inspection, task.id)
    check = change.receipt.check if change.receipt else plan.run.check if plan.run else None
    printed = check.log.rstrip("\n") if check else ""
    data = Data(
        task=task,
        plan=plan,
        comments=own,
        remarks=[*_findings(office, plan), *map(_comment, own)],
        undone=None if change.receipt else office.store.get(Undone, task.id),
        pull_request=None if change.receipt else office.store.get(PullRequest, task.id),
        looked_before=earlier,
        unseen=bool(earlier and looked and looked.tip == earlier),
        requests=[request for request in open_requests(office) if request.task_id == task.id],
        since=seen.since if seen else None,
        unshared=bool(seen and seen.tip == change.tip and _differs(seen, plan)),
        output=output_rows(printed) if printed else [],
        stamp=stamp,
        scope=scope if _exists(scope, change, earlier) else Scope(),
        diff=Diff(),
    )
    if before and not before.diff_problem and _diff_source(before) == _diff_source(data):
        return replace(data, diff=before.diff)
    try:
        diffs = diff_of(office, task, change, data.scope)
    except OfficeError as error:
        return replace(data, diff_problem=error.bare())
    for each in diffs:
        lexer_for(each.file.path)
    return replace(data, diff=flatten(diffs, data.remarks if data.scope.kind == "whole" else ()))


def share_what_was_seen(office: Office, data: Data) -> None:
    """Files change without any event, so the other panes learn of it from the stored inspection."""
    judged(office, data.task)


def load_offers(office: Office, tasks: Sequence[Task]) -> list[Offer]:
    looked = office.store.all(Looked)
    plans = ((task, plan_merge(office, task)) for task in tasks)
    return [
        Offer(task, plan, task.id in looked and looked[task.id].tip == plan.change.tip)
        for task, plan in plans
    ]


def last_batch(office: Office) -> timeline.Entry | None:
    """The summary of the batch that ended last, while it is news."""
    recent = timeline.entries(office.store, now() - _BATCH_SHOWN_FOR).values()
    return next((entry for entry in reversed(recent) if entry.kind == "batch-ended"), None)


def _differs(seen: Inspection, plan: Plan) -> bool:
    refused = bool(plan.refusal and plan.refusal.code in IN_THE_WAY)
    believed = bool(seen.uncommitted or seen.unsettled or seen.in_the_way)
    return refused != believed or seen.uncommitted != [file.path for file in plan.change.uncommitted]


def _exists(scope: Scope, change: Change, looked_before: str | None) -> bool:
    if scope.kind == "commit":
        return any(commit.sha == scope.commit for commit in change.commits)
    return bool({"whole": True, "new": looked_before, "uncommitted": change.uncommitted}[scope.kind])


def _diff_source(data: Data) -> object:
    more = {"whole": data.remarks, "new": data.looked_before, "uncommitted": data.stamp}
    return data.scope, data.change.fork, data.change.tip, more.get(data.scope.kind)


def _stamp(office: Office, task: Task) -> object:
    """Differs once anything shown may have. It costs one git process, and none without a worktree."""
    files = [config_path(office.folder), check_path(office.folder), office.repo.git_dir / "index"]
    if worktree := worktree_of(office, task):
        files += [worktree / ".git", *(worktree / file.path for file in worktrees.uncommitted(worktree))]
    return (
        (task.status, task.title, task.branch, task.verify, bool(task.live_run)),
        (task.state, task.unconfirmed_verify),
        office.repo.refs_stamp(),
        office.store.stamp(Comments, FailedCheck, GateRuns, PullRequest, Receipt, Requests, Review, Undone),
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

"""All that Work shows of one task, read from git and office's records. Runs off the screen's thread."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from office.base.clock import now
from office.base.errors import OfficeError
from office.base.files import change_stamp
from office.config.check import check_path
from office.config.project import config_path
from office.context import Office
from office.gate.change import Change, worktree_of
from office.gate.inspection import IN_THE_WAY
from office.git import worktrees
from office.git.changes import FileDiff
from office.landing import resolving
from office.landing.plan import MergePreview, plan_merge
from office.landing.queue import open_requests
from office.landing.remarks import feedback_on
from office.landing.viewed import viewed_files
from office.landing.views import CONTEXT, Scope, diff_of, looked_before
from office.records import timeline
from office.records.gate import GateRuns, Inspection
from office.records.landing import CheckResult, Comments, FailedCheck, Receipt, Review, Undone
from office.records.last_viewed import Looked, Viewed
from office.records.previews import Preview
from office.records.remotes import Feedback, PullRequest
from office.records.requests import Request, Requests
from office.status.judge import judged
from office.tasks.model import Task
from office.tasks.state import State
from panes.shared.lines import TextRow
from panes.shared.theme import MUTED
from panes.work.check_output import Output, read_output
from panes.work.colouring import lexer_for
from panes.work.diff_rows import Diff, flatten
from panes.work.lead import Words, lead_rows
from panes.work.remarks import Remarks, load_remarks

_BATCH_SHOWN_FOR = timedelta(hours=1)
_RECORD_KINDS = (Comments, FailedCheck, GateRuns, PullRequest, Receipt, Requests, Review, Undone, Viewed)


class View(NamedTuple):
    """How the change is to be shown."""

    scope: Scope | None = None  # None: the part that matters most.
    context: int = CONTEXT
    side_by_side: bool = False
    lead_lines: int | None = 3  # Of each text above the diff. None: all.
    words: Words | None = None


@dataclass(frozen=True, kw_only=True)
class Facts:
    """What git and the records say, whichever way it is shown."""

    stamp: object
    plan: MergePreview
    remarks: Remarks
    viewed: frozenset[str]
    undone: Undone | None
    pull_request: PullRequest | None
    feedback: list[Feedback]
    looked_before: str | None
    unseen: bool  # The user has looked at an earlier state of the change, and not yet at this one.
    requests: list[Request]  # What the keeper has been asked about it, and has yet to answer.
    since: datetime | None  # When its commit was first seen.
    unshared: bool  # Its files are not as the other panes believe.
    resolving: bool
    output: Output  # Of the check that counts.


@dataclass(frozen=True, kw_only=True)
class Data:
    task: Task
    facts: Facts
    previews: dict[str, tuple[str, str, bool]]  # By task id: its key, how it is, and whether it runs.
    view: View
    scope: Scope
    files: list[FileDiff]
    diff: Diff
    diff_problem: OfficeError | None
    sources: tuple[object, object]  # What `files` and `diff` were made from.

    @property
    def plan(self) -> MergePreview:
        return self.facts.plan

    @property
    def change(self) -> Change:
        return self.facts.plan.change

    @property
    def at_gate(self) -> bool:
        task = self.task
        return bool(task.activity or self.facts.requests) or task.state in (State.CHECKING, State.LANDING)


def load(office: Office, task: Task, view: View, before: Data | None, anew: bool) -> Data:
    """`before` itself while nothing has changed, and its very `diff` while that has not."""
    before = before if before and before.task.id == task.id else None
    stamp = _stamp(office, task)
    previews = {name: (it.key, it.text, it.running) for name, it in office.store.all(Preview).items()}
    if before and not anew and before.facts.stamp == stamp:
        if (before.task, before.view, before.previews) == (task, view, previews):
            return before
        facts = before.facts
    else:
        facts = _facts(office, task, stamp, before.facts if before else None)
    change, scope = facts.plan.change, _scope(view.scope, facts)
    more = {"new": facts.looked_before, "uncommitted": stamp, "conflicts": change.base_tip}.get(scope.kind)
    of_files, problem = (scope, view.context, change.fork, change.tip, more), None
    if before and not before.diff_problem and before.sources[0] == of_files:
        files = before.files
    else:
        try:
            files = diff_of(office, task, change, scope, view.context)
        except OfficeError as error:
            files, problem = [], error.bare()
        for each in files:
            lexer_for(each.file.path)
    whole = scope.kind == "whole"
    lead = lead_rows(task, facts.plan, facts.output, view) if whole and not problem else []
    lead += [TextRow(why_no_lines(task, change, scope), MUTED)] if lead and not files else []
    # Since the last look, the new side has the same lines as in the whole change.
    remarks = [it for it in facts.remarks.all if whole or (scope.kind == "new" and not it.old_side)]
    viewed = facts.viewed if whole else frozenset()
    of_diff = (remarks, lead, viewed, view.side_by_side)
    if before and files is before.files and before.sources[1] == of_diff:
        diff = before.diff
    else:
        diff = flatten(files, remarks, lead=lead, viewed=viewed, side_by_side=view.side_by_side)
    return Data(
        task=task,
        facts=facts,
        previews=previews,
        view=view,
        scope=scope,
        files=files,
        diff=diff,
        diff_problem=problem,
        sources=(of_files, of_diff),
    )


def why_no_lines(task: Task, change: Change, scope: Scope) -> str:
    if scope.kind != "whole":
        return "no line differs"
    if change.commits:
        return f"its commits change nothing over {change.base}"
    if task.branch and not task.tip:
        return f"this repository has no branch {task.branch}"
    return "nothing committed yet"


def share_what_was_seen(office: Office, task: Task) -> None:
    """Files change without any event, so the other panes learn of it from the stored inspection."""
    judged(office, task)


def last_batch(office: Office) -> timeline.Entry | None:
    """The summary of the batch that ended last, while it is news."""
    recent = timeline.entries(office.store, now() - _BATCH_SHOWN_FOR).values()
    return next((entry for entry in reversed(recent) if entry.kind == "batch-ended"), None)


def _facts(office: Office, task: Task, stamp: object, before: Facts | None) -> Facts:
    store, plan = office.store, plan_merge(office, task)
    change, looked, seen = plan.change, store.get(Looked, task.id), store.get(Inspection, task.id)
    earlier, check = looked_before(office, task, change), _check_of(plan)
    seen = seen if seen and seen.tip == change.tip else None
    return Facts(
        stamp=stamp,
        plan=plan,
        remarks=load_remarks(office, task, plan),
        viewed=viewed_files(office, task, change),
        undone=None if change.receipt else store.get(Undone, task.id),
        pull_request=None if change.receipt else store.get(PullRequest, task.id),
        feedback=feedback_on(office, task),
        looked_before=earlier,
        unseen=bool(earlier and looked and looked.tip == earlier),
        requests=[request for request in open_requests(office) if request.task_id == task.id],
        since=seen.since if seen else None,
        unshared=bool(seen and _differs(seen, plan)),
        resolving=bool(resolving.begun(office, task)),
        output=before.output if before and _check_of(before.plan) == check else read_output(office, check),
    )


def _check_of(plan: MergePreview) -> CheckResult | None:
    if plan.change.receipt:
        return plan.change.receipt.check
    return plan.run.check if plan.run else None


def _differs(seen: Inspection, plan: MergePreview) -> bool:
    refused = bool(plan.refusal and plan.refusal.code in IN_THE_WAY)
    believed = bool(seen.uncommitted or seen.unsettled or seen.in_the_way)
    return refused != believed or seen.uncommitted != [file.path for file in plan.change.uncommitted]


def _scope(wanted: Scope | None, facts: Facts) -> Scope:
    """A part that is gone gives way to the whole."""
    change = facts.plan.change
    if wanted is None:
        only_files = change.uncommitted and not change.commits
        if change.conflicts:
            return Scope("conflicts")
        return Scope("uncommitted" if only_files else "whole")
    has = {
        "new": facts.looked_before,
        "uncommitted": change.uncommitted,
        "conflicts": change.conflicts,
        "commit": any(commit.sha == wanted.commit for commit in change.commits),
    }
    return wanted if has.get(wanted.kind) else Scope()


def _stamp(office: Office, task: Task) -> object:
    """Differs once anything shown may have. It costs one git process, and none without a worktree."""
    files = [config_path(office.folder), check_path(office.folder), office.repo.git_dir / "index"]
    if worktree := worktree_of(office, task):
        files += [worktree / ".git", *(worktree / file.path for file in worktrees.uncommitted(worktree))]
    return (
        (task.status, task.title, task.branch, task.verify, bool(task.live_run)),
        (task.state, task.unconfirmed_verify),
        office.repo.refs_stamp(),
        office.store.stamp(*_RECORD_KINDS),
        [(path, change_stamp(path)) for path in files],
    )

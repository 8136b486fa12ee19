"""Puts what Paperclip, git and the records say together into tasks."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from office.agents.failures import explain
from office.base.clock import now
from office.context import BRANCH_PREFIXES, Office
from office.paperclip.models import Agent, Approval, Interaction, Issue, Run, TaskWorkspace
from office.records.branches import Bypass
from office.records.costs import TaskBudget
from office.records.landing import Journal, Receipt, Review, Seen, Undone
from office.records.plans import TaskPlan
from office.records.races import Race
from office.records.remotes import PullRequest
from office.records.requests import AutoLand
from office.records.runs import RunRecord
from office.records.sharing import FromElsewhere
from office.records.tasks import Accepted, ExactText, Hold, Verify
from office.records.verbatim import restore
from office.tasks.branches import Branches, without_idle
from office.tasks.model import Blocker, PullLink, Snapshot, Task, board_order, last_ended, live_run, runs_of
from office.tasks.plan_progress import PlanProgress, is_proposal, progress_of, with_plan
from office.tasks.state import Facts, Group, State, Verdict, work_out

RECORD_KINDS = (
    Receipt,
    Hold,
    Verify,
    ExactText,
    FromElsewhere,
    PullRequest,
    Seen,
    Journal,
    AutoLand,
    Accepted,
    TaskBudget,
    Bypass,
    Race,
    TaskPlan,
)
_TEAMMATES = "a teammate's clone"


@dataclass
class ServerView:
    """What was fetched from Paperclip. Each mapping is by id: of the task, where it holds tuples."""

    issues: dict[str, Issue] = field(default_factory=dict)
    runs: dict[str, tuple[Run, ...]] = field(default_factory=dict)
    agents: dict[str, Agent] = field(default_factory=dict)
    workspaces: dict[str, TaskWorkspace] = field(default_factory=dict)
    questions: dict[str, tuple[Interaction, ...]] = field(default_factory=dict)
    approvals: dict[str, tuple[Approval, ...]] = field(default_factory=dict)


def _budget_stop(office: Office, task_id: str, run: Run) -> str:
    """For a run that a budget stopped: how the budget stands now, which may have been raised since."""
    from office.costs.budget import exceeded
    from office.costs.ledger import run_cost

    if cause := exceeded(office, task_id):
        return f"{cause} Raise it in Costs or with `office budget`, then retry."
    if run_cost(office, run).money.usd is None:
        return explain(office.store, run)
    return "A budget stopped its run, and now has room again. A retry continues it."


def _landed_unrecorded(office: Office, branches: Branches) -> dict[str, Receipt]:
    """The base has these although their receipts are not written yet, as when the disk is full."""
    return {
        task_id: entry.outcome
        for task_id, entry in office.store.all(Journal).items()
        if entry.outcome and not entry.undone and branches.tips.get(entry.base) == entry.commit
    }


class Assembler:
    def __init__(self, office: Office, server: ServerView, branches: Branches) -> None:
        self._office, self._server, self._branches = office, server, without_idle(office, branches)
        self._base, self._now = office.base, now()
        self._prefix = office.branch_prefix
        unrecorded = _landed_unrecorded(office, branches)  # First: it goes only after the receipt is there.
        receipts = office.store.all(Receipt) | unrecorded
        self._lost = {task_id for task_id, each in receipts.items() if each.commit in branches.lost}
        self._receipts = {task_id: each for task_id, each in receipts.items() if task_id not in self._lost}
        self._races = office.store.all(Race)
        self._race_of = {each: name for name, race in self._races.items() for each in race.attempt_ids}
        # A race counts as merged, for what waits for it too, once its winner is.
        winners = {name: race.winner(self._receipts) for name, race in self._races.items()}
        self._receipts |= {name: self._receipts[won.task_id] for name, won in winners.items() if won}
        self._bypasses = office.store.all(Bypass)
        self._auto_land = office.store.all(AutoLand)
        self._holds = office.store.all(Hold)
        self._accepted = office.store.all(Accepted)
        self._verify = office.store.all(Verify)
        self._exact = office.store.all(ExactText)
        self._pull_requests = office.store.all(PullRequest)
        self._shared = {} if office.embedded else office.store.all(FromElsewhere)
        self._undone = {} if office.embedded else office.store.all(Undone)
        self._plans = office.store.all(TaskPlan)
        self._children: dict[str | None, list[str]] = defaultdict(list)
        for issue in server.issues.values():
            self._children[issue.parent_id].append(issue.id)
        self._damaged = office.store.damaged_tasks()
        self.holds_until: datetime | None = None

    def snapshot(self, issues: Iterable[Issue]) -> Snapshot:
        """As they are now, by the branches and records that were read when this was made."""
        self._now, self.holds_until = now(), None
        tasks = sorted(map(self.task, issues), key=board_order)
        return Snapshot(tasks, runs_of(tasks), list(self._server.agents.values()), self.holds_until)

    def task(self, issue: Issue) -> Task:
        runs = self._server.runs.get(issue.id, ())
        branch, worktree = self._checkout(issue)
        blockers, receipt = self._blockers(issue), self._receipt(issue, branch)
        verdict = work_out(self._facts(issue, runs, branch, blockers))
        if plan := self._plan(issue):
            verdict = with_plan(verdict, plan)
        if proposed := verdict.state is State.TODO and is_proposal(issue) and not self._is_step(issue):
            verdict = Verdict(State.TODO, "proposed by an agent")
        if (
            (damage := self._damaged.get(issue.id))
            and verdict.state.group is not Group.DONE
            and not live_run(runs)
        ):
            verdict = Verdict(State.UNKNOWN, f"{damage.message} {damage.error().fix}")
        if verdict.holds_until:
            self.holds_until = min(verdict.holds_until, self.holds_until or verdict.holds_until)
        stored, exact, verify = issue.description or "", self._exact.get(issue.id), self._verify.get(issue.id)
        description = restore(stored, exact.texts, issue.description_truncated) if exact else stored
        return Task(
            id=issue.id,
            key=issue.key,
            number=issue.issue_number or 0,
            title=issue.title,
            description=description,
            description_cut=issue.description_truncated and description is stored,
            status=issue.status,
            state=verdict.state,
            reason=verdict.reason,
            priority=issue.priority,
            created_at=issue.created_at,
            updated_at=issue.updated_at,
            agent_id=issue.assignee_agent_id,
            assignee=self._assignee(issue),
            merged=receipt is not None,
            check=receipt.check.result if receipt and receipt.check and issue.id not in self._races else None,
            branch=branch,
            tip=self._branches.tips.get(branch or ""),
            has_commits=bool(self._has_commits(branch)),
            worktree=worktree,
            base=self._base if branch else None,
            borrows_workspace=self._borrows(issue),
            runs=runs,
            blockers=blockers,
            held=issue.id in self._holds,
            held_for=self._held_for(issue),
            land="auto" if issue.id in self._auto_land else "ask",
            parent=parent.key if (parent := self._server.issues.get(issue.parent_id or "")) else None,
            attempts=race.attempt_ids if (race := self._races.get(issue.id)) else None,
            race_started=race is not None and race.started,
            race_id=self._race_of.get(issue.id),
            racing=self._is_racing(issue),
            plan=plan,
            proposed=proposed,
            questions=self._server.questions.get(issue.id, ()),
            approvals=self._server.approvals.get(issue.id, ()),
            verify=verify.command if verify else None,
            elsewhere=self._elsewhere(issue, branch),
            pull_request=self._pull_link(issue, branch),
            unconfirmed_verify=self._unconfirmed_verify(issue),
            unconfirmed_review=self._unconfirmed_review(issue),
        )

    def _is_racing(self, issue: Issue) -> bool:
        race = self._server.issues.get(self._race_of.get(issue.id, ""))
        if race is None or race.status == "cancelled":
            return False
        return not (race.id in self._receipts and race.status == "done")

    def _plan(self, issue: Issue) -> PlanProgress | None:
        if issue.id not in self._plans and issue.id not in self._children:
            return None
        plan = self._plans.get(issue.id, TaskPlan())
        children = [self._server.issues[each] for each in self._children.get(issue.id, ())]
        return progress_of(issue.status, plan, children, self._holds, self._receipts, self._accepted)

    def _is_step(self, issue: Issue) -> bool:
        plan = self._plans.get(issue.parent_id or "")
        return plan is not None and any(step.task_id == issue.id for step in plan.approved)

    def _elsewhere(self, issue: Issue, branch: str | None) -> str | None:
        if self._office.embedded or branch in self._branches.tips or issue.id in self._receipts:
            return None
        if issue.assignee_user_id and issue.assignee_user_id != self._office.user_id:
            return _TEAMMATES
        if issue.execution_workspace_id and self._office.binding.elsewhere:
            return self._office.binding.elsewhere
        shared = self._shared.get(issue.id)
        return _TEAMMATES if shared and (shared.undone or shared.pull_request) else None

    def _landed_elsewhere(self, issue: Issue, branch: str | None) -> str | None:
        shared, undone = self._shared.get(issue.id), self._undone.get(issue.id)
        if not shared or self._has_own_work(issue, branch):
            return None
        reverted = [
            *shared.reverted,
            *([undone.receipt.commit] if undone and undone.how == "reverted" else []),
        ]
        if (receipt := shared.receipt) and receipt.commit not in reverted:
            where = f"{receipt.base} at {receipt.commit[:7]} on {shared.machine}"
            return f"merged into {where}; not in this clone yet"
        if (pull := shared.merged_pull) and pull.merge_commit not in reverted:
            return f"merged into {pull.gated.base} by pull request #{pull.number}; not in this clone yet"
        return None

    def _has_own_work(self, issue: Issue, branch: str | None) -> bool:
        """Not so with a branch that was only checked out to look at, or that an undo has put back."""
        shared, undone = self._shared.get(issue.id), self._undone.get(issue.id)
        if not self._has_commits(branch):
            return False
        tip = self._branches.tips[branch or ""]
        return not (shared and shared.covers(tip)) and not (undone and undone.tip == tip)

    def _undone_elsewhere(self, issue: Issue, branch: str | None, last: Run | None) -> str | None:
        """For a clone that has no change of its own to say so of."""
        shared, own = self._shared.get(issue.id), self._undone.get(issue.id)
        undone = (shared.undone if shared else None) or (own if own and not own.tip else None)
        if not undone or (last and last.created_at > undone.undone_at):
            return None
        tip = self._branches.tips.get(branch or "")
        if tip and (not shared or not shared.covers(tip) or (own and own.tip == tip)):
            return None
        return f"its landing was taken back; its change is in {self._elsewhere(issue, branch) or _TEAMMATES}"

    def _unconfirmed_verify(self, issue: Issue) -> str | None:
        shared, own = self._shared.get(issue.id), self._verify.get(issue.id)
        settled = (own.command if own else None, shared.declined_verify if shared else None)
        return shared.verify if shared and shared.verify not in settled else None

    def _unconfirmed_review(self, issue: Issue) -> Review | None:
        shared = self._shared.get(issue.id)
        if not shared or not shared.review:
            return None
        own = self._office.store.if_whole(Review, issue.id)
        return shared.review if own is None or own.reviewed_at < shared.review.reviewed_at else None

    def _facts(
        self, issue: Issue, runs: tuple[Run, ...], branch: str | None, blockers: tuple[Blocker, ...]
    ) -> Facts:
        agent = self._server.agents.get(issue.assignee_agent_id or "")
        receipt = self._receipt(issue, branch)
        landings = (self._receipts[each.id].landed_at for each in blockers if each.id in self._receipts)
        closings = (self._accepted[each.id].at for each in blockers if each.id in self._accepted)
        questions, approvals = self._server.questions.get(issue.id), self._server.approvals.get(issue.id)
        last = last_ended(runs)
        accepted = self._accepted.get(issue.id)
        is_open = issue.status not in ("done", "cancelled")
        failure, over_budget = self._failure(last) if last and is_open else (None, False)
        return Facts(
            status=issue.status,
            now=self._now,
            updated_at=issue.updated_at,
            has_agent=issue.assignee_agent_id is not None,
            has_person=issue.assignee_user_id is not None,
            paused_for=(agent.pause_reason or "manual") if agent and agent.status == "paused" else None,
            live_run=live_run(runs) if runs else None,
            last_run=last,
            failure=failure,
            over_budget=over_budget,
            blocked_on=issue.agent_waits_for,
            question=questions[0].prompt if questions else None,
            approval=approvals[0].prompt if approvals else None,
            has_commits=self._has_commits(branch),
            unknown_because=self._branches.problem,
            landed=self._landing_words(issue, receipt) if receipt else None,
            bypass=self._bypasses[issue.id].words if issue.id in self._bypasses else None,
            lost=f"{self._base} no longer has the commit that it landed as"
            if issue.id in self._lost
            else None,
            landed_elsewhere=self._landed_elsewhere(issue, branch),
            elsewhere=self._elsewhere(issue, branch),
            undone_elsewhere=self._undone_elsewhere(issue, branch, last) if self._shared else None,
            pull_request=self._pull_request(issue, branch),
            teammates_pull=self._teammates_pull(issue, branch),
            history=self._is_history(issue),
            accepted=accepted is not None and accepted.after_run == (last.id if last else ""),
            held=issue.id in self._holds,
            freed_at=max((*landings, *closings), default=None),
            waits_for=tuple(blocker.key for blocker in blockers if not blocker.resolved and not blocker.dead),
            dead_blockers=tuple(blocker.key for blocker in blockers if blocker.dead),
        )

    def _landing_words(self, issue: Issue, receipt: Receipt) -> str:
        won = f"won by {receipt.key}; " if issue.id in self._races else ""
        return f"{won}merged into {receipt.base} at {receipt.commit[:7]}"

    def _receipt(self, issue: Issue, branch: str | None) -> Receipt | None:
        """None too when work went on after the landing, since that work is not merged."""
        receipt = self._receipts.get(issue.id)
        went_on = receipt and self._has_commits(branch) and self._branches.tips[branch or ""] != receipt.tip
        return None if went_on or issue.id in self._bypasses else receipt

    def _pull_request(self, issue: Issue, branch: str | None) -> PullRequest | None:
        found = self._pull_requests.get(issue.id)
        current = found and found.state == "open" and found.tip == self._branches.tips.get(branch or "")
        return found if found and (current or found.state == "merged") else None

    def _teammates_pull(self, issue: Issue, branch: str | None) -> PullRequest | None:
        shared = self._shared.get(issue.id)
        if not shared or not (pull := shared.pull_request) or self._has_own_work(issue, branch):
            return None
        return pull if pull.state == "open" and issue.id not in self._receipts else None

    def _pull_link(self, issue: Issue, branch: str | None) -> PullLink | None:
        pull = self._pull_requests.get(issue.id) or self._teammates_pull(issue, branch)
        return PullLink(pull.number, pull.url, pull.state, pull.checks) if pull else None

    def _failure(self, run: Run) -> tuple[str | None, bool]:
        record = self._office.store.get(RunRecord, run.id)
        # The launcher may stop a run through Paperclip, which then calls it cancelled.
        kind = record.failure.kind if record and record.failure else None
        if record and kind == "budget":
            return _budget_stop(self._office, record.task_id, run), True
        if run.failed or kind not in (None, "stopped"):
            return explain(self._office.store, run), False
        return None, False

    def _checkout(self, issue: Issue) -> tuple[str | None, Path | None]:
        if issue.id in self._races:
            return None, None
        if (plan := self._plans.get(issue.id)) and plan.has_replaced_its_task:
            return None, None  # What its branch may hold from before is not to land.
        workspace = self._server.workspaces.get(issue.execution_workspace_id or "")
        if workspace and workspace.branch_name not in (None, "", self._base) and not self._borrows(issue):
            branch, path = str(workspace.branch_name), Path(workspace.cwd or "")
            if not workspace.cwd or not (path / ".git").exists():
                path = self._office.worktree_path(issue.key)
        elif (branch := self._prefix + issue.key) in self._branches.tips:
            path = self._office.worktree_path(issue.key)
        else:
            receipt = self._receipts.get(issue.id)
            return (receipt.branch or None) if receipt else None, None
        return branch, path if branch in self._branches.tips and (path / ".git").exists() else None

    def _borrows(self, issue: Issue) -> bool:
        """Paperclip links a subtask to its parent's worktree. The commits there are not the subtask's."""
        workspace = self._server.workspaces.get(issue.execution_workspace_id or "")
        branch = (workspace.branch_name if workspace and issue.parent_id else None) or ""
        return branch.startswith(BRANCH_PREFIXES) and branch != self._prefix + issue.key

    def _has_commits(self, branch: str | None) -> bool | None:
        if branch is None:
            return False
        return None if self._branches.unmerged is None else branch in self._branches.unmerged

    def _is_history(self, issue: Issue) -> bool:
        return (issue.completed_at or issue.updated_at) < self._office.binding.adopted_at

    def _blockers(self, issue: Issue) -> tuple[Blocker, ...]:
        found = []
        for related in issue.blocked_by:
            own = self._server.issues.get(related.id)
            status = own.status if own else related.status
            resolved, dead = related.id in self._receipts, status == "cancelled"
            if status == "done" and not resolved:
                empty = own is not None and self._ended_empty(own)
                resolved = own is None or (empty and (self._is_history(own) or own.id in self._accepted))
                dead = empty and related.id not in self._damaged
                # An agent starts from the base of the project's own folder, whatever this clone has.
                if own and issue.assignee_agent_id and self._office.binding.elsewhere:
                    resolved = resolved or bool(self._landed_elsewhere(own, None))
            key = related.identifier or related.id
            found.append(Blocker(related.id, key, related.title, resolved, dead and not resolved))
        return tuple(found)

    def _ended_empty(self, issue: Issue) -> bool:
        branch = self._checkout(issue)[0]
        away = self._landed_elsewhere(issue, branch) or (
            not self._is_history(issue) and self._elsewhere(issue, branch)
        )
        return (
            not away
            and issue.id not in self._races
            and issue.id not in self._lost
            and issue.id not in self._bypasses
            and not live_run(self._server.runs.get(issue.id, ()))
            and self._has_commits(branch) is False
        )

    def _held_for(self, issue: Issue) -> str:
        if not (hold := self._holds.get(issue.id)):
            return ""
        agent = self._server.agents.get(hold.agent_id or "")
        if agent:
            return agent.name
        return "" if hold.agent_id else "me"

    def _assignee(self, issue: Issue) -> str:
        if issue.assignee_agent_id:
            agent = self._server.agents.get(issue.assignee_agent_id)
            return agent.name if agent else "another project's agent"
        if issue.assignee_user_id:
            ours = self._office.embedded or issue.assignee_user_id == self._office.user_id
            return "me" if ours else "a teammate"
        return ""

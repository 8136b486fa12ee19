"""A project's tasks, kept current by fetching only what changed."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import timedelta

from office.agents.team import team
from office.context import Office
from office.paperclip import issues, projects, requests, runs
from office.paperclip.events import Event
from office.paperclip.models import Issue, Run
from office.records.sharing import FromElsewhere
from office.tasks import sharing
from office.tasks.assemble import Assembler, Branches, ServerView, board_order, read_branches
from office.tasks.model import Snapshot
from office.tasks.shared_landings import confirm_landings

# A write may be stamped before one that we have seen, and still be committed after it.
_OVERLAP = timedelta(seconds=2)


@dataclass
class Wanted:
    """What to fetch again."""

    everything: bool = False
    issues: bool = False
    runs: bool = False
    agents: bool = False
    approvals: bool = False
    questions: set[str] = field(default_factory=set)

    @classmethod
    def poll(cls) -> "Wanted":
        return cls(issues=True, runs=True, agents=True, approvals=True)

    @property
    def is_poll(self) -> bool:
        """Whether it asks about all that may have changed."""
        return self.everything or (self.issues and self.runs and self.agents and self.approvals)

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def add(self, event: Event) -> None:
        action, details = str(event.payload.get("action", "")), event.payload.get("details")
        if event.type in ("heartbeat.run.queued", "heartbeat.run.status"):
            self.issues = self.runs = True
        elif event.type == "agent.status" or action.startswith(("agent.", "budget.")):
            self.agents = True
        elif action == "issue.deleted" or _takes_out_of_list(details):
            self.everything = True
        elif "approval" in action:
            self.approvals = self.issues = True
        elif action.startswith("issue."):
            self.issues = True
            if "interaction" in action or "comment" in action:
                self.questions.add(str(event.payload.get("entityId")))


def _takes_out_of_list(details: object) -> bool:
    """A task that was hidden or moved to another project is in no list of what changed here."""
    changes = details.get("changes") if isinstance(details, dict) else None
    return isinstance(changes, dict) and not changes.keys().isdisjoint(("hiddenAt", "projectId"))


class TaskFeed:
    """Not for two threads at once. When a fetch fails, what was known stays."""

    def __init__(self, office: Office) -> None:
        self.office = office
        self._view = ServerView()
        self._runs: dict[str, Run] = {}
        self.loaded = False
        self._branches: tuple[object, Branches] | None = None

    def refresh(self, wanted: Wanted | None = None) -> Snapshot:
        """Without `wanted`, ask about all that may have changed. An empty one asks the server nothing."""
        wanted = Wanted.poll() if wanted is None else wanted
        everything = wanted.everything or not self.loaded
        changed = self._fetch_issues(everything) if everything or wanted.issues else set()
        if everything or wanted.runs:
            changed |= self._fetch_runs(everything)
        if everything or wanted.agents:
            self._view.agents = {agent.id: agent for agent in team(self.office)}
        if everything or wanted.approvals:
            self._view.approvals = requests.pending_approvals(self.office.api, self.office.company_id)
        if not self.office.embedded and (changed or everything):
            sharing.take_in_changed(self.office, self._view.issues.values())
        self._fetch_workspaces()
        self._fetch_questions(changed | wanted.questions, everything)
        self.loaded = True
        return self._snapshot()

    def _fetch_issues(self, everything: bool) -> set[str]:
        office, known = self.office, self._view.issues
        newest = None if everything else max((issue.updated_at for issue in known.values()), default=None)
        found = issues.list_issues(
            office.api, office.company_id, office.project_id, newest and newest - _OVERLAP
        )
        changed = {issue.id for issue in found if known.get(issue.id) != issue}
        self._view.issues = ({} if everything else known) | {issue.id: issue for issue in found}
        return changed

    def _fetch_runs(self, everything: bool) -> set[str]:
        """Returns the tasks whose runs changed."""
        known = self._runs
        back_to = min((run.created_at for run in known.values() if run.live), default=None)
        back_to = back_to or max((run.created_at for run in known.values()), default=None)
        since = None if everything or back_to is None else back_to - _OVERLAP
        found = runs.list_runs(self.office.api, self.office.company_id, since)
        changed = {run.task_id for run in found if run.id not in known or known[run.id].status != run.status}
        self._runs = ({} if everything else known) | {run.id: run for run in found}
        by_task = defaultdict(list)
        for run in sorted(self._runs.values(), key=lambda run: run.created_at, reverse=True):
            by_task[run.task_id or ""].append(run)
        self._view.runs = {task_id: tuple(group) for task_id, group in by_task.items()}
        return set(filter(None, changed))

    def _fetch_workspaces(self) -> None:
        view, office = self._view, self.office
        named = (issue.execution_workspace_id for issue in view.issues.values())
        if any(name and name not in view.workspaces for name in named):
            found = projects.list_task_workspaces(office.api, office.company_id, office.project_id)
            view.workspaces = {workspace.id: workspace for workspace in found}

    def _fetch_questions(self, changed: Iterable[str], everything: bool) -> None:
        known = {} if everything else self._view.questions
        for task_id in changed:
            known.pop(task_id, None)
        self._view.questions = {
            issue.id: known[issue.id]
            if issue.id in known
            else requests.pending_interactions(self.office.api, issue.id)
            for issue in self._view.issues.values()
            if may_have_question(issue, self._view.runs.get(issue.id, ()))
        }

    def _snapshot(self) -> Snapshot:
        stamp = (self.office.repo.refs_stamp(), self.office.base, self.office.store.stamp(FromElsewhere))
        if self._branches is None or self._branches[0] != stamp or self._branches[1].problem:
            confirm_landings(self.office)
            self._branches = (stamp, read_branches(self.office))
        view = self._view
        assembler = Assembler(self.office, view, self._branches[1])
        tasks = sorted(map(assembler.task, view.issues.values()), key=board_order)
        ours = sorted(
            (run for task in tasks for run in task.runs), key=lambda run: run.created_at, reverse=True
        )
        return Snapshot(tasks, ours, list(view.agents.values()), assembler.holds_until)


def may_have_question(issue: Issue, its_runs: tuple[Run, ...]) -> bool:
    if issue.status in ("done", "cancelled") or any(run.status == "running" for run in its_runs):
        return False
    return bool(its_runs) or issue.status in ("in_review", "blocked")

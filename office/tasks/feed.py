"""A project's tasks, kept current by fetching only what changed."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from office.agents.membership import team
from office.context import Office
from office.paperclip import issues, projects, requests, runs
from office.paperclip.events import Event
from office.paperclip.models import Agent, Issue, Run
from office.records.branches import RunWatch
from office.records.landing import Undone
from office.records.sharing import FromElsewhere
from office.tasks import sharing
from office.tasks.assemble import RECORD_KINDS, Assembler, ServerView
from office.tasks.branches import Branches, read_branches
from office.tasks.dormancy import Awake, ties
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


class _Survey(NamedTuple):
    """What the last look at every task leaves for a glance."""

    assembler: Assembler
    awake: Awake


class TaskFeed:
    """Not for two threads at once. When a fetch fails, what was known stays."""

    def __init__(self, office: Office) -> None:
        self.office = office
        self._view = ServerView()
        self._runs: dict[str, Run] = {}
        self._live_runs: dict[str, Run] = {}
        self._newest_issue: datetime | None = None
        self._newest_run: datetime | None = None
        self.loaded = False
        self._branches: tuple[object, Branches] | None = None
        self._survey: _Survey | None = None  # None too once there is news that may concern any task.
        self._surveyed_at: object = None

    def refresh(self, wanted: Wanted | None = None) -> Snapshot:
        """Without `wanted`, ask about all that may have changed. An empty one asks the server nothing."""
        self._survey = None
        self._fetch(Wanted.poll() if wanted is None else wanted)
        return self._snapshot()

    def glance(self, wanted: Wanted, task_ids: Iterable[str] = ()) -> Snapshot | None:
        """Only these tasks, and those that may differ from a dormant one of the last `refresh`.

        None when that could be any. What was wanted has been fetched all the same.
        """
        self._fetch(wanted)
        if not (survey := self._survey) or self._surveyed_at != self._local_stamp():
            return None
        survey.awake.wake(task_ids)
        return survey.assembler.snapshot(filter(None, map(self._view.issues.get, survey.awake.ids)))

    def _fetch(self, wanted: Wanted) -> None:
        view, everything = self._view, wanted.everything or not self.loaded
        changed = self._fetch_issues(everything) if everything or wanted.issues else set()
        if everything or wanted.runs:
            changed |= self._fetch_runs(everything)
        if everything or wanted.agents:
            self._fetch_agents()
        if everything or wanted.approvals:
            view.approvals = requests.pending_approvals(self.office.api, self.office.company_id)
            self._survey = None
        if not self.office.embedded and (changed or everything):
            sharing.take_in_changed(self.office, view.issues.values())
        self._wake(wanted.questions)
        concerned = self._survey.awake.ids if self._survey else view.issues.keys()
        among = [view.issues[each] for each in concerned if each in view.issues]
        self._fetch_workspaces(among)
        self._fetch_questions(among, changed | wanted.questions, everything)
        self.loaded = True

    def _fetch_issues(self, everything: bool) -> set[str]:
        office, known = self.office, self._view.issues
        newest = None if everything else self._newest_issue
        found = issues.list_issues(
            office.api, office.company_id, office.project_id, newest and newest - _OVERLAP
        )
        changed = [issue for issue in found if known.get(issue.id) != issue]
        if everything or any(ties(known.get(issue.id)) != ties(issue) for issue in changed):
            self._survey = None
        if everything:
            known.clear()
        known.update((issue.id, issue) for issue in found)
        self._newest_issue = max(filter(None, (newest, *(each.updated_at for each in found))), default=None)
        self._wake(issue.id for issue in changed)
        return {issue.id for issue in changed}

    def _fetch_runs(self, everything: bool) -> set[str]:
        """Returns the tasks whose runs changed."""
        known, newest = self._runs, None if everything else self._newest_run
        back_to = min((run.created_at for run in self._live_runs.values()), default=newest)
        since = None if everything or back_to is None else back_to - _OVERLAP
        found = runs.list_runs(self.office.api, self.office.company_id, since)
        changed = [run for run in found if run.id not in known or known[run.id].status != run.status]
        if any(not run.live for run in changed):  # Its branch may have been merged meanwhile.
            self._survey = None
        if everything:
            self._runs, self._live_runs, self._view.runs = {}, {}, {}
        self._take_runs([run for run in found if self._runs.get(run.id) != run])
        self._newest_run = max(filter(None, (newest, *(run.created_at for run in found))), default=None)
        return {run.task_id for run in changed if run.task_id}

    def _take_runs(self, news: list[Run]) -> None:
        by_task: dict[str, dict[str, Run]] = defaultdict(dict)
        for run in news:
            self._runs[run.id] = by_task[run.task_id or ""][run.id] = run
        self._live_runs = {
            run.id: run for run in (*self._live_runs.values(), *news) if self._runs[run.id].live
        }
        for task_id, fetched in by_task.items():
            its = {run.id: run for run in self._view.runs.get(task_id, ())} | fetched
            self._view.runs[task_id] = tuple(
                sorted(its.values(), key=lambda run: run.created_at, reverse=True)
            )
        self._wake(by_task)

    def _wake(self, task_ids: Iterable[str]) -> None:
        if self._survey:
            self._survey.awake.wake(task_ids)

    def _fetch_agents(self) -> None:
        before, self._view.agents = self._view.agents, {agent.id: agent for agent in team(self.office)}
        if _names(before) != _names(self._view.agents):
            self._survey = None

    def _fetch_workspaces(self, among: list[Issue]) -> None:
        view, office = self._view, self.office
        named = (issue.execution_workspace_id for issue in among)
        if any(name and name not in view.workspaces for name in named):
            found = projects.list_task_workspaces(office.api, office.company_id, office.project_id)
            view.workspaces = {workspace.id: workspace for workspace in found}

    def _fetch_questions(self, among: list[Issue], changed: Iterable[str], everything: bool) -> None:
        view = self._view
        if everything:
            view.questions = {}
        for task_id in changed:
            view.questions.pop(task_id, None)
        for issue in among:
            if not may_have_question(issue, view.runs.get(issue.id, ())):
                view.questions.pop(issue.id, None)
            elif issue.id not in view.questions:
                view.questions[issue.id] = requests.pending_interactions(self.office.api, issue.id)

    def _snapshot(self) -> Snapshot:
        local = self._local_stamp()
        stamp = (local[0], self.office.store.stamp(FromElsewhere))
        if self._branches is None or self._branches[0] != stamp or self._branches[1].problem:
            confirm_landings(self.office)
            self._branches = (stamp, read_branches(self.office))
        assembler = Assembler(self.office, self._view, self._branches[1])
        snapshot = assembler.snapshot(self._view.issues.values())
        # Two writes within one tick of the clock leave one stamp, so a stamp counts only when seen again.
        if local == self._surveyed_at and not self._branches[1].problem:
            self._survey = _Survey(assembler, Awake(snapshot.tasks, self._view.issues))
        self._surveyed_at = local
        return snapshot

    def _local_stamp(self) -> tuple[object, object]:
        office = self.office
        return (office.repo.refs_stamp(), office.base), office.store.stamp(*RECORD_KINDS, Undone, RunWatch)


def _names(agents: dict[str, Agent]) -> dict[str, str]:
    return {agent.id: agent.name for agent in agents.values()}


def may_have_question(issue: Issue, its_runs: tuple[Run, ...]) -> bool:
    if issue.status in ("done", "cancelled") or any(run.status == "running" for run in its_runs):
        return False
    return bool(its_runs) or issue.status in ("in_review", "blocked")

"""A task as every pane and command sees it."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import msgspec

from office.paperclip.models import PRIORITIES, Agent, Approval, Interaction, Run
from office.records.gate import Sensitive
from office.records.keeper import Activity
from office.records.landing import Review
from office.tasks.plan_progress import PlanProgress
from office.tasks.state import Group, State

_STALLED = (State.FAILED, State.STOPPED, State.OVER_BUDGET, State.NOTHING_COMMITTED, State.RETRYING)
# All else that an attempt needs is weighed in its race, which asks the person once.
_OWN_NEEDS = (
    State.QUESTION,
    State.APPROVAL,
    State.SILENT,
    State.BYPASSED,
    State.UNKNOWN,
    State.PULL_REQUEST_DUE,
)
_STATE_ORDER = {state: at for at, state in enumerate(State)}
_PRIORITY_ORDER = {priority: at for at, priority in enumerate(PRIORITIES)}
_STATUS_WORDS = {"cancelled": "gone", "in_progress": "in progress", "in_review": "in review"}


class Blocker(msgspec.Struct, frozen=True):
    id: str
    key: str
    title: str
    resolved: bool  # Its work is on the base, or it is outside this office and done.
    dead: bool  # It ended with nothing to merge.


class PullLink(msgspec.Struct, frozen=True):
    number: int
    url: str
    state: str
    checks: str


class Task(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    key: str
    title: str
    description: str  # As typed.
    status: str  # Paperclip's word.
    state: State
    created_at: datetime
    updated_at: datetime
    reason: str = ""  # Why it is in that state, in a phrase.
    description_cut: bool = False  # Lists hold only its start; `get_task` has all of it.
    number: int = 0
    priority: str = "medium"
    agent_id: str | None = None
    assignee: str = ""  # An agent's name, "me", "a teammate", or nothing.
    merged: bool = False
    branch: str | None = None
    tip: str | None = None  # None: this repository has no such branch.
    has_commits: bool = False  # Over the base.
    worktree: Path | None = None
    base: str | None = None
    borrows_workspace: bool = False  # Paperclip has linked it to its parent's worktree.
    runs: tuple[Run, ...] = ()  # Newest first.
    blockers: tuple[Blocker, ...] = ()
    held: bool = False  # office starts it once its blockers are merged.
    held_for: str = ""  # Who gets it then.
    questions: tuple[Interaction, ...] = ()
    approvals: tuple[Approval, ...] = ()
    verify: str | None = None
    elsewhere: str | None = None  # Where its branch is, when that is not this repository.
    pull_request: PullLink | None = None  # Its own or a teammate's, until the base here has it.
    # From a teammate's office. They count at the gate once they are confirmed.
    unconfirmed_verify: str | None = None
    unconfirmed_review: Review | None = None
    parent: str | None = None  # Its key.
    plan: PlanProgress | None = None
    proposed: bool = False  # An agent filed it, as a step of its parent's plan that waits for approval.
    land: Literal["ask", "auto"] = "ask"
    attempts: tuple[str, ...] | None = None  # Their ids. None: it is no race.
    race_started: bool = False  # All of its attempts are handed over.
    race_id: str | None = None  # Of the race in which it is, or was, an attempt.
    racing: bool = False  # That race is open, or has yet to cancel its losers.
    # The rest is filled in by `office.status`, but for the check of a change that has landed.
    recommended: str | None = None  # Of a race: an attempt's key.
    stalled_attempts: tuple[str, ...] = ()  # Of a race: the keys of those that a retry would continue.
    asking: tuple[str, ...] = ()  # Of a race: the keys of the attempts that need the person themselves.
    check: Literal["passed", "failed", "none", "running"] | None = None
    conflicts: tuple[str, ...] = ()
    overlaps: tuple[str, ...] = ()  # The keys of the open changes that it will conflict with.
    sensitive: tuple[Sensitive, ...] = ()
    activity: Activity | None = None  # What the keeper is doing with it.
    place: int = 0  # In the queue, from 1.

    @property
    def live_run(self) -> Run | None:
        return live_run(self.runs)

    @property
    def last_run(self) -> Run | None:
        """The newest run, live or not. A withdrawn one has no log, so it counts only if all are."""
        return min(self.runs, key=lambda run: run.withdrawn, default=None)

    @property
    def waits_for(self) -> list[str]:
        """The keys of the blockers whose work is not on the base."""
        return [blocker.key for blocker in self.blockers if not blocker.resolved]

    @property
    def pending_blockers(self) -> list[Blocker]:
        """Those that may still be merged."""
        return [blocker for blocker in self.blockers if not blocker.resolved and not blocker.dead]

    @property
    def stalled(self) -> bool:
        """Its agent has stopped short, and would go on if told to."""
        return self.state in _STALLED

    @property
    def stranded(self) -> bool:
        """Its run failed."""
        return self.state in (State.FAILED, State.OVER_BUDGET, State.RETRYING)

    @property
    def is_delivered(self) -> bool:
        """Its change is on the base, or in a pull request."""
        return self.merged or self.state in (State.PULL_REQUEST, State.PULL_REQUEST_DUE)

    @property
    def group(self) -> Group:
        if self.racing and self.state.group is Group.NEEDS_YOU and self.state not in _OWN_NEEDS:
            return Group.IN_PROGRESS
        if self.state is State.UNDONE and not self.tip:  # It needs whoever has the change.
            return Group.IN_PROGRESS
        return self.state.group

    @property
    def needs_you(self) -> bool:
        return self.group is Group.NEEDS_YOU

    @property
    def closed(self) -> bool:
        return self.status in ("done", "cancelled")

    @property
    def why_not_split(self) -> str | None:
        """Why no planner can be asked to split it."""
        if self.plan:
            return f"{self.key} has a plan already."
        if self.attempts is not None or self.race_id:
            return f"{self.key} is a race, or part of one."
        if self.place:
            return f"{self.key} is in the queue."
        return f"{self.key} is {self.state.value}." if self.group is Group.DONE else None

    @property
    def status_word(self) -> str:
        return _STATUS_WORDS.get(self.status, self.status)

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "key": self.key,
            "title": self.title,
            "description": self.description,
            "description_cut": self.description_cut,
            "status": self.status,
            "state": self.state.value,
            "reason": self.reason,
            "needs_you": self.needs_you,
            "priority": self.priority,
            "assignee": self.assignee or None,
            "blockers": [blocker.key for blocker in self.blockers],
            "verify": self.verify,
            "merged": self.merged or self.state is State.MERGED_ELSEWHERE,
            "worktree": str(self.worktree) if self.worktree else None,
            "branch": self.branch,
            "base": self.base,
            "check": self.check,
            "parent": self.parent,
            "land": self.land,
            "overlaps": list(self.overlaps),
            "pull_request": msgspec.to_builtins(self.pull_request),
        }


def live_run(runs: tuple[Run, ...]) -> Run | None:
    """The run that is under way, else one that is queued."""
    live = [run for run in runs if run.live]
    return next((run for run in live if run.status == "running"), live[0] if live else None)


def last_ended(runs: tuple[Run, ...]) -> Run | None:
    return next((run for run in runs if not run.live and not run.withdrawn), None)


def runs_of(tasks: Iterable[Task]) -> list[Run]:
    """Newest first."""
    return sorted((run for task in tasks for run in task.runs), key=lambda run: run.created_at, reverse=True)


def board_order(task: Task) -> tuple[int, float, int]:
    if task.group is Group.DONE:
        return (len(_STATE_ORDER), -task.updated_at.timestamp(), -task.number)
    # An attempt that waits for its race stands with what is in progress.
    state = task.state if task.group is task.state.group else State.CHECKING
    return (_STATE_ORDER[state], task.place or _PRIORITY_ORDER.get(task.priority, 2), task.number)


@dataclass(frozen=True)
class Snapshot:
    """A project at one moment."""

    tasks: list[Task]  # In the order of `State`, then by priority; finished ones newest first.
    runs: list[Run]  # Newest first.
    agents: list[Agent]
    holds_until: datetime | None = None  # When time alone changes a task's state.
    base_problem: str | None = None  # The base fails its own check, or a pass of it would prove nothing.
    keeper_problem: str | None = None  # Why the keeper is not working.
    queue_problem: str | None = None  # Why nothing can be approved or landed.

    @cached_property
    def by_id(self) -> dict[str, Task]:
        return {task.id: task for task in self.tasks}

    def find(self, key: str) -> Task | None:
        wanted = key.strip().upper()
        return self.by_id.get(key) or next((task for task in self.tasks if task.key == wanted), None)

    @property
    def running(self) -> int:
        return sum(run.status == "running" for run in self.runs)

    @property
    def queue(self) -> list[Task]:
        return sorted((task for task in self.tasks if task.place), key=lambda task: task.place)

    @property
    def needs_you(self) -> list[Task]:
        return [task for task in self.tasks if task.needs_you]

"""A task's states, and which one its runs put it in. Paperclip's status alone misleads.

A finished change is `not checked` here. `office.status` knows the gate, and has the last word.
"""

from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

import msgspec

from office.base.clock import local_time
from office.paperclip.models import Run
from office.records.remotes import PullRequest

# A live run that has printed nothing for this long needs a look.
SILENCE = timedelta(minutes=10)
# How long Paperclip may take to queue a run, after a task is assigned or after a run that left it open.
START_GRACE = timedelta(seconds=60)
FOLLOW_UP_GRACE = timedelta(seconds=10)


class Group(StrEnum):
    NEEDS_YOU = "Needs you"
    IN_PROGRESS = "In progress"
    TODO = "Todo"
    DONE = "Done"


class State(StrEnum):
    """In the order in which Board shows them. The value is the word on screen and in JSON."""

    BYPASSED = "bypassed the gate"
    QUESTION = "question"
    APPROVAL = "approval"
    PLAN_READY = "plan ready"
    FAILED = "failed"
    SILENT = "silent"
    OVER_BUDGET = "over budget"
    CHECK_FAILED = "check failed"
    CONFLICTS = "conflicts"
    REVIEW_BLOCKS = "review blocks"
    UNCOMMITTED = "uncommitted"
    REFUSED = "refused"
    PICK_ONE = "pick one"
    READY = "ready to merge"
    NOT_CHECKED = "not checked"
    UNDONE = "undone"
    PULL_REQUEST_DUE = "pr needs you"
    NOTHING_COMMITTED = "nothing committed"
    BLOCKER_GONE = "blocker gone"
    STOPPED = "stopped"
    UNKNOWN = "unknown"
    LANDING = "landing"
    CHECKING = "checking"
    RUNNING = "running"
    UNDER_WAY = "under way"
    RETRYING = "retrying"
    BY_HAND = "by hand"
    PULL_REQUEST = "pull request"
    ELSEWHERE = "elsewhere"
    QUEUED = "queued"
    WAITING = "waiting"
    PAUSED = "paused"
    TODO = "todo"
    MERGED = "merged"
    MERGED_ELSEWHERE = "merged elsewhere"
    CLOSED = "closed"
    GONE = "gone"

    @property
    def group(self) -> Group:
        return _GROUPS.get(self, Group.NEEDS_YOU)


_GROUPS = {
    **dict.fromkeys((State.LANDING, State.CHECKING, State.UNDER_WAY), Group.IN_PROGRESS),
    **dict.fromkeys(
        (State.RUNNING, State.RETRYING, State.BY_HAND, State.PULL_REQUEST, State.ELSEWHERE), Group.IN_PROGRESS
    ),
    **dict.fromkeys((State.QUEUED, State.WAITING, State.PAUSED, State.TODO), Group.TODO),
    **dict.fromkeys((State.MERGED, State.MERGED_ELSEWHERE, State.CLOSED, State.GONE), Group.DONE),
}


_OF_AN_AGENT = (
    *(State.QUESTION, State.APPROVAL, State.FAILED, State.OVER_BUDGET),
    *(State.STOPPED, State.QUEUED, State.PAUSED),
)


class Facts(msgspec.Struct, kw_only=True):
    """What Paperclip, git and office's records say about one task."""

    status: str
    now: datetime
    updated_at: datetime
    has_agent: bool = False
    has_person: bool = False
    paused_for: str | None = None  # Why its agent is paused.
    live_run: Run | None = None
    last_run: Run | None = None  # The newest that has ended.
    failure: str | None = None  # Why `last_run` failed.
    over_budget: bool = False  # The failure was a budget stop.
    blocked_on: str | None = None  # What its agent said that it waits for.
    question: str | None = None
    approval: str | None = None
    has_commits: bool | None = False  # Over the base. None: git could not say.
    unknown_because: str = ""
    landed: str | None = None  # "merged into BASE at SHA"
    bypass: str | None = None  # How its run moved the base.
    lost: str | None = None  # The base was rewritten, and its landing has yet to be traced.
    landed_elsewhere: str | None = None  # As a teammate's receipt has it. The base here lacks it.
    elsewhere: str | None = None  # Where its branch is, when that is not this repository.
    pull_request: PullRequest | None = None  # One that is merged, or open with the change as it is now.
    teammates_pull: PullRequest | None = None  # One that is open.
    undone_elsewhere: str | None = None
    history: bool = False  # Closed before the folder was adopted.
    accepted: bool = False  # As finished, without code.
    held: bool = False  # office is to start it once its blockers have landed.
    freed_at: datetime | None = None  # When the last of them did.
    waits_for: tuple[str, ...] = ()  # Blockers that may still be merged.
    dead_blockers: tuple[str, ...] = ()  # Blockers that will not be.


class Verdict(NamedTuple):
    state: State
    reason: str = ""
    holds_until: datetime | None = None  # When time alone changes it.


def work_out(facts: Facts) -> Verdict:
    if facts.live_run:
        return _while_running(facts, facts.live_run)
    if facts.bypass:
        return Verdict(State.BYPASSED, facts.bypass)
    if facts.landed:
        return Verdict(State.MERGED, facts.landed)
    if facts.lost:
        return Verdict(State.UNKNOWN, facts.lost)
    if facts.landed_elsewhere:
        return Verdict(State.MERGED_ELSEWHERE, facts.landed_elsewhere)
    if facts.status == "cancelled":
        return Verdict(State.GONE, "cancelled; its branch is kept" if facts.has_commits else "cancelled")
    verdict, pull = _by_its_runs(facts), facts.pull_request or facts.teammates_pull
    if pull and (pull.state == "merged" or not _has_gone_on(facts, pull, verdict)):
        due = pull.state == "merged" or (pull.checks == "failing" and pull is facts.pull_request)
        return Verdict(State.PULL_REQUEST_DUE if due else State.PULL_REQUEST, pull.text)
    if facts.undone_elsewhere and verdict.state not in _OF_AN_AGENT:
        return Verdict(State.UNDONE, facts.undone_elsewhere)
    return verdict


def _has_gone_on(facts: Facts, pull: PullRequest, verdict: Verdict) -> bool:
    """Its agent was given more to do after the push, and has not finished that."""
    ran_since = facts.last_run is not None and facts.last_run.created_at > pull.gated.landed_at
    return verdict.state in _OF_AN_AGENT and (ran_since or verdict.state is State.QUEUED)


def _by_its_runs(facts: Facts) -> Verdict:
    if facts.status == "done":
        return _when_done(facts)
    if facts.question:
        return Verdict(State.QUESTION, facts.question)
    if facts.approval:
        return Verdict(State.APPROVAL, facts.approval)
    if facts.dead_blockers and (facts.held or not facts.has_commits):
        return Verdict(State.BLOCKER_GONE, f"{', '.join(facts.dead_blockers)} ended with nothing to merge")
    if facts.held or (facts.waits_for and facts.has_agent and not facts.last_run):
        return _while_held(facts)
    if facts.has_agent and facts.status != "backlog":
        return _with_idle_agent(facts)
    if facts.has_commits is None:
        return Verdict(State.UNKNOWN, facts.unknown_because)
    if facts.has_commits:
        return Verdict(State.NOT_CHECKED)
    if facts.elsewhere and facts.status not in ("backlog", "todo"):
        return Verdict(State.ELSEWHERE, f"its change is in {facts.elsewhere}")
    if facts.has_person and (facts.waits_for or facts.status not in ("backlog", "todo")):
        return Verdict(State.BY_HAND, "no commits yet")
    return Verdict(State.TODO, "not started" if facts.has_agent or facts.has_person else "not assigned")


def _while_running(facts: Facts, run: Run) -> Verdict:
    if run.status == "scheduled_retry":
        when = f" at {local_time(run.scheduled_retry_at)}" if run.scheduled_retry_at else ""
        return Verdict(State.RETRYING, f"{facts.failure or 'The last run did not finish.'} Next try{when}.")
    if run.status == "queued":
        return Verdict(State.QUEUED, "waits for its agent")
    last_heard = run.last_output_at or run.started_at or run.created_at
    if facts.now >= last_heard + SILENCE:
        return Verdict(State.SILENT, f"no output since {local_time(last_heard)}")
    return Verdict(State.RUNNING, "", last_heard + SILENCE)


def _while_held(facts: Facts) -> Verdict:
    if facts.waits_for:
        return Verdict(State.WAITING, f"starts when {', '.join(facts.waits_for)} is merged")
    due = max(facts.updated_at, facts.freed_at or facts.updated_at) + START_GRACE
    if facts.now < due:
        return Verdict(State.QUEUED, "its blockers have landed", due)
    return Verdict(State.STOPPED, "its blockers have landed, but it could not start; a retry says why")


def _when_done(facts: Facts) -> Verdict:
    if facts.has_commits is None:
        return Verdict(State.UNKNOWN, facts.unknown_because)
    if facts.has_commits:
        return Verdict(State.NOT_CHECKED)
    if facts.accepted:
        return Verdict(State.CLOSED, "accepted as finished, with nothing to merge")
    if facts.history:
        return Verdict(State.CLOSED, "closed before this folder was adopted")
    if facts.elsewhere:
        return Verdict(State.ELSEWHERE, f"done; its change is in {facts.elsewhere}, to be merged there")
    return Verdict(State.NOTHING_COMMITTED, "closed with no commit over the base")


def _with_idle_agent(facts: Facts) -> Verdict:
    """An open task of an agent that has nothing running."""
    last = facts.last_run
    ended = (last.finished_at or last.created_at) if last else None
    if facts.paused_for == "budget":
        return Verdict(State.OVER_BUDGET, "Paperclip paused its agent at the agent's budget")
    if facts.over_budget:
        return Verdict(State.OVER_BUDGET, facts.failure or "")
    untried = ended is None or (facts.status == "todo" and facts.updated_at > ended + FOLLOW_UP_GRACE)
    if facts.paused_for and (untried or not facts.failure):
        return Verdict(State.PAUSED, "its agent is paused")
    if untried and facts.status != "blocked" and facts.now < facts.updated_at + START_GRACE:
        return Verdict(State.QUEUED, "its run is about to start", facts.updated_at + START_GRACE)
    if last is None or ended is None:
        return Verdict(State.STOPPED, "assigned, but Paperclip started no run")
    if facts.failure:
        return Verdict(State.FAILED, facts.failure)
    if last.status == "cancelled":
        return Verdict(State.STOPPED, "its run was stopped")
    if facts.status == "blocked" and facts.waits_for:
        return _while_held(facts)
    if facts.blocked_on is not None:
        return Verdict(State.STOPPED, f"the agent is blocked: {facts.blocked_on}")
    if facts.status in ("todo", "in_progress") and facts.now < ended + FOLLOW_UP_GRACE:
        return Verdict(State.QUEUED, "its run ended and left it open", ended + FOLLOW_UP_GRACE)
    if facts.status == "in_review" and facts.now < (due := max(ended, facts.updated_at) + FOLLOW_UP_GRACE):
        return Verdict(State.QUEUED, "it has its answer, and goes on", due)
    if facts.has_commits is None:
        return Verdict(State.UNKNOWN, facts.unknown_because)
    if facts.has_commits:
        return Verdict(State.NOT_CHECKED, "the agent committed but did not close the task")
    if facts.elsewhere:
        return Verdict(State.STOPPED, f"the agent did not close the task; its change is in {facts.elsewhere}")
    return Verdict(State.STOPPED, "the agent stopped without a commit and did not close the task")

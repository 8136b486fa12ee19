"""What can be done with a task now, and why not the rest. Keys and JSON both ask here."""

from collections.abc import Callable
from typing import Literal, get_args

from office.tasks.model import Task
from office.tasks.state import Group, State

Action = Literal[
    "answer",
    "tell",
    "retry",
    "assign",
    "take",
    "cancel",
    "check",
    "review",
    "merge",
    "unqueue",
    "send-back",
    "undo",
    "land",
    "close",
    "pick",
    "plan",
]

# A merge of these would be refused, whatever a new check said.
_REFUSED = (State.CONFLICTS, State.UNCOMMITTED, State.NOTHING_COMMITTED, State.UNKNOWN)


def why_not(task: Task, action: Action) -> str | None:
    if task.attempts is not None and not task.merged and action in _RULES_OF_A_RACE:
        return _RULES_OF_A_RACE[action](task)
    if action == "undo":
        return None if task.merged or task.state is State.BYPASSED else f"{task.key} is not merged."
    if action == "plan":  # Also after its own change has landed, an agent's subtasks wait for approval.
        return _plan(task)
    return f"{task.key} is merged already." if task.merged else _RULES[action](task)


def available(task: Task) -> list[Action]:
    return [action for action in get_args(Action) if why_not(task, action) is None]


def as_json(task: Task) -> dict[str, object]:
    return {**task.to_json(), "actions": available(task)}


def _answer(task: Task) -> str | None:
    asks = task.questions or task.approvals or task.state is State.BLOCKER_GONE
    return None if asks else f"{task.key} asks nothing of you."


def _plan(task: Task) -> str | None:
    """Deciding on the steps that are proposed, or asking for some."""
    if task.plan is None or task.status == "cancelled":
        return task.why_not_split
    if task.live_run:
        return f"The agent of {task.key} is at work."
    undecided = task.plan.proposed or not task.plan.steps
    return None if undecided else f"The plan of {task.key} has started. Its steps are tasks now."


def _assign(task: Task) -> str | None:
    return task.plan.why_not_handed_over(task.key, by_hand=False) if task.plan else None


def _tell(task: Task) -> str | None:
    return None if task.agent_id else f"{task.key} is not with an agent. Assign it first."


def _retry(task: Task) -> str | None:
    if task.state is State.BLOCKER_GONE:
        return f"{task.key} needs your decision about its blocker."
    can = (task.stalled and task.agent_id) or (task.held and task.state is not State.WAITING)
    return None if can else f"{task.key} has not failed or stopped."


def _take(task: Task) -> str | None:
    if task.plan and (reason := task.plan.why_not_handed_over(task.key, by_hand=True)):
        return reason
    yours = task.assignee == "me" and task.worktree and not task.closed
    return f"{task.key} is yours already." if yours else None


def _cancel(task: Task) -> str | None:
    return f"{task.key} is cancelled already." if task.status == "cancelled" else None


def _close(task: Task) -> str | None:
    if task.plan and task.plan.whole and task.group is not Group.DONE:
        return f"{task.key} is a plan, which ends with its steps."
    if task.live_run:
        return f"{task.key} has a run that is live or queued."
    if task.has_commits:
        return f"{task.key} has commits, so merge it or cancel it."
    away = task.is_delivered or task.state in (State.ELSEWHERE, State.UNDONE)
    if task.group is Group.DONE or away or task.state in (State.UNKNOWN, State.BYPASSED):
        return f"{task.key} is {task.state.value}: {task.reason}."
    return None


def _review(task: Task) -> str | None:
    if task.activity and task.activity.step == "reviewing":
        return f"{task.key} is being reviewed."
    return None if task.has_commits else f"{task.key} has no commits on this machine."


def _check(task: Task) -> str | None:
    if task.live_run:
        return f"{task.key} has a run that is live or queued."
    if task.state is State.BYPASSED:
        return f"{task.key} bypassed the gate. Undo that first."
    if task.status == "cancelled":
        return f"{task.key} is cancelled."
    if not task.has_commits:
        return f"{task.key} has no commits on this machine."
    if task.conflicts:
        return f"{task.key} conflicts with {task.base}."
    return f"{task.key} is {task.state.value}: {task.reason}." if task.state in _REFUSED else None


def _merge(task: Task) -> str | None:
    return f"{task.key} is in the queue already." if task.place else _check(task)


def _unqueue(task: Task) -> str | None:
    return None if task.place else f"{task.key} is not in the queue."


def _send_back(task: Task) -> str | None:
    if not task.agent_id:
        return f"{task.key} has no agent to send it to. Assign one in Board."
    return None if task.tip else f"{task.key} has no change on this machine."


def _only_attempts(race: Task) -> str:
    return f"{race.key} is a race. That is done to one of its attempts, which Work compares."


def _retry_race(race: Task) -> str | None:
    can = race.stalled_attempts or (race.state is State.STOPPED and not race.race_started)
    return None if can else f"No attempt of {race.key} has failed or stopped."


def _pick(race: Task) -> str | None:
    if race.state in (State.LANDING, State.PULL_REQUEST):
        return f"{race.key} has its pick already. {race.reason}."
    return f"{race.key} is cancelled." if race.status == "cancelled" else None


_RULES: dict[Action, Callable[[Task], str | None]] = {
    "answer": _answer,
    "tell": _tell,
    "retry": _retry,
    "assign": _assign,
    "take": _take,
    "cancel": _cancel,
    "check": _check,
    "review": _review,
    "merge": _merge,
    "unqueue": _unqueue,
    "send-back": _send_back,
    "land": _cancel,
    "close": _close,
    "pick": lambda task: f"{task.key} is not a race.",
}
_RULES_OF_A_RACE: dict[Action, Callable[[Task], str | None]] = {
    **dict.fromkeys(
        ("tell", "assign", "take", "check", "review", "merge", "unqueue", "send-back", "close"),
        _only_attempts,
    ),
    "retry": _retry_race,
    "pick": _pick,
}

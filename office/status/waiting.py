"""Waiting for a task to come to rest."""

import time
from collections.abc import Callable

from office.base.errors import OfficeError
from office.context import Office
from office.status.feed import current, fresh_task
from office.status.judge import judged
from office.tasks.model import Snapshot, Task
from office.tasks.state import State

_EVERY_SECONDS = 0.5
_HELD_EVERY_SECONDS = 2.0


def at_rest(task: Task) -> bool:
    """Nothing more happens to it by itself: it is closed, or it needs a person."""
    if task.state is State.WAITING and task.has_commits and not task.held and task.land == "ask":
        return True  # It is finished. Only its landing waits for a blocker.
    if task.attempts is not None and (task.asking or task.state is State.RUNNING):
        return bool(task.asking)
    return not task.live_run and task.state not in (
        State.QUEUED,
        State.WAITING,
        State.CHECKING,
        State.LANDING,
    )


def plan_moves(task: Task, snapshot: Snapshot) -> bool:
    """Whether a plan goes on without a person. A step that needs one holds up what waits for it."""
    seen: set[str] = set()
    left = [task]
    while left:
        if (each := left.pop()).id in seen:
            continue
        seen.add(each.id)
        if each.plan and each.plan.due and not each.plan.problem:
            return True
        if each.state is State.UNDER_WAY:
            left += (step for step in snapshot.tasks if step.parent == each.key)
        elif each.state is State.WAITING:
            left += (snapshot.by_id[it.id] for it in each.pending_blockers if it.id in snapshot.by_id)
        elif not at_rest(each):
            return True
    return False


def _goes_on(office: Office, task: Task) -> bool:
    if not (task.plan and task.plan.has_replaced_its_task):
        return not at_rest(task)
    snapshot = current(office)
    newest = snapshot.by_id.get(task.id, task)
    return newest.plan != task.plan or plan_moves(newest, snapshot)


def wait(
    office: Office, key: str, timeout: float | None = None, meanwhile: Callable[[], object] = object
) -> Task:
    """`meanwhile` is called at each look that finds the task still on its way."""
    deadline = None if timeout is None else time.monotonic() + timeout
    while _goes_on(office, task := judged(office, fresh_task(office, key))):
        meanwhile()
        left = _HELD_EVERY_SECONDS if deadline is None else deadline - time.monotonic()
        if left <= 0:
            message = f"{task.key} is still {task.state.value} after {timeout:g} s."
            raise OfficeError("timeout", message, "Wait again, or look at it with `office task log`.")
        slow = task.state in (State.WAITING, State.UNDER_WAY)
        time.sleep(min(left, _HELD_EVERY_SECONDS if slow else _EVERY_SECONDS))
    return task

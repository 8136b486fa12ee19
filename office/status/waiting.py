"""Waiting for a task to come to rest."""

import time
from collections.abc import Callable

from office.base.errors import OfficeError
from office.context import Office
from office.status.feed import fresh_task
from office.status.judge import judged
from office.tasks.model import Task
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


def wait(
    office: Office, key: str, timeout: float | None = None, meanwhile: Callable[[], object] = object
) -> Task:
    """`meanwhile` is called at each look that finds the task still on its way."""
    deadline = None if timeout is None else time.monotonic() + timeout
    while not at_rest(task := judged(office, fresh_task(office, key))):
        meanwhile()
        left = _HELD_EVERY_SECONDS if deadline is None else deadline - time.monotonic()
        if left <= 0:
            message = f"{task.key} is still {task.state.value} after {timeout:g} s."
            raise OfficeError("timeout", message, "Wait again, or look at it with `office task log`.")
        time.sleep(min(left, _HELD_EVERY_SECONDS if task.state is State.WAITING else _EVERY_SECONDS))
    return task

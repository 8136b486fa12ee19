"""Waiting for a task to come to rest."""

import time
from collections.abc import Callable

from office.base.errors import OfficeError
from office.context import Office
from office.tasks.lookup import get_task
from office.tasks.model import Task
from office.tasks.state import State

_EVERY_SECONDS = 0.5
_HELD_EVERY_SECONDS = 2.0


def at_rest(task: Task) -> bool:
    """No run is live or about to start, and no blocker holds it: it is closed, or it needs a person."""
    return not task.live_run and task.state not in (State.QUEUED, State.WAITING)


def wait(
    office: Office, key: str, timeout: float | None = None, reconcile: Callable[[], object] = object
) -> Task:
    """`reconcile` is called to notice that the task, or its blocker, was merged by hand."""
    deadline = None if timeout is None else time.monotonic() + timeout
    while True:
        task = get_task(office, key)
        if task.held or task.state is State.WAITING or (at_rest(task) and not task.merged):
            reconcile()
            task = get_task(office, key)
        if at_rest(task):
            return task
        left = _HELD_EVERY_SECONDS if deadline is None else deadline - time.monotonic()
        if left <= 0:
            message = f"{task.key} is still {task.state.value} after {timeout:g} s."
            raise OfficeError("timeout", message, "Wait again, or look at it with `office task log`.")
        time.sleep(min(left, _HELD_EVERY_SECONDS if task.held else _EVERY_SECONDS))

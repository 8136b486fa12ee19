"""Accepting a task that has no code, such as research, as finished."""

from office.base.clock import now
from office.base.errors import OfficeError
from office.context import Office
from office.git import worktrees
from office.git.changes import listed
from office.paperclip import issues
from office.records import timeline
from office.records.tasks import Accepted
from office.status.actions import why_not
from office.tasks.assigning import drop_hold
from office.tasks.holds import release_holds
from office.tasks.lookup import get_task
from office.tasks.model import Task, last_ended
from office.tasks.state import State


def accept(office: Office, task: Task) -> Task:
    """Close it, and start the tasks that waited for it. Repeatable."""
    task = get_task(office, task.id)
    if task.state is not State.CLOSED:
        _require_no_code(task)
        last = last_ended(task.runs)
        # Before the closing, so that its dependents never see it end with nothing.
        office.store.put(task.id, record := Accepted(at=now(), after_run=last.id if last else ""))
        if task.status != "done":
            issues.set_status(office.api, task.id, "done")
        drop_hold(office, task.id)
        timeline.record(office.store, record.at, "closed", "accepted as finished", (task.id, task.key))
    release_holds(office)
    return get_task(office, task.id)


def _require_no_code(task: Task) -> None:
    if reason := why_not(task, "close"):
        raise OfficeError("not-closable", reason, f"See: office task show {task.key}")
    if left := worktrees.uncommitted(task.worktree) if task.worktree else []:
        raise OfficeError(
            "dirty",
            f"{task.key} has uncommitted files: {listed([file.path for file in left], 5)}.",
            f"Commit them and merge the task, or delete them from {task.worktree}.",
        )

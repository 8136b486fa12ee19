"""A task with a blocker starts when the blocker is merged. Paperclip would start it when it is done."""

from collections.abc import Sequence

from office.agents.membership import team
from office.base.errors import OfficeError
from office.base.locks import locked
from office.context import Office
from office.paperclip.unassigned import assigned_unasked, unassign
from office.records.landing import Receipt
from office.records.tasks import Hold
from office.tasks.assigning import HOLDS_LOCK, Assignee, drop_hold, hand_over, hold, require_can_start
from office.tasks.lookup import get_task
from office.tasks.model import Task
from office.tasks.state import State


def release_holds(office: Office, tasks: Sequence[Task] | None = None) -> list[str]:
    """Start the held tasks whose blockers have landed, and hold those that were assigned outside office.

    Repeatable, and free of requests when `tasks` shows nothing to do. Returns the keys that it started.
    A task that cannot start stays held; `why_still_held` says why.
    """
    due = (
        list(office.store.all(Hold)) if tasks is None else [task.id for task in tasks if is_due(office, task)]
    )
    started = []
    for task_id in due:
        with locked(office.store.lock_path(HOLDS_LOCK), "releasing held tasks"):
            try:
                task = get_task(office, task_id)
            except OfficeError as error:
                if error.code != "no-such-task":
                    raise
                office.store.delete(Hold, task_id)
                continue
            if _settle(office, task):
                started.append(task.key)
    return started


def why_still_held(office: Office, task: Task) -> str | None:
    """Why a held task cannot start although its blockers have landed."""
    try:
        assignee = held_for(office, task)
        if office.binding.elsewhere and assignee != "me" and task.blockers:
            return (
                f"The office in {office.binding.elsewhere} starts it, once the base there has the blockers."
            )
        require_can_start(office, assignee, task.id)
    except OfficeError as error:
        if error.code == "unreachable":
            raise
        return error.message
    return None


def held_for(office: Office, task: Task) -> Assignee:
    record = office.store.get(Hold, task.id)
    if record is None or record.agent_id is None:
        return "me" if record else "no"
    for agent in team(office):
        if agent.id == record.agent_id:
            return agent
    raise OfficeError("no-agent", f"The agent that {task.key} waited for is gone.", "Assign it again.")


def is_due(office: Office, task: Task) -> bool:
    """Whether the task is to be held, started or let go."""
    if not task.held:
        return _starts_too_early(office, task)
    # A receipt may be newer than `task`.
    landed = (blocker.resolved or office.store.if_whole(Receipt, blocker.id) for blocker in task.blockers)
    return task.closed or bool(task.assignee) or all(landed)


def _starts_too_early(office: Office, task: Task) -> bool:
    if office.binding.elsewhere:  # Only the project's own folder knows what its base holds.
        return False
    unstarted = task.status in ("todo", "blocked") and not any(run.started_at for run in task.runs)
    # Its agent may have named the blocker itself, halfway through the work.
    waiting = unstarted or (task.state is State.WAITING and not task.live_run)
    return waiting and bool(task.agent_id) and bool(task.waits_for)


def _settle(office: Office, task: Task) -> bool:
    if _starts_too_early(office, task):
        if not assigned_unasked(office.api, task.id):
            hold(office, task.id, task.agent_id)
        unassign(office.api, task.id)
    elif task.closed or (task.assignee and not task.live_run):  # Someone has decided otherwise meanwhile.
        drop_hold(office, task.id)
    elif task.held and not task.assignee and not task.waits_for and not why_still_held(office, task):
        hand_over(office, task, held_for(office, task))
        return True
    return False

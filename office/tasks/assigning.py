"""Who does a task: an agent, the person by hand, or nobody yet."""

from pathlib import Path
from typing import Literal

from office.agents.readiness import require_ready
from office.agents.team import default_agent, find_agent
from office.base.errors import OfficeError
from office.base.locks import locked
from office.base.progress import Progress, quiet
from office.context import Office
from office.costs.budget import exceeded
from office.paperclip import issues
from office.paperclip.models import Agent
from office.paperclip.unassigned import unassign
from office.records.tasks import Hold
from office.tasks.isolation import require_base, require_isolation, settle_branch_prefix
from office.tasks.lineage import note_start
from office.tasks.mirror import publish, withdraw
from office.tasks.model import Task
from office.workspace import checkouts
from office.workspace.provision import provision

HOLDS_LOCK = "holds"
Assignee = Agent | Literal["me", "no"]


def find_assignee(office: Office, typed: str) -> Assignee:
    """`yes` or nothing means the default agent."""
    word = typed.strip().casefold()
    if word in ("", "yes", "y"):
        return default_agent(office)
    if word == "me":
        return "me"
    return "no" if word in ("no", "n") else find_agent(office, typed.strip())


def require_can_start(office: Office, assignee: Assignee, task_id: str = "") -> None:
    """Refuse before any run exists: a run that fails costs retries and leaves the task stuck."""
    if assignee == "me":
        require_base(office)
    elif isinstance(assignee, Agent):
        require_ready(office, assignee)
        require_isolation(office)
        if cause := exceeded(office, task_id):
            raise OfficeError(
                "over-budget", cause, "Raise it with `office budget`, or take the task by hand."
            )


def hand_over(office: Office, task: Task, assignee: Assignee, progress: Progress = quiet) -> None:
    """Start the task now, or hold it for `assignee` while a blocker is not merged."""
    part_from_parent(office, task)
    if assignee == "no":
        unassign(office.api, task.id)
        drop_unused_worktree(office, task)
    elif task.waits_for and not (assignee == "me" and is_begun(office, task)):
        # Paperclip would start it once the blocker is done, from a base without the blocker's code.
        with locked(office.store.lock_path(HOLDS_LOCK), "releasing held tasks"):
            hold(office, task.id, assignee.id if isinstance(assignee, Agent) else None)
            unassign(office.api, task.id)
        drop_unused_worktree(office, task)
        return
    elif isinstance(assignee, Agent):
        open_for_agent(office, task, progress)
        issues.assign_to_agent(office.api, task.id, assignee.id)
    else:
        path = open_worktree(office, task, progress)
        status = "todo" if task.waits_for else "in_progress"  # Paperclip refuses the second with a blocker.
        issues.assign_to_user(office.api, task.id, office.user_id, status)
        drop_hold(office, task.id)
        _set_up(office, path, progress)
    drop_hold(office, task.id)


def part_from_parent(office: Office, task: Task) -> None:
    """Before a run: a subtask that is linked to its parent's worktree gets one of its own."""
    if task.borrows_workspace:
        issues.give_own_workspace(office.api, task.id)


def hold(office: Office, task_id: str, agent_id: str | None) -> None:
    office.store.put(task_id, record := Hold(agent_id=agent_id))
    publish(office, task_id, "Held until its blockers are merged", record)


def drop_hold(office: Office, task_id: str) -> None:
    if office.store.get(Hold, task_id):
        withdraw(office, task_id, Hold)
        office.store.delete(Hold, task_id)


def open_worktree(office: Office, task: Task, progress: Progress = quiet) -> Path:
    """The task's worktree, made from its branch or from the base when there is none."""
    if not task.branch:
        settle_branch_prefix(office, progress)
    path = task.worktree or office.worktree_path(task.key)
    checkouts.open_worktree(office, path, branch := task.branch or office.branch_name(task.key))
    note_start(office, task.id, branch)
    return path


def open_for_agent(office: Office, task: Task, progress: Progress = quiet) -> None:
    """Before a run. Paperclip would make a missing worktree with the server's environment, not the user's."""
    if task.worktree or office.binding.elsewhere or task.branch not in (None, office.branch_name(task.key)):
        return
    try:
        open_worktree(office, task, progress)
    except OfficeError:
        if not task.held:  # Nobody is there to be told, so its run is left to fail with the cause.
            raise


def is_begun(office: Office, task: Task) -> bool:
    """Whether it has a worktree that somebody has had. A task that only waited for its agent has not."""
    return task.worktree is not None and not checkouts.is_unused(office, task.worktree)


def drop_unused_worktree(office: Office, task: Task) -> None:
    """For a task that will not start now."""
    if task.worktree:
        checkouts.discard_if_unused(office, task.worktree)


def _set_up(office: Office, path: Path, progress: Progress) -> None:
    try:
        provision(office, path, progress)
    except OfficeError as error:
        # The person has the worktree all the same, and may be there to mend just this.
        progress(f"warning: {error.message}")

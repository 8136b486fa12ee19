"""Where Paperclip would start or repeat a run that must not be."""

import os
import signal
from pathlib import Path

from office.base.errors import OfficeError
from office.context import Office
from office.git import refs, worktrees
from office.git.repo import Repo
from office.paperclip.models import Issue
from office.paperclip.unassigned import assigned_unasked, unassign
from office.records.runs import Failure, runs_of_task
from office.tasks.assigning import hold
from office.tasks.lookup import task_of
from office.tasks.model import Task


def require_own_worktree(office: Office, issue: Issue, place: Path) -> None:
    if issue.project_id != office.project_id:
        fix = "Assign the task to an agent of its own project."
        raise OfficeError("wrong-project", f"This agent works only on {office.binding.project_name}.", fix)
    if issue.parent_id and task_of(office, issue).borrows_workspace:
        cause = f"Paperclip started {issue.key} in the worktree of its parent."
        raise OfficeError("not-isolated", cause, "A retry gives it one of its own.")
    if not is_task_worktree(office, place):
        raise OfficeError(
            "not-isolated",
            f"Paperclip started the agent in {place}, which is not a worktree of the task's own.",
            "Run `office repair --fix`, then retry.",
        )


def is_task_worktree(office: Office, place: Path) -> bool:
    # In a linked worktree .git is a file. The user's folder may be one too.
    if place == office.folder or not (place / ".git").is_file():
        return False
    checkout = Repo(place)
    return checkout.common_dir == office.repo.common_dir and checkout.current_branch() != office.base


def hold_if_early(office: Office, issue: Issue, worktree: Path, blockers_are_done: bool) -> Failure | None:
    """Paperclip starts a task once its blockers are done. The base has their code only once merged."""
    if not issue.blocked_by:
        return None
    task = task_of(office, issue)
    untouched = _is_untouched(office, task, worktree)
    waits_for = [blocker.key for blocker in task.blockers if not blocker.resolved]
    if not waits_for or not (untouched or blockers_are_done):
        return None
    if untouched:
        _discard(office, task, worktree)
    hold(office, issue.id, issue.assignee_agent_id)
    return Failure("stopped", f"The task starts when {', '.join(waits_for)} is merged.")


def refuse_if_unasked(office: Office, issue: Issue, worktree: Path) -> Failure | None:
    if not issue.created_by_agent_id or not assigned_unasked(office.api, issue.id):
        return None
    task = task_of(office, issue)
    own = not task.borrows_workspace and is_task_worktree(office, worktree)
    if own and _is_untouched(office, task, worktree):
        _discard(office, task, worktree)
    return Failure(
        "stopped", "Nobody asked for this run, so no model was called. Assign the task to start it."
    )


def give_back(office: Office, task_id: str) -> None:
    """A run's last act: Paperclip ends the run of a task that changes hands, and answers only afterwards."""
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    unassign(office.api, task_id)


def _is_untouched(office: Office, task: Task, worktree: Path) -> bool:
    spent = any(run.usage.tokens for run in runs_of_task(office.store, task.id).values())
    return not spent and task.has_commits is False and not worktrees.uncommitted(worktree)


def _discard(office: Office, task: Task, worktree: Path) -> None:
    """Made anew later, the worktree starts from the base as it is then."""
    branch = Repo(worktree).current_branch()
    os.chdir(office.folder)
    worktrees.remove(office.repo, worktree)
    if branch and task.tip and branch == task.branch:
        refs.delete_branch(office.repo, branch, task.tip)

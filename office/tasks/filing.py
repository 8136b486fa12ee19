"""Filing a task, and editing one."""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import msgspec

from office.base.clock import now
from office.base.errors import OfficeError, from_os_error
from office.base.progress import Progress, quiet
from office.context import Office
from office.git import reflog, worktrees
from office.git.repo import Repo
from office.paperclip import issues
from office.paperclip.models import Issue
from office.records.family import Parent
from office.records.landing import Receipt
from office.records.plans import TaskPlan
from office.records.requests import AutoLand
from office.records.tasks import Verify
from office.tasks import texts
from office.tasks.assigning import find_assignee, hand_over, require_can_start
from office.tasks.chosen import choose
from office.tasks.holds import release_holds
from office.tasks.lookup import find_issue, get_task, open_attempts
from office.tasks.mirror import publish, withdraw
from office.tasks.model import Task


class Draft(msgspec.Struct, frozen=True, kw_only=True):
    title: str = ""
    description: str = ""
    blockers: tuple[str, ...] = ()
    verify: str = ""
    assign: str = "yes"
    priority: str = "medium"
    land: str = "ask"
    parent: str = ""  # A task's key or id.
    chosen: bool = True  # It becomes the task that the panes show.
    # Drafts with the same token are one task, however often and with whatever edits they are sent.
    token: str = msgspec.field(default_factory=lambda: str(uuid.uuid4()))
    begun: str | None = None  # The id of the task that an earlier try made, if that is known.


def file_task(office: Office, draft: Draft, progress: Progress = quiet) -> Task:
    """File a task, or finish filing it. An error about one field names it in `details["field"]`."""
    title = texts.checked_title(draft.title)
    description = texts.checked_text(draft.description, "description")
    priority = texts.checked_priority(draft.priority)
    verify, by_itself = texts.checked_command(draft.verify), lands_by_itself(draft.land)
    blockers = _blocker_ids(office, draft.blockers)
    parent = find_issue(office, draft.parent) if draft.parent else None
    with about("assign"):
        assignee = find_assignee(office, draft.assign)
        require_can_start(office, assignee)
    # It stays unassigned until its records are written, so that no run can start without them.
    fields = issues.Fields(title=title, description=description, priority=priority, blocker_ids=blockers)
    if draft.begun:
        issue = find_issue(office, draft.begun)
    else:
        issue = issues.file_issue(
            office.api,
            office.company_id,
            office.project_id,
            fields,
            token=draft.token,
            parent_id=parent.id if parent else None,
        )
    if issue.status == "cancelled":  # What an earlier try left, which the person has since given up.
        return file_task(office, msgspec.structs.replace(draft, token=issue.id, begun=None), progress)
    with filed_as(issue.key):
        texts.remember_exact(office, issue.id, draft.description)
        if parent:
            office.store.put(issue.id, Parent(task_id=parent.id, key=parent.key))
        if issue.status == "todo" and not (issue.assignee_agent_id or issue.assignee_user_id):
            _free_branch_name(office, issue, progress)
        task = get_task(office, issue.id)
        stored = (task.title, task.description, task.priority, {blocker.id for blocker in task.blockers})
        edited = stored != (title, description, priority, set(blockers))  # After a try that broke off.
        # Most tasks of an import are whole by now, and hundreds of them feel each request.
        whole = assignee == "no" and not (edited or verify or by_itself) and _is_bare(task)
        if task.status == "todo" and not task.assignee and not whole:
            _set_verify(office, task, verify)
            _set_landing(office, task.id, by_itself)
            if edited:
                issues.edit_issue(office.api, task.id, fields)
                task = get_task(office, task.id)
            hand_over(office, task, assignee, progress)
            task = get_task(office, task.id)
        if draft.chosen:
            choose(office, task.id)
        return task


def edit(
    office: Office,
    task: Task,
    *,
    title: str | None = None,
    description: str | None = None,
    priority: str | None = None,
    verify: str | None = None,
    blockers: Sequence[str] | None = None,
    land: str | None = None,
) -> Task:
    """Change what is given and leave the rest. Starts no run, unless it frees a held task."""
    changes = issues.Fields(
        title=None if title is None else texts.checked_title(title),
        description=None if description is None else texts.checked_text(description, "description"),
        priority=None if priority is None else texts.checked_priority(priority),
        blocker_ids=None if blockers is None else _blocker_ids(office, blockers),
    )
    command = None if verify is None else texts.checked_command(verify)
    by_itself = None if land is None else lands_by_itself(land)
    if by_itself and task.racing:
        cause = f"{task.key} is an attempt, and only the winner of its race lands."
        raise texts.field_error(
            "land", cause, f"Let the race do so: office task edit {task.parent} --land auto"
        )
    for attempt in open_attempts(office, task):
        edit(
            office,
            attempt,
            title=title,
            description=description,
            priority=priority,
            verify=verify,
            blockers=blockers,
        )
    if description is not None:
        texts.remember_exact(office, task.id, description)
    if changes != issues.Fields():
        issues.edit_issue(office.api, task.id, changes)
    if command is not None:
        _set_verify(office, task, command)
    if by_itself is not None:
        for task_id in (task.id, *_open_steps(office, task)):
            _set_landing(office, task_id, by_itself)
    if blockers is not None:
        release_holds(office, [get_task(office, task.id)])
    return get_task(office, task.id)


def _is_bare(task: Task) -> bool:
    """Whether it has nothing that would have to be taken from it."""
    return not (task.verify or task.land == "auto" or task.held or task.worktree or task.borrows_workspace)


def _free_branch_name(office: Office, issue: Issue, progress: Progress) -> None:
    """Keys start again on a new or restored server, while the branches of earlier tasks stay."""
    repo, branch = office.repo, office.branch_name(issue.key)
    if not issue.execution_workspace_id and repo.tip(branch) and _is_older(repo, branch, issue):
        kept = worktrees.set_aside(repo, branch, f"-before-{now():%Y%m%d-%H%M%S}")
        progress(f"{branch} was left by an earlier task with this key. It is now {kept}.")


def _is_older(repo: Repo, branch: str, issue: Issue) -> bool:
    """False for the branch that an earlier try at filing this very task has made."""
    return reflog.made_at(repo, branch) < issue.created_at.replace(microsecond=0)


@contextmanager
def filed_as(key: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        raise OfficeError("interrupted", "Interrupted.", "Try again.", filed=key) from None
    except (OfficeError, OSError) as error:
        failure = from_os_error(error) if isinstance(error, OSError) else error
        raise OfficeError(failure.code, failure.message, failure.fix, **failure.details, filed=key) from error


def _set_verify(office: Office, task: Task, command: str) -> None:
    if command:
        office.store.put(task.id, record := Verify(command=command))
        publish(office, task.id, f"Verify command: {command}", record)
    elif task.verify:
        office.store.delete(Verify, task.id)
        withdraw(office, task.id, Verify)


def _set_landing(office: Office, task_id: str, by_itself: bool) -> None:
    if by_itself:
        office.store.put(task_id, AutoLand(at=now()))
    else:
        office.store.delete(AutoLand, task_id)


def _open_steps(office: Office, task: Task) -> list[str]:
    """Their ids. A plan lands as its steps do."""
    plan = office.store.get(TaskPlan, task.id)
    filed = [step.task_id for step in plan.approved if step.task_id] if plan and plan.whole else []
    return [task_id for task_id in filed if not office.store.get(Receipt, task_id)]


def lands_by_itself(typed: str) -> bool:
    if (word := typed.strip().casefold()) not in ("ask", "auto", ""):
        raise texts.field_error("land", f"{typed!r} is not a way to land.", "Use ask or auto.")
    return word == "auto"


def _blocker_ids(office: Office, typed: Sequence[str]) -> list[str]:
    keys = (key for entry in typed for key in entry.replace(",", " ").split())
    with about("blockers"):
        return list(dict.fromkeys(find_issue(office, key).id for key in keys))


@contextmanager
def about(field: str) -> Iterator[None]:
    try:
        yield
    except OfficeError as error:
        if error.code not in ("unreachable", "unauthorized"):
            error.details["field"] = field
        raise

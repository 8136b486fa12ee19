"""Filing a list of tasks. It can be stopped or killed at any moment, and the next import files the rest."""

import threading
from collections.abc import Callable

from msgspec.structs import replace

from office.base.clock import now
from office.base.errors import OfficeError
from office.base.locks import locked
from office.base.progress import Progress, quiet
from office.context import Office
from office.records.imports import GitHubIssue, Imported
from office.tasks.assigning import find_assignee, require_can_start
from office.tasks.backlog.entries import TaskList
from office.tasks.backlog.preview import Item, fingerprint, preview
from office.tasks.filing import Draft, file_task, lands_by_itself
from office.tasks.model import Task


def require_options(office: Office, assign: str, land: str) -> None:
    """Refuse what would stop every task of the list."""
    lands_by_itself(land)
    require_can_start(office, find_assignee(office, assign))


def import_tasks(
    office: Office,
    source: TaskList,
    *,
    assign: str = "no",
    land: str = "ask",
    progress: Progress = quiet,
    counted: Callable[[int, int], object] = lambda _done, _total: None,
    stop: threading.Event | None = None,
) -> list[Task]:
    """File what is not filed yet, blockers first, and return it. `counted` hears how far it has come."""
    require_options(office, assign, land)
    with locked(office.store.lock_path("import"), "importing tasks", on_wait=progress):
        found = preview(office, source)  # Anew, since another import may have ended meanwhile.
        to_file = found.to_file
        task_ids = {item.entry.id: item.issue.id for item in found.items if item.issue}
        tasks: list[Task] = []
        counted(0, len(to_file))
        for item in to_file:
            if stop and stop.is_set():
                break
            blockers = tuple(task_ids.get(blocker, blocker) for blocker in item.entry.blockers)
            draft = Draft(blockers=blockers, assign=assign, land=land, chosen=False)
            try:
                tasks.append(_file(office, source.name, item, draft, progress))
            except OfficeError as error:
                raise _broken_off(error, tasks, len(to_file)) from error
            task_ids[item.entry.id] = tasks[-1].id
            counted(len(tasks), len(to_file))
        return tasks


def _file(office: Office, source: str, item: Item, draft: Draft, progress: Progress) -> Task:
    entry = item.entry
    record = Imported(source=source, title=entry.title, fingerprint=fingerprint(entry), at=now())
    if office.store.get(Imported, item.token) is None:
        office.store.put(item.token, record)
    draft = replace(
        draft,
        title=entry.title,
        description=entry.description,
        verify=entry.verify,
        priority=entry.priority,
        token=item.token,
        begun=item.issue.id if item.issue else None,
    )
    task = file_task(office, draft, progress)
    if entry.github_issue:
        office.store.put(task.id, GitHubIssue(url=entry.github_issue))
    office.store.put(item.token, replace(record, task_id=task.id))
    return task


def _broken_off(error: OfficeError, tasks: list[Task], total: int) -> OfficeError:
    message = f"{error.message}\nThe import stopped after {len(tasks):,} of {total:,}."
    fix = f"{error.fix} The same import then files the rest, and nothing twice."
    return OfficeError(error.code, message, fix, imported=[task.key for task in tasks])

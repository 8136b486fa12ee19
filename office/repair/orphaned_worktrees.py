"""Worktrees that office made and that no open task needs any more."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from office.base.errors import OfficeError
from office.base.text import byte_size, counted
from office.context import Office
from office.git import history, submodules, worktrees
from office.git.repo import Repo
from office.repair.context import Context
from office.repair.rows import Row, listed
from office.tasks.lookup import get_task
from office.tasks.model import Task
from office.tasks.state import Group


class Orphan(NamedTuple):
    path: Path
    size: int
    kept_for: str  # What exists nowhere else. Empty when removing it loses nothing.

    def __str__(self) -> str:
        return f"{self.path.name} ({byte_size(self.size)}{f', {self.kept_for}' if self.kept_for else ''})"


def check_worktrees(context: Context) -> Iterator[Row]:
    office, tasks = context.office, context.snapshot.tasks

    def remove() -> None:
        for orphan in find_orphans(office, tasks):
            if not orphan.kept_for:
                worktrees.remove(office.repo, orphan.path)

    orphans = find_orphans(office, tasks)
    if not orphans:
        yield Row("worktrees", "ok", "none is orphaned")
        return
    total = f"{counted(len(orphans), 'worktree')}, {byte_size(sum(orphan.size for orphan in orphans))}"
    detail = f"No open task needs {total}: {listed([str(orphan) for orphan in orphans])}."
    if all(orphan.kept_for for orphan in orphans):
        fix = f"Save what you want from them, then delete them. They are in {office.worktrees_dir}."
        yield Row("worktrees", "warn", detail, fix)
    else:
        yield Row("worktrees", "warn", detail, "Remove those with nothing to lose. Branches stay.", remove)


def find_orphans(office: Office, tasks: list[Task]) -> list[Orphan]:
    needed = {task.worktree or office.worktree_path(task.key) for task in tasks if _is_open(task)}
    known = {each.path: each for each in worktrees.list_worktrees(office.repo)}
    on_disk = (path for path in office.worktrees_dir.glob(f"{office.branch_prefix}*") if path.is_dir())
    ours = {path for path in (*known, *on_disk) if path.is_relative_to(office.worktrees_dir)}
    return [
        Orphan(path, _size(path), only_here(office, known.get(path), path))
        for path in sorted(ours - needed)
        if not _opened_meanwhile(office, path.name)
    ]


def _is_open(task: Task) -> bool:
    return task.group is not Group.DONE


def _opened_meanwhile(office: Office, key: str) -> bool:
    try:
        return _is_open(get_task(office, key))
    except OfficeError as error:
        if error.code != "no-such-task":
            raise
        return False


def only_here(office: Office, known: worktrees.Worktree | None, path: Path) -> str:
    """What removing this worktree would lose, as a phrase. Empty when that is nothing."""
    if known is None or (known.missing and path.exists()):
        return "is unknown to git"
    if known.locked:
        return "is locked"
    if known.branch is None and not history.branches_with(office.repo, known.head or "HEAD"):
        return "has commits on no branch"
    if known.missing:
        return ""
    if files := worktrees.uncommitted(path):
        return f"has uncommitted files: {listed([file.path for file in files], 5)}"
    return "has a submodule's own commits" if submodules.only_here(Repo(path), office.folder) else ""


def _size(folder: Path) -> int:
    total = 0
    for parent, _, files in os.walk(folder):
        for name in files:
            with suppress(OSError):
                total += os.lstat(f"{parent}/{name}").st_size
    return total

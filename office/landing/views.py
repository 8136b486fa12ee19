"""The ways to look at a change: all of it or a part, and from inside its worktree."""

import os
import shutil
from pathlib import Path
from typing import Literal, NamedTuple

from office.base.environment import picked
from office.base.errors import OfficeError
from office.context import Office
from office.gate.change import Change, load_diff, load_uncommitted_diff, worktree_of
from office.git import changes
from office.git.changes import ABSENT, SUBMODULE, SYMLINK, FileChange, FileDiff
from office.landing.conflict_hunks import conflict_diff
from office.records.last_viewed import Looked
from office.tasks.model import Task
from office.tasks.state import Group

CONTEXT = 3
MOST_LINES = 500_000
_PERSONAL_VARIABLES = ("GIT_ASKPASS", "GIT_EDITOR", "GIT_PAGER", "GPG_TTY")
_MODES = {SYMLINK: "symlink", SUBMODULE: "submodule", "100755": "executable", "100644": "plain file"}


class Scope(NamedTuple):
    kind: Literal["whole", "new", "uncommitted", "conflicts", "commit"] = "whole"
    commit: str = ""  # For `commit`: its id, or the start of it.


def diff_of(
    office: Office, task: Task, change: Change, scope: Scope, context: int = CONTEXT
) -> list[FileDiff]:
    repo = office.repo
    if scope.kind == "conflicts":
        return conflict_diff(repo, change, task.key, context) if change.conflicts else []
    if scope.kind == "uncommitted":
        return load_uncommitted_diff(change, context)
    if scope.kind == "commit":
        found = [commit for commit in change.commits if commit.sha.startswith(scope.commit.lower())]
        if len(found) != 1 or not found[0].parents:
            fix = f"See its commits with: git log {change.fork[:12]}..{change.tip[:12]}"
            raise OfficeError("no-such-commit", f"{scope.commit} is not one commit of {task.key}.", fix)
        _require_showable(changes.diffstat(repo, found[0].parents[0], found[0].sha), change)
        return changes.diff(repo, found[0].parents[0], found[0].sha, context)
    _require_showable(change.files, change)
    since = looked_before(office, task, change) if scope.kind == "new" else None
    return load_diff(office, change, since, context)


def looked_before(office: Office, task: Task, change: Change) -> str | None:
    """The earlier tip that the user looked at, unless git has thrown it away."""
    looked = office.store.get(Looked, task.id)
    earlier = looked.other_than(change.tip) if looked and not change.receipt else None
    return office.repo.resolve(earlier) if earlier else None


def describe(file: FileChange) -> str:
    """What happened to a file, beyond its lines."""
    words = {"added": ["new"], "deleted": ["deleted"], "renamed": [f"renamed from {file.old_path}"]}
    said = words.get(file.status, [])
    old, new = (_MODES.get(mode, mode) for mode in (file.old_mode, file.new_mode))
    if ABSENT not in (file.old_mode, file.new_mode) and old != new:
        said.append(f"{old} → {new}")
    elif (kind := old if file.new_mode == ABSENT else new) != "plain file":
        said.append(kind)
    if file.binary:
        said.append("binary")
    return ", ".join(said)


def require_worktree(office: Office, task: Task) -> Path:
    if worktree := worktree_of(office, task):
        return worktree
    fix = f"`office undo {task.key}` brings it back." if task.merged else f"Run: office task take {task.key}"
    raise OfficeError("no-worktree", f"{task.key} has no worktree on this machine.", fix)


def worktree_to_try(office: Office, task: Task) -> Path:
    """A preview ends with its task, so one that is over can have none."""
    if task.group is Group.DONE and worktree_of(office, task):
        raise OfficeError(
            "task-over", f"{task.key} is {task.state.value}.", f"Run: office task take {task.key}"
        )
    return require_worktree(office, task)


def visitor_environment(office: Office, worktree: Path) -> dict[str, str]:
    """For a person's own program in a worktree: it has the worktree's port, and may ask for a password."""
    from office.workspace.environment import worktree_environment

    environment = worktree_environment(office.folder, worktree)
    del environment["GIT_TERMINAL_PROMPT"]
    return environment | picked(_PERSONAL_VARIABLES) | {"PWD": str(worktree)}


def shell_command() -> list[str]:
    return [shutil.which(os.environ.get("SHELL", "")) or "/bin/sh"]


def lazygit_command() -> list[str]:
    if program := shutil.which("lazygit"):
        return [program]
    raise OfficeError("not-installed", "lazygit is not on PATH.", "Install it, or open a shell there.")


def _require_showable(files: list[FileChange], change: Change) -> None:
    if (count := sum(file.added + file.removed for file in files)) > MOST_LINES:
        raise OfficeError(
            "too-large",
            f"This diff has {count:,} lines, and office shows up to {MOST_LINES:,}.",
            f"Read it with: git diff {change.fork[:12]} {change.tip[:12]}",
        )

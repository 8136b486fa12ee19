"""Resolving a change's conflicts by hand.

It happens in a checkout of its own, so the task's worktree is never left in the middle of a rebase. Its
branch moves only once every conflict is resolved, and until then the work can be left and taken up again.
"""

from pathlib import Path
from typing import NamedTuple

from office.base.errors import OfficeError
from office.base.locks import locked
from office.context import Office
from office.gate.candidate import squash_message
from office.gate.change import Change, load_change, require_idle, require_settled
from office.git import branch_move, rebasing, replay, worktrees
from office.git.changes import listed
from office.git.rebasing import Side, Unresolved
from office.git.repo import Repo
from office.tasks.model import Task


class Resolution(NamedTuple):
    folder: Path
    left: list[Unresolved]
    commit: str = ""  # Where the branch is, once nothing is left.


def begun(office: Office, task: Task) -> Path | None:
    """The checkout in which the task's present commit is being resolved."""
    folder = _folder(office, task.id, task.tip or "")
    return folder if (folder / ".git").exists() else None


def carry_on(office: Office, task: Task, chosen: tuple[str, Side] | None = None) -> Resolution:
    """Begin, or take in what was edited since. `chosen` first settles one file for one side."""
    with locked(office.store.lock_path("resolving"), "resolving a conflict"):
        change = load_change(office, task)
        _require_at_rest(task, change)
        checkout = Repo(_folder(office, task.id, change.tip))
        if not (checkout.path / ".git").exists():
            _begin(office, task, change, checkout.path)
        if chosen:
            _choose(checkout, *chosen)
        if left := rebasing.carry_on(checkout):
            return Resolution(checkout.path, left)
        commit = checkout.head()
        if commit == change.tip:  # The rebase was aborted there, or was killed before it began.
            give_up(office, task.id)
            raise OfficeError("conflict", f"The rebase of {task.key} was given up.", "Begin it again.")
        if not branch_move.move(office.repo, change.branch, change.tip, commit, "office: conflicts resolved"):
            raise OfficeError("changed", f"{task.key} has new commits.", f"Your resolution is {commit[:12]}.")
        give_up(office, task.id)
        return Resolution(checkout.path, [], commit)


def give_up(office: Office, task_id: str) -> bool:
    """Throw away what was resolved so far. False when nothing was begun."""
    folders = list(_root(office).glob(f"resolving-{task_id}-*"))
    for folder in folders:
        worktrees.discard_detached(office.repo, folder)
    return bool(folders)


def _require_at_rest(task: Task, change: Change) -> None:
    require_idle(task)
    require_settled(task, change)
    if paths := [file.path for file in change.uncommitted]:
        fix = f"Commit them first: office merge {task.key} --commit-only"
        raise OfficeError("dirty", f"{task.key} has uncommitted files: {listed(paths)}.", fix)


def _begin(office: Office, task: Task, change: Change, folder: Path) -> None:
    repo, start = office.repo, change.tip
    if not change.conflicts:
        raise OfficeError(
            "no-conflict", f"{task.key} has no conflict with {change.base}.", "Merge it as it is."
        )
    repo.require_identity()
    give_up(office, task.id)
    if any(len(commit.parents) > 1 for commit in change.commits):  # A rebase would drop what a merge edited.
        start = replay.squash(repo, change.fork, repo.tree(start), squash_message(task, change), False, start)
    try:
        rebasing.begin(worktrees.add_detached(repo, folder, start), change.base_tip, change.fork)
    except OfficeError:
        give_up(office, task.id)
        raise


def _choose(checkout: Repo, path: str, side: Side) -> None:
    left = [each.path for each in rebasing.carry_on(checkout)]
    if path not in left:
        raise OfficeError("no-conflict", f"{path} has no conflict.", f"These have: {listed(left) or 'none'}.")
    rebasing.choose_side(checkout, path, side)


def _root(office: Office) -> Path:
    return office.state_dir / "resolving"


def _folder(office: Office, task_id: str, tip: str) -> Path:
    return _root(office) / f"resolving-{task_id}-{tip[:12]}"


def tasks_begun(office: Office) -> set[str]:
    return {
        path.name.removeprefix("resolving-").rpartition("-")[0] for path in _root(office).glob("resolving-*")
    }

"""Moving a branch by compare-and-swap, with its checkouts, so that a kill at any point can be made good."""

import os
import time
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path

from office.base.errors import OfficeError
from office.git import checkout as files
from office.git import worktrees
from office.git.changes import listed
from office.git.repo import THROWAWAY_PREFIX, Repo, branch_ref

LOCK_PATIENCE_SECONDS = 3.0  # Editors and shell prompts hold git's locks for moments, all the time.


def checkouts_of(repo: Repo, branch: str) -> list[Repo]:
    return [checkout for checkout, on in _checkouts(repo) if on == branch]


def require_movable(repo: Repo, branch: str, old: str, new: str) -> None:
    """Refuse when the move would disturb something that the user is doing. `new` may be a tree."""
    for checkout, on in _checkouts(repo):
        if branch not in (on, worktrees.branch_left_for_operation(checkout)):
            continue
        if operation := worktrees.operation_under_way(checkout):
            raise OfficeError(
                "git-busy",
                f"A git {operation} is under way on {branch} in {checkout.path}.",
                "Finish it or abort it, then try again.",
            )
        if paths := files.collisions(checkout, old, new):
            raise OfficeError(
                "dirty",
                f"Your uncommitted work in {checkout.path} would be overwritten: {listed(paths)}.",
                "Commit it, stash it or move it away, then try again.",
                files=paths,
            )


def move(repo: Repo, branch: str, old: str, new: str, reason: str) -> bool:
    """Move `branch` from `old` to `new`. False, with nothing changed, when it is no longer at `old`."""
    with ExitStack() as held:
        # With the lock, nobody can commit an index that is behind its branch, which would undo the move.
        locked = checkouts_of(repo, branch)
        for checkout in locked:
            _lock_index(checkout, new)
            held.callback(_unlock_index, checkout)
        checkouts = [checkout for checkout in locked if checkout.current_branch() == branch]
        if repo.tip(branch) != old:
            return False
        require_movable(repo, branch, old, new)
        for checkout in checkouts:
            files.update(checkout, old, new, dry_run=True)
        try:
            repo.run("update-ref", "-m", reason, branch_ref(branch), new, old)
        except OfficeError:
            if repo.tip(branch) in (old, new):
                raise
            return False
        held.pop_all()
    for checkout in locked:
        if checkout not in checkouts:
            _unlock_index(checkout)
    for checkout in checkouts:
        _follow(checkout, old, new, new)
    return True


def finish_move(repo: Repo, branch: str, old: str, new: str) -> bool:
    """After an interrupted `move`: bring the checkouts along if the branch moved, and say whether it did."""
    tip = repo.tip(branch)
    backwards = repo.is_ancestor(new, old)
    moved = bool(tip and (not repo.is_ancestor(old, tip) if backwards else repo.is_ancestor(new, tip)))
    for checkout, on in _checkouts(repo):
        interrupted = _holds_lock(checkout, new)
        if interrupted:
            files.remove_scratch(checkout)
        if tip and moved and on == branch and (interrupted or files.still_at(checkout, old, tip)):
            _follow(checkout, old, tip, new)
        elif interrupted:
            _unlock_index(checkout)
    return moved


def clear_ref_locks(repo: Repo, refs: Iterable[str], since: float) -> None:
    """Remove the locks on these refs that a killed git left after the moment `since`."""
    names = [repo.git_dir / "HEAD", *(repo.common_dir / ref for ref in (*refs, "packed-refs"))]
    names += {folder / "reftable" / "tables.list" for folder in (repo.git_dir, repo.common_dir)}
    for lock in (Path(f"{name}.lock") for name in names):
        with suppress(FileNotFoundError):
            made = lock.stat().st_mtime
            if made >= since:
                time.sleep(min(max(made - time.time(), -LOCK_PATIENCE_SECONDS), 0) + LOCK_PATIENCE_SECONDS)
                if lock.stat().st_mtime == made:  # A git that was alive would have let go by now.
                    lock.unlink()


def _checkouts(repo: Repo) -> list[tuple[Repo, str | None]]:
    # A check's checkout is never on a branch, and may be gone by the time that it is looked at.
    return [
        (Repo(each.path, repo.env), each.branch)
        for each in worktrees.list_worktrees(repo)
        if not each.missing and not each.path.name.startswith(THROWAWAY_PREFIX)
    ]


def _lock_text(commit: str) -> str:
    return f"office is moving to {commit}; run office repair --fix"


def _holds_lock(checkout: Repo, commit: str) -> bool:
    lock = checkout.git_dir / "index.lock"
    return lock.is_symlink() and os.fspath(lock.readlink()) == _lock_text(commit)


def _follow(checkout: Repo, old: str, tip: str, locked_for: str) -> None:
    """If this fails, the index stays locked, as after a kill."""
    _lock_index(checkout, locked_for)
    files.update(checkout, old, tip)
    _unlock_index(checkout)


def _unlock_index(checkout: Repo) -> None:
    (checkout.git_dir / "index.lock").unlink(missing_ok=True)


def _lock_index(checkout: Repo, commit: str) -> None:
    """Git's own lock, made as a link: that is one step, and it says whose it is."""
    lock, deadline = checkout.git_dir / "index.lock", time.monotonic() + LOCK_PATIENCE_SECONDS
    while not _holds_lock(checkout, commit):
        with suppress(FileExistsError):
            lock.symlink_to(_lock_text(commit))
            break
        if time.monotonic() > deadline:
            raise OfficeError(
                "git-busy",
                f"Another git command is at work in {checkout.path}.",
                f"Wait for it to end. If none is running, delete {lock}.",
            )
        time.sleep(0.05)

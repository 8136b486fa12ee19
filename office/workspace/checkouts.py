"""Making a task's worktree with the user's own git, before Paperclip would make it with the server's."""

from contextlib import AbstractContextManager
from pathlib import Path

from office.base.locks import locked
from office.context import Office
from office.git import filters, reflog, refs, worktrees
from office.git.repo import Repo
from office.harnesses.environment import users_path
from office.workspace.ports import STATE_FILE


def open_worktree(office: Office, path: Path, branch: str) -> None:
    """Have the branch checked out at `path`. Until somebody works there, it follows the base."""
    with _making(office, path):
        worktrees.add(_as_user(office), path, branch, office.base)
        _follow_base(office, path)


def ready_for_agent(office: Office, path: Path) -> None:
    """As a run starts: its worktree may have waited for a while, or be one that Paperclip made."""
    checkout = Repo(path)
    with _making(office, path):
        filters.lend_keys(office.repo, checkout)
        worktrees.finish_filling(office.repo, path)
        if not _was_prepared(checkout):
            filters.apply_skipped(checkout)
            _follow_base(office, path)


def is_unused(office: Office, path: Path) -> bool:
    return _unused_branch(office, path) is not None


def discard_if_unused(office: Office, path: Path) -> None:
    """Remove a worktree, and its branch, in which nobody has begun."""
    with _making(office, path):
        if branch := _unused_branch(office, path):
            worktrees.remove(_as_user(office), path, force=True)
            refs.delete_branch(office.repo, branch)


def _follow_base(office: Office, path: Path) -> None:
    branch = _unused_branch(office, path)
    if branch and office.repo.tip(office.base) not in (None, office.repo.tip(branch)):
        worktrees.start_again(_as_user(office), path, branch, office.base)


def _unused_branch(office: Office, path: Path) -> str | None:
    """The worktree's branch, if it was never prepared for anyone and holds no work."""
    checkout = Repo(path)
    if not (path / ".git").is_file() or _was_prepared(checkout) or (checkout.git_dir / "locked").exists():
        return None
    branch = checkout.current_branch()
    if not branch or not reflog.only_started_from(office.repo, branch, office.base):
        return None
    return None if worktrees.uncommitted(path) or worktrees.ignored(checkout) else branch


def _was_prepared(checkout: Repo) -> bool:
    return (checkout.git_dir / STATE_FILE).exists()


def _as_user(office: Office) -> Repo:
    """A pane or the keeper may be older than a filter's place on the user's PATH."""
    return office.repo.with_env({"PATH": users_path()})


def _making(office: Office, path: Path) -> AbstractContextManager[None]:
    return locked(office.store.lock_path(f"worktree-{path.name}"), f"checking out {path}")

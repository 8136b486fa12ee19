"""The user's hooks that plain git would have run."""

from pathlib import Path

from office.base.errors import OfficeError
from office.git.branch_move import checkouts_of
from office.git.repo import NO_HOOKS, Repo


def folder_of(checkout: Repo) -> Path:
    """Where git looks for this checkout's hooks."""
    return checkout.path / checkout.run("rev-parse", "--git-path", "hooks")


def folder_in_each_checkout(repo: Repo) -> Path | None:
    """`core.hooksPath` when it is relative, so that each checkout has hooks of its own, or none."""
    named = repo.setting("core.hooksPath", "path")
    return Path(named) if named and not Path(named).is_absolute() else None


def can_be_copied(folder: Path) -> bool:
    """Whether a worktree has room for such a folder. Its `.git` is a file."""
    return {"..", ".git"}.isdisjoint(folder.parts)


def is_tracked(repo: Repo, folder: Path) -> bool:
    return bool(repo.run("--literal-pathspecs", "ls-files", "--", folder))


def after_merge(repo: Repo, branch: str, before: str) -> list[str]:
    """Run post-merge, which often installs dependencies. As in git it cannot undo anything, only complain."""
    try:
        for checkout in checkouts_of(repo, branch):
            checkout.run(*NO_HOOKS, "update-ref", "ORIG_HEAD", before)  # Such hooks compare with it.
            checkout.run("hook", "run", "--ignore-missing", "post-merge", "--", "0")
    except OfficeError as error:
        return [f"The post-merge hook failed: {error.message}"]
    return []

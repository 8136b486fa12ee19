"""The environment of whatever runs in a worktree."""

from pathlib import Path

from office.git.repo import Repo, without_git
from office.workspace.ports import Provisioned, state_of


def worktree_environment(worktree: Path) -> dict[str, str]:
    """The whole environment for a command in a worktree: the user's, without tokens, with its port."""
    return without_git() | variables(worktree, state_of(Repo(worktree)))


def variables(worktree: Path, state: Provisioned) -> dict[str, str]:
    return {"OFFICE_PORT": str(state.port), "OFFICE_WORKTREE": str(worktree)}

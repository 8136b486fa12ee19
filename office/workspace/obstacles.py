"""What in a repository keeps its worktrees from being like the user's own checkout."""

import os

from office.context import Office
from office.git import filters, hooks
from office.git.filters import Obstacle
from office.git.includes import includes_in_force
from office.git.repo import Repo


def obstacles(office: Office) -> list[Obstacle]:
    """Adoption and Repair both say these."""
    repo = office.repo
    return [
        *filters.missing_programs(repo),
        *filters.switched_off(repo),
        *_unreachable_hooks(repo),
        *_includes_for_one_checkout(repo),
    ]


def _unreachable_hooks(repo: Repo) -> list[Obstacle]:
    name = hooks.folder_in_each_checkout(repo)
    if name is None or hooks.can_be_copied(name) or not (repo.path / name).is_dir():
        return []
    cause = f"core.hooksPath is {name}, which leads nowhere from a worktree, so no hook runs in one."
    return [Obstacle(cause, f"Set core.hooksPath to {os.path.normpath(repo.path / name)}.")]


def _includes_for_one_checkout(repo: Repo) -> list[Obstacle]:
    """A worktree's git folder lies inside the user's, so a pattern must reach below `.git` to match it."""
    found, includes = [], includes_in_force(repo)
    for condition, file in includes:
        if sum(other == file for _, other in includes) > 1:  # Another condition may hold there.
            continue
        if condition.startswith("gitdir") and condition.endswith(".git"):
            fix = f'Include it for "{condition}/" too.'
        elif condition.startswith("onbranch:") and "*" not in condition:
            fix = "If they need it, include it by gitdir."
        else:
            continue
        found.append(Obstacle(f'Git reads {file} only if "{condition}", which no worktree meets.', fix))
    return found

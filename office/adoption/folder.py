"""Whether a folder can be adopted. All of it is found out before anything is created."""

import os
from pathlib import Path

from office.base.errors import OfficeError
from office.base.text import did_you_mean, one_line
from office.config.project import FOLDER
from office.git import refs
from office.git.repo import Repo, find_root

_USUAL_BASES = ("main", "master", "trunk", "develop")


def adoptable(given: Path) -> Path:
    """The folder's real path."""
    folder = given.resolve()
    if one_line(str(folder)) != str(folder):
        cause = "holds a control character or bytes that are not UTF-8"
        raise OfficeError("bad-folder", f"The path {folder} {cause}.", "Rename the folder.")
    root = find_root(folder)
    if root != folder:
        message = f"{folder} is a subfolder of the repository {root}."
        raise OfficeError("bad-folder", message, f"Adopt the whole repository: office {root} --new")
    repo = Repo(folder)
    if problem := repo.version_problem():
        raise OfficeError("git", problem, "Install a newer git.")
    if repo.resolve("HEAD") is None and not repo.branch_tips():
        fix = "Make one first: git commit --allow-empty -m Start"
        raise OfficeError("bad-folder", f"{folder} has no commit yet.", fix)
    harness = folder / FOLDER
    if os.path.lexists(harness) and not harness.is_dir():
        raise OfficeError("bad-folder", f"{harness} is not a folder.", "Move it away.")
    for path in (folder, repo.common_dir):
        if not os.access(path, os.W_OK):
            fix = "Make it writable, or adopt a clone of it."
            raise OfficeError("bad-folder", f"{path} is read-only, so nothing could land in it.", fix)
    return folder


def pick_base(repo: Repo, wanted: str | None) -> str:
    """The branch that work should land on, even when the user is on a topic branch just now."""
    branches, current = repo.branch_tips(), repo.current_branch()
    if wanted:
        return existing_branch(repo, wanted)
    usual = current if current in _USUAL_BASES else None
    for name in (usual, refs.default_branch_of_origin(repo), *_USUAL_BASES, current):
        if name in branches:
            return name
    raise OfficeError(
        "bad-folder",
        f"{repo.path} is on no branch, so it is unclear where work should land.",
        "Switch to that branch, or name it with --base BRANCH.",
    )


def existing_branch(repo: Repo, typed: str) -> str:
    branches, name = repo.branch_tips(), typed.strip().removeprefix("refs/heads/")
    if name not in branches:
        fix = did_you_mean(name, branches, "`git branch` lists them.")
        raise OfficeError("bad-config", f"There is no local branch {name!r}.", fix)
    return name

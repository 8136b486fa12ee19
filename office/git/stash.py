"""The stash, of which all the checkouts of a repository have one between them."""

from office.git import export, reflog
from office.git.repo import Repo

_REF = "refs/stash"
KEPT_UNDER = "refs/office/stash"


def entries(repo: Repo) -> list[reflog.Move]:
    """Newest first."""
    return reflog.moves(repo, _REF)


def store(repo: Repo, commit: str, message: str) -> None:
    repo.run("stash", "store", "-m", message, commit)


def set_aside(repo: Repo, commit: str) -> None:
    """Take an entry off the stash, and keep it under a ref of its own."""
    repo.run("update-ref", f"{KEPT_UNDER}/{commit[:12]}", commit)
    if commit in (commits := [entry.commit for entry in entries(repo)]):
        repo.run("stash", "drop", "-q", f"stash@{{{commits.index(commit)}}}")


def holding(repo: Repo, path: str) -> tuple[str, int, str] | None:
    """The newest entry that took this untracked or newly added path: its name, its time, and the tree."""
    for number, entry in enumerate(entries(repo)):
        if export.object_at(repo, f"{entry.commit}^1", path):
            continue
        for holder in (f"{entry.commit}^3", entry.commit):
            if export.object_at(repo, holder, path):
                return f"stash@{{{number}}}", entry.at, holder
    return None

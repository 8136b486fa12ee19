"""Clones that fetch a file's content only when git first needs it."""

from office.git import changes
from office.git.repo import Repo


def is_partial(repo: Repo) -> bool:
    names = r"^(remote\..*\.promisor|extensions\.partialclone)$"
    return bool(repo.run("config", "--get-regexp", names, ok=(0, 1)))


def fetch_change(repo: Repo, old: str, new: str, also: str) -> None:
    """Have both trees here, both sides of each changed file, and the files of `old` under the path `also`.

    A repository that only borrows these objects cannot fetch them. Reading them here does.
    """
    if is_partial(repo):
        for commit in (old, new):
            repo.run("ls-tree", "-r", "-d", commit)
        repo.run("ls-tree", "-r", "--long", old, "--", also)
        changes.diffstat(repo, old, new)


def absent_blobs(repo: Repo, commit: str) -> set[str]:
    """The ids of the commit's files that are not on this machine. Nothing is fetched."""
    listed = repo.run("rev-list", "--objects", "--quiet", "--no-walk", "--missing=print", commit, "--")
    return {line[1:] for line in listed.splitlines() if line.startswith("?")}

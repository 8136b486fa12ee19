"""Finding the commit by which an office took a landing back, under whatever id a rebase has given it."""

import re
from collections.abc import Sequence
from datetime import datetime

from office.base.text import one_line
from office.git import replay
from office.git.changes import Commit
from office.git.repo import Repo

_SUBJECT = re.compile(r"Revert (\S+): ")


def revert_message(key: str, title: str, landed: Sequence[Commit]) -> str:
    return f"Revert {key}: {one_line(title)}\n\nThis reverts:\n{listing(landed)}"


def listing(commits: Sequence[Commit]) -> str:
    return "".join(f"- {commit.sha[:12]} {commit.subject}\n" for commit in commits)


def reverted_keys(repo: Repo, base: str, since: datetime) -> set[str]:
    """The tasks that a commit of `base` claims to revert."""
    asked = ("--no-commit-header", "--format=%s", "--basic-regexp", "--grep=^Revert ")
    subjects = repo.run("rev-list", *asked, f"--max-age={since.timestamp():.0f}", base, "--").splitlines()
    return {found[1] for subject in subjects if (found := _SUBJECT.match(subject))}


def revert_of(repo: Repo, base: str, key: str, before: str, commit: str) -> str | None:
    """The commit of `base` that takes `before`..`commit` back. One that only says so does not count."""
    asked = ("--no-commit-header", "--format=%H %P%n%B%x00", "--reverse", "--no-merges", "--fixed-strings")
    shown = repo.run("rev-list", *asked, f"--grep=Revert {key}: ", base, f"^{commit}", "--")
    for entry in filter(str.strip, shown.split("\0")):
        ids, _, message = entry.strip().partition("\n")
        found, _, parent = ids.partition(" ")
        if not parent or not message.startswith(f"Revert {key}: ") or not repo.is_ancestor(commit, found):
            continue
        expected = replay.apply(repo, parent, commit, before)
        # After a conflict, somebody has resolved it by hand.
        if f"\n- {commit[:12]} " in message if expected.conflicts else expected.tree == repo.tree(found):
            return found
    return None

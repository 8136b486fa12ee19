"""What git's logs say of where a branch or a checkout has been. They may be off, or have expired."""

from datetime import UTC, datetime
from typing import NamedTuple

from office.git import history
from office.git.repo import Repo, branch_ref

FOLLOWED = "office: followed its worktree"
_MOST_MOVES = 500


class Move(NamedTuple):
    commit: str
    action: str  # Empty for `git update-ref`.
    at: int  # In seconds since 1970.

    @property
    def made_it(self) -> bool:
        """Whether this move made the commit, where others only go to one."""
        verb, _, rest = self.action.partition(": ")
        if rest == "fast-forward" or verb.endswith(("(start)", "(abort)", "(reset)")):
            return False
        if verb.endswith("(finish)"):
            return " onto " in rest and not rest.endswith(self.commit)
        makers = ("commit", "cherry-pick", "revert", "am", "rebase")
        return verb.startswith(makers) or verb.endswith("(pick)") or rest.startswith("Merge made")


def moves(repo: Repo, ref: str) -> list[Move]:
    """Newest first. Empty for a ref that does not exist."""
    shown = repo.run(
        *("log", "-g", f"-n{_MOST_MOVES}", "--no-notes", "--date=unix", "--format=%H%x00%gd%x00%gs"),
        *(ref, "--"),
        ok=(0, 128),
    )
    lines = (line.split("\0", 2) for line in shown.split("\n") if line)
    return [Move(commit, action, int(name.rpartition("{")[2].rstrip("}"))) for commit, name, action in lines]


def made_on(repo: Repo, branch: str) -> set[str]:
    """The commits that were made on a branch."""
    found = set()
    for move in moves(repo, branch_ref(branch)):
        if move.made_it and "(finish)" in move.action:
            onto = history.existing(repo, [move.action.rpartition(" ")[2]])
            found |= set(history.graph(repo, move.commit, *onto) if onto else [move.commit])
        elif move.made_it:
            found.add(move.commit)
    return found


def made_in(checkout: Repo) -> list[str]:
    """The commits that were made in a checkout, on whatever branch. Newest first."""
    return [move.commit for move in moves(checkout, "HEAD") if move.made_it]


def last_made_on(repo: Repo, branch: str) -> str | None:
    """The newest commit that was made on the branch, with no reset to somewhere else since."""
    for move in moves(repo, branch_ref(branch)):
        if move.made_it or move.action.startswith(FOLLOWED):
            return move.commit
        if move.action.startswith(("reset", "branch")):
            break
    return None


def started_at(repo: Repo, branch: str, base: str) -> list[str]:
    """The commit at which the branch was made, if it was made from the branch `base`."""
    sources = [f"branch: Created from {name}" for name in (base, branch_ref(base))]
    return [move.commit for move in moves(repo, branch_ref(branch))[-1:] if move.action in sources]


def only_started_from(repo: Repo, branch: str, base: str) -> bool:
    """Whether the branch was made at a commit of the branch `base`, and has not moved since."""
    found = moves(repo, branch_ref(branch))
    if len(found) != 1:
        return False
    return found[0].action.removeprefix("branch: Created from ") in (base, branch_ref(base), found[0].commit)


def made_at(repo: Repo, branch: str) -> datetime:
    """When the branch was made, or long ago if git has no log of it."""
    found = moves(repo, branch_ref(branch))
    return datetime.fromtimestamp(found[-1].at if found else 0, UTC)


def keep_log_of_head(checkout: Repo) -> None:
    """Git adds to a log that exists, also where the user has switched logs off."""
    if not (checkout.common_dir / "reftable").exists():
        (checkout.git_dir / "logs").mkdir(exist_ok=True)
        (checkout.git_dir / "logs" / "HEAD").touch()


def last_head(checkout: Repo) -> str | None:
    """Where a checkout was before its branch was deleted under it. Git itself no longer says."""
    log = checkout.git_dir / "logs" / "HEAD"
    ids = (
        [word for line in log.read_bytes().splitlines() for word in line.split()[:2]] if log.exists() else []
    )
    return next((checkout.resolve(each.decode()) for each in reversed(ids) if each.strip(b"0")), None)

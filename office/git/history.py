"""Questions about how a change reached a branch, and the notes that say so."""

from datetime import UTC, datetime

from office.git import changes, replay
from office.git.repo import OWN_IDENTITY, Repo, branch_ref

NOTES_REF = "refs/notes/office"
_MOST_PATHS = 200
_MOST_CANDIDATES = 50


def first_parent(repo: Repo, commit: str) -> str:
    return repo.run("rev-parse", "--verify", f"{commit}^")


def commits_between(repo: Repo, old: str, new: str) -> list[str]:
    return repo.run("rev-list", new, f"^{old}", "--").split()


def branches_with(repo: Repo, commit: str) -> list[str]:
    return repo.run(
        "for-each-ref", "--format=%(refname:lstrip=2)", f"--contains={commit}", "refs/heads"
    ).split()


def entry_point(repo: Repo, base: str, tip: str) -> str:
    """The commit with which `base` took in its ancestor `tip`: a merge commit, or `tip` itself."""
    line = repo.run("rev-list", "--first-parent", base, f"^{tip}", "--").split()
    descendants = set(repo.run("rev-list", "--ancestry-path", base, f"^{tip}", "--").split())
    oldest = next((commit for commit in reversed(line) if commit in descendants), None)
    return tip if oldest is None or first_parent(repo, oldest) == tip else oldest


def absorbed_at(repo: Repo, since: str, base: str, fork: str, tip: str) -> tuple[str, str] | None:
    """The commits of `base`, after `since`, between which it came to hold all of the change `fork`..`tip`.

    This knows a squash or cherry-picks by their content, also when later commits edit the same lines.
    """
    paths = [entry.path for entry in changes.entries(repo, fork, tip)][:_MOST_PATHS]
    if not paths:
        return None
    touching = repo.run(
        "--literal-pathspecs", "rev-list", "--first-parent", "--reverse", base, f"^{since}", "--", *paths
    ).split()
    for commit in dict.fromkeys([*touching[:_MOST_CANDIDATES], *touching[-1:]]):
        if replay.combined(repo, commit, fork, tip) == (repo.tree(commit), []):
            whole = changes.patch_id(repo, f"{commit}^", commit) == changes.patch_id(repo, fork, tip)
            return first_parent(repo, commit if whole else touching[0]), commit
    return None


def twins(repo: Repo, old: str, new: str, base: str) -> list[str]:
    """The commits that a rewritten `base` has in place of `old`..`new`. Empty unless it has them all."""
    # A rebase keeps a commit's date and message, even where it had to resolve a conflict.
    wanted = {(each.date, each.message) for each in changes.commits(repo, old, new) if len(each.parents) < 2}
    found = [each for each in changes.commits(repo, new, base) if (each.date, each.message) in wanted]
    return [each.sha for each in found] if {(each.date, each.message) for each in found} == wanted else []


def rewritten_start(repo: Repo, base: str, fork: str, tip: str) -> str | None:
    """The commit of the branch `base` that `tip` started from, if that branch has since rewritten it."""
    start = repo.run("merge-base", "--fork-point", branch_ref(base), tip, ok=(0, 1))
    if start in ("", fork):
        return None
    # After a reset the base lacks that work, which then belongs to the change.
    ref = branch_ref(base)
    return start if twins(repo, fork, start, ref) or absorbed_at(repo, start, ref, fork, start) else None


def last_made_on(repo: Repo, branch: str) -> str | None:
    """The newest commit that the branch's log shows as made on it, with no reset to somewhere else since."""
    for commit, action in reflog(repo, branch):
        rebased = "(finish)" in action and not action.endswith(commit)
        if (
            rebased
            or action.startswith(("commit", "cherry-pick", "revert", "am"))
            or ": Merge made" in action
        ):
            return commit
        if action.startswith(("reset", "branch")):
            break
    return None


def only_started_from(repo: Repo, branch: str, base: str) -> bool:
    """Whether the branch was made at a commit of the branch `base`, and has not moved since."""
    moves = reflog(repo, branch)
    if len(moves) != 1:
        return False
    commit, source = moves[0][0], moves[0][1].removeprefix("branch: Created from ")
    return source in (base, branch_ref(base), commit)


def made_at(repo: Repo, branch: str) -> datetime:
    """When the branch was made, or long ago if git has no log of it."""
    shown = repo.run("log", "-g", "--no-notes", "--date=unix", "--format=%gd", branch_ref(branch), "--")
    return datetime.fromtimestamp(int(shown.rpartition("{")[2].rstrip("}") or 0), UTC)


def reflog(repo: Repo, branch: str) -> list[tuple[str, str]]:
    """Where the branch has been and what took it there, newest first."""
    shown = repo.run("log", "-g", "-n200", "--no-notes", "--format=%H %gs", branch_ref(branch), "--")
    return [(commit, action) for commit, _, action in (line.partition(" ") for line in shown.splitlines())]


def is_pushed(repo: Repo, old: str, new: str) -> bool:
    """Whether a remote is known to have any commit of `old`..`new`."""
    unpushed = repo.run("rev-list", new, f"^{old}", "--not", "--remotes", "--").split()
    return len(unpushed) < len(commits_between(repo, old, new))


def write_note(repo: Repo, commit: str, text: bytes) -> None:
    repo.with_env(OWN_IDENTITY).run("notes", f"--ref={NOTES_REF}", "add", "-f", "-F", "-", commit, stdin=text)

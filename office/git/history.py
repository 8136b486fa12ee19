"""Questions about how a change reached a branch, and the notes that say so."""

import hashlib
from collections.abc import Iterable

from office.git import changes, replay
from office.git.repo import OWN_IDENTITY, Repo

NOTES_REF = "refs/notes/office"
_MOST_PATHS = 200
_MOST_CANDIDATES = 50
_MOST_SEARCHED = 20_000

Graph = dict[str, list[str]]  # Commits and their parents, oldest first.


def first_parent(repo: Repo, commit: str) -> str:
    return repo.run("rev-parse", "--verify", f"{commit}^")


def commits_between(repo: Repo, old: str, new: str) -> list[str]:
    return repo.run("rev-list", new, f"^{old}", "--").split()


def messages(repo: Repo, tip: str, most: int) -> dict[str, str]:
    """By commit, newest first."""
    shown = repo.fields("log", "-z", "--topo-order", f"-n{most}", "--no-notes", "--format=%H %B", tip, "--")
    return {commit: message for commit, _, message in (entry.partition(" ") for entry in shown)}


def graph(repo: Repo, tip: str, *bases: str) -> Graph:
    """The commits of `tip` that the `bases` lack."""
    asked = _lines([tip, *(f"^{base}" for base in bases)])
    shown = repo.run("rev-list", "--parents", "--topo-order", "--reverse", "--stdin", "--", stdin=asked)
    return {commit: parents for commit, *parents in map(str.split, shown.splitlines())}


def heads(commits: Graph) -> list[str]:
    parents = {parent for each in commits.values() for parent in each}
    return [commit for commit in commits if commit not in parents]


def shared(repo: Repo, tip: str, *bases: str) -> str | None:
    """The newest commit of `tip` that a base has too, if any."""
    return repo.run("merge-base", "--end-of-options", tip, *bases, ok=(0, 1)) or None


def existing(repo: Repo, commits: Iterable[str]) -> list[str]:
    """Those that git has not pruned."""
    asked = _lines(commits)
    shown = repo.run("cat-file", "--batch-check=%(objectname) %(objecttype)", stdin=asked) if asked else ""
    return [line.split()[0] for line in shown.splitlines() if line.endswith(" commit")]


def lacked_by(repo: Repo, bases: Iterable[str], commits: list[str]) -> list[str]:
    """The `commits` and their ancestors that no base has, newest first."""
    asked = _lines([*commits, *(f"^{base}" for base in bases)])
    return repo.run("rev-list", "--stdin", "--", stdin=asked).split() if commits else []


def not_in(repo: Repo, base: str, commits: set[str]) -> set[str]:
    """Those that `base` lacks, pruned ones too."""
    found = existing(repo, commits)
    return commits.difference(found) | commits.intersection(lacked_by(repo, [base], found))


def fingerprints(repo: Repo, commits: list[str]) -> dict[str, str]:
    """By commit, a digest of what a rebase keeps: author, date, message and the paths that it touches."""
    if not commits:
        return {}
    shown = repo.call(
        *("diff-tree", "--stdin", "-r", "--root", "--always", "--name-only", "--no-renames"),
        "--format=%x00%H %ae %at %B",
        stdin=_lines(commits),
    )
    parts = (each.partition(b" ") for each in shown.out.split(b"\0")[1:])
    return {commit.decode(): hashlib.sha256(rest.strip()).hexdigest()[:24] for commit, _, rest in parts}


def latest_like(repo: Repo, base: str, original: str | None, last_line: str) -> str | None:
    """The newest commit of `base` with the date and message of `original`, or whose message ends so."""
    form = ("--no-commit-header", "--format=%H %at %B%x00")
    wanted = repo.run("rev-list", "-n1", *form, original, "--").partition(" ")[2] if original else ""
    for each in repo.run("rev-list", f"-n{_MOST_SEARCHED}", *form, base, "--").split("\0"):
        commit, _, rest = each.strip().partition(" ")
        if rest and (rest == wanted.rstrip("\0").strip() or rest.endswith(f"\n{last_line}")):
            return commit
    return None


def span_with_patch(repo: Repo, commit: str, patch_id: str) -> tuple[str, str]:
    """The commits up to `commit` that make this patch together. Failing that, `commit` alone."""
    older = repo.run("rev-list", "--first-parent", "--skip=1", f"-n{_MOST_CANDIDATES}", commit, "--").split()
    found = next((each for each in older if changes.patch_id(repo, each, commit) == patch_id), None)
    return found or first_parent(repo, commit), commit


def branches_with(repo: Repo, commit: str) -> list[str]:
    return repo.run(
        "for-each-ref", "--format=%(refname:lstrip=2)", f"--contains={commit}", "refs/heads"
    ).split()


def entry_point(repo: Repo, base: str, tip: str) -> str:
    r"""The commit with which `base` took in its ancestor `tip`: a merge commit, or `tip` itself.

    A---B---M---C   base, which took `tip` in with M
     \     /
      x---tip
    """
    line = repo.run("rev-list", "--first-parent", base, f"^{tip}", "--").split()
    descendants = set(repo.run("rev-list", "--ancestry-path", base, f"^{tip}", "--").split())
    oldest = next((commit for commit in reversed(line) if commit in descendants), None)
    return tip if oldest is None or first_parent(repo, oldest) == tip else oldest


def absorbed_at(repo: Repo, since: str, base: str, fork: str, tip: str) -> tuple[str, str] | None:
    r"""The commits of `base`, after `since`, between which it came to hold all of the change `fork`..`tip`.

    This knows a squash or cherry-picks by their content, also when later commits edit the same lines.

        fork---B---x'--y'--C   base: the answer is (B, y'), the first place where x and y would add nothing
            \
             x---y             tip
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


def is_pushed(repo: Repo, old: str, new: str) -> bool:
    """Whether a remote is known to have any commit of `old`..`new`."""
    unpushed = repo.run("rev-list", new, f"^{old}", "--not", "--remotes", "--").split()
    return len(unpushed) < len(commits_between(repo, old, new))


def write_note(repo: Repo, commit: str, text: bytes) -> None:
    repo.with_env(OWN_IDENTITY).run("notes", f"--ref={NOTES_REF}", "add", "-f", "-F", "-", commit, stdin=text)


def _lines(words: Iterable[str]) -> bytes:
    return "".join(f"{word}\n" for word in words).encode()

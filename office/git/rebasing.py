"""A rebase that stops at its conflicts, in a checkout of its own, for a person to resolve them."""

import re
from typing import Literal, NamedTuple

from office.git.repo import NO_HOOKS, Repo
from office.git.worktrees import operation_under_way

Side = Literal["base", "task"]

_STAGES: dict[Side, str] = {"base": "2", "task": "3"}
_MARKER = re.compile(rb"(?m)^(<{7,}|>{7,}) ")
# No other branch may follow, and nobody is there for an editor or a passphrase.
_REBASE = (*NO_HOOKS, "-c", "rebase.updateRefs=false", "-c", "commit.gpgSign=false", "rebase")
_NO_EDITOR = {"GIT_EDITOR": "true"}


class Unresolved(NamedTuple):
    path: str
    line: int  # Of its first conflict marker. 0: it has none, so one side must be chosen as a whole.


def begin(checkout: Repo, onto: str, fork: str) -> None:
    _until_it_stops(checkout, "--merge", "--no-autosquash", "--empty=drop", "--onto", onto, fork)


def carry_on(checkout: Repo) -> list[Unresolved]:
    """Take the files whose markers are gone, and go on to the next conflict. Empty: the rebase is done."""
    while operation_under_way(checkout):
        left = []
        for path, blobs in _unmerged(checkout).items():
            if (line := _first_marker(checkout, path)) or _is_undecided(checkout, path, blobs):
                left.append(Unresolved(path, line))
            else:
                _stage(checkout, path)
        if left:
            return left
        checkout.run("add", "--update")  # A resolution may need edits in other files.
        _until_it_stops(checkout, "--continue")
    return []


def choose_side(checkout: Repo, path: str, side: Side) -> None:
    if _STAGES[side] in _unmerged(checkout).get(path, {}):
        checkout.run("checkout-index", "--force", f"--stage={_STAGES[side]}", "--", path)
    else:
        (checkout.path / path).unlink(missing_ok=True)
    _stage(checkout, path)


def _until_it_stops(checkout: Repo, *args: str) -> None:
    result = checkout.with_env(_NO_EDITOR).call(*_REBASE, *args, ok=None)
    if result.status and not _unmerged(checkout):
        raise checkout.failure(("rebase",), result.err or result.text.strip())


def _unmerged(checkout: Repo) -> dict[str, dict[str, str]]:
    """The blob of each stage, by path."""
    found: dict[str, dict[str, str]] = {}
    for entry in checkout.fields("ls-files", "-z", "--unmerged"):
        facts, path = entry.split("\t", 1)
        _, blob, stage = facts.split()
        found.setdefault(path, {})[stage] = blob
    return found


def _first_marker(checkout: Repo, path: str) -> int:
    file = checkout.path / path
    content = file.read_bytes() if file.is_file() and not file.is_symlink() else b""
    found = _MARKER.search(content)
    return content.count(b"\n", 0, found.start()) + 1 if found else 0


def _is_undecided(checkout: Repo, path: str, blobs: dict[str, str]) -> bool:
    """Where git writes no markers it leaves one side in place, which must not pass for a resolution."""
    file = checkout.path / path
    if file.is_symlink() or not file.is_file():
        return True
    left_by_git = blobs.get(_STAGES["base"]) or blobs.get(_STAGES["task"])
    return checkout.run("hash-object", "--", path) == left_by_git


def _stage(checkout: Repo, path: str) -> None:
    checkout.run("update-index", "--add", "--remove", "--", path)

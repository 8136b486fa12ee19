"""Rebasing, squashing and reverting in memory: no checkout, no hook, no editor, and nothing left to abort."""

import os
import re
from typing import NamedTuple

from office.base.errors import OfficeError
from office.git import changes, objects
from office.git.changes import Commit, Merged
from office.git.repo import OWN_IDENTITY, Repo

SIGNING_SECONDS = 120.0
# So that asking the same question again writes no new object.
_FIXED_DATES = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2000-01-01T00:00:00Z")
_AUTHOR = re.compile(rb"^author (.*?) ?<(.*)> (\d+ [-+]\d+)$", re.MULTILINE)
_ENCODING = re.compile(rb"^encoding (.+)$", re.MULTILINE)


class _Original(NamedTuple):
    author: dict[str, str]
    encoding: str
    message: bytes
    signed: bool


def signs_commits(repo: Repo) -> bool:
    return repo.setting("commit.gpgSign", "bool") == "true"


def rebase(repo: Repo, onto: str, commits: list[Commit], tree: str, sign: bool) -> str | None:
    """Put the commits on `onto` in a straight line that ends in `tree`.

    None when they cannot get there one by one, as when a merge commit holds edits of its own.
    """
    head, head_tree = onto, repo.tree(onto)
    plain = [commit for commit in commits if len(commit.parents) == 1]
    for commit, original in zip(plain, _read(repo, [each.sha for each in plain]), strict=True):
        parent = commit.parents[0]
        if parent == head and (original.signed or not sign):
            head, head_tree = commit.sha, repo.tree(commit.sha)
            continue
        picked = apply(repo, head, parent, commit.sha)
        if picked.conflicts:
            return None
        if picked.tree != head_tree:
            head, head_tree = _commit(repo, picked.tree, head, original, sign), picked.tree
    return head if head_tree == tree else None


def squash(repo: Repo, onto: str, tree: str, message: str, sign: bool, author_of: str | None = None) -> str:
    """One new commit on `onto`, by the user or by the author of the commit `author_of`."""
    author = _read(repo, [author_of])[0].author if author_of else {}
    text = f"{message.strip()}\n".encode(errors="replace")
    return _commit(repo, tree, onto, _Original(author, "UTF-8", text, False), sign)


def apply(repo: Repo, onto: str, old: str, new: str) -> Merged:
    r"""What `onto` becomes with the difference from `old` to `new`.

    Git finds the merge base by itself, so both sides get a stand-in whose parent is `old`:

        old---ours     with the files of `onto`
           \
            theirs     with the files of `new`
    """
    stand_ins = repo.with_env(OWN_IDENTITY | _FIXED_DATES)
    ours, theirs = (
        stand_ins.run("commit-tree", "--no-gpg-sign", "-p", old, "-m", side, f"{commit}^{{tree}}")
        for side, commit in (("ours", onto), ("theirs", new))
    )
    return changes.merged(repo, ours, theirs)


def combined(repo: Repo, onto: str, fork: str, tip: str) -> Merged:
    """What `onto` becomes with the change `fork`..`tip`."""
    return changes.merged(repo, onto, tip) if repo.is_ancestor(fork, onto) else apply(repo, onto, fork, tip)


def joined(repo: Repo, commits: list[str]) -> str:
    """One commit that has all of these: the newest, or else a stand-in that merges them."""
    head, *others = sorted(repo.run("merge-base", "--independent", *commits).split())
    for other in others:
        tree = changes.merged(repo, head, other).tree
        head = repo.with_env(OWN_IDENTITY | _FIXED_DATES).run(
            "commit-tree", "--no-gpg-sign", "-p", head, "-p", other, "-m", "both", tree
        )
    return head


def alike(repo: Repo, onto: str, one: str, other: str) -> bool:
    """Whether two lines of commits on `onto` have the same authors and messages, and are signed alike."""
    if one == other or not repo.resolve(one):
        return one == other
    first, second = (
        _read(repo, [each.sha for each in changes.commits(repo, onto, tip)]) for tip in (one, other)
    )
    return first == second


def _read(repo: Repo, commits: list[str]) -> list[_Original]:
    with objects.reading(repo) as reader:
        return [_parsed(repo, commit, reader.commit(commit)) for commit in commits]


def _parsed(repo: Repo, commit: str, stored: bytes) -> _Original:
    headers, _, message = stored.partition(b"\n\n")
    author, encoding = _AUTHOR.search(headers), _ENCODING.search(headers)
    if not author:
        raise repo.failure(("cat-file",), f"the commit {commit} has no readable author")
    name, email, date = map(os.fsdecode, author.groups())
    return _Original(
        {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": email, "GIT_AUTHOR_DATE": f"@{date}"},
        os.fsdecode(encoding[1]) if encoding else "UTF-8",
        message,
        b"\ngpgsig" in headers,
    )


def _commit(repo: Repo, tree: str, parent: str, original: _Original, sign: bool) -> str:
    args = ("-c", f"i18n.commitEncoding={original.encoding}", "commit-tree", "-p", parent, tree)
    try:
        return repo.with_env(original.author).run(
            *args, "-S" if sign else "--no-gpg-sign", stdin=original.message, timeout=SIGNING_SECONDS
        )
    except OfficeError as error:
        repo.require_identity()
        if not sign:
            raise
        raise OfficeError(
            "signing-failed",
            f"git could not sign the commit. {error.message}",
            "Unlock your signing key in its agent (office never asks for a passphrase), then try again.",
        ) from error

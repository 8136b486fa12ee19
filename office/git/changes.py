"""What lies between two commits. Only git's plumbing is used, which display settings do not reach."""

import hashlib
import os
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Literal, NamedTuple

import msgspec

from office.base.errors import OfficeError
from office.git.repo import Repo

Status = Literal["added", "deleted", "modified", "renamed", "type-changed"]
LineKind = Literal["context", "added", "removed", "note"]

ABSENT, SYMLINK, SUBMODULE = "000000", "120000", "160000"
_STATUSES: dict[str, Status] = {
    "A": "added",
    "D": "deleted",
    "M": "modified",
    "R": "renamed",
    "T": "type-changed",
}
_DIFF_TREE = (
    *("-c", f"core.attributesFile={os.devnull}", "-c", "diff.indentHeuristic=true"),
    *("diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"),
)
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@")
_FILE_START = re.compile(rb"^(?=diff --git )", re.MULTILINE)
_OBJECT_ID = re.compile(r"[0-9a-f]{40,64}")


class Commit(msgspec.Struct, frozen=True):
    sha: str
    parents: tuple[str, ...]
    author: str
    email: str
    date: datetime
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


class Entry(NamedTuple):
    """One path whose content or mode differs. A side that lacks it has the mode `ABSENT`."""

    path: str
    old_mode: str
    new_mode: str
    old_id: str
    new_id: str


class FileChange(msgspec.Struct, frozen=True):
    path: str
    old_path: str  # Differs from `path` only for a rename.
    status: Status
    old_mode: str
    new_mode: str
    added: int
    removed: int
    binary: bool


class Line(msgspec.Struct, frozen=True, gc=False):
    kind: LineKind
    old: int | None  # Its number in the old file.
    new: int | None
    text: str  # Without the sign. Not yet safe to show.


class Hunk(msgspec.Struct, frozen=True):
    header: str
    lines: list[Line]


class FileDiff(msgspec.Struct, frozen=True):
    file: FileChange
    hunks: list[Hunk]  # Empty for a binary file, a pure rename and a mode change.


class Merged(NamedTuple):
    tree: str  # With conflict markers in it, if there are conflicts.
    conflicts: list[str]


def commits(repo: Repo, base: str, tip: str, *others: str) -> list[Commit]:
    """The commits of `tip` that `base` and the `others` lack, oldest first."""
    return _listed_commits(repo, ["--reverse"], [tip, *(f"^{commit}" for commit in (base, *others))])


def in_range(repo: Repo, span: str, most: int) -> list[Commit]:
    """The newest commits of a range as a person types it, such as `v1..main`, without the merges."""
    try:
        return _listed_commits(repo, ["--no-merges", f"--max-count={most}"], span.split() or [span])
    except OfficeError as error:
        cause = f"git cannot read {span!r} as a range of commits in {repo.path}."
        fix = "Name one such as v1.0..HEAD, or HEAD for the whole history."
        raise OfficeError("bad-input", cause, fix) from error


def _listed_commits(repo: Repo, options: list[str], revisions: list[str]) -> list[Commit]:
    shown = repo.call(
        *("rev-list", *options, "--topo-order", "--no-commit-header"),
        *("--format=%H%x00%P%x00%an%x00%ae%x00%at%x00%B%x00", "--end-of-options", *revisions, "--"),
    )
    fields = shown.out.decode(errors="replace").split("\0")[:-1]
    return [
        Commit(sha.strip(), tuple(parents.split()), author, email, _moment(seconds), message.rstrip())
        for sha, parents, author, email, seconds, message in zip(*[iter(fields)] * 6, strict=True)
    ]


def trees_between(repo: Repo, old: str, new: str) -> tuple[str, ...]:
    """The tree of each commit of `old`..`new`, oldest first."""
    shown = repo.run("rev-list", "--reverse", "--no-commit-header", "--format=%T", new, f"^{old}", "--")
    return tuple(shown.split())


def entries(repo: Repo, old: str, new: str) -> list[Entry]:
    """Every path that differs between two commits; a rename counts as two."""
    return parse_entries(repo.fields(*_DIFF_TREE, "-z", "--raw", "--no-renames", old, new, "--"))


def parse_entries(fields: list[str]) -> list[Entry]:
    return [Entry(path, *raw[1:].split()[:4]) for raw, path in zip(fields[::2], fields[1::2], strict=True)]


def diffstat(repo: Repo, old: str, new: str) -> list[FileChange]:
    """The files that differ between two commits. For a change, `old` is `repo.fork_point(base, tip)`."""
    fields = iter(
        repo.fields(*_DIFF_TREE, "-z", "--raw", "--numstat", "-M", "--end-of-options", old, new, "--")
    )
    described: dict[str, tuple[str, Status, str, str]] = {}
    files = []
    for field in fields:
        if field.startswith(":"):
            old_mode, new_mode, _, _, letter = field[1:].split()
            old_path = next(fields)
            path = next(fields) if letter[0] == "R" else old_path
            described[path] = (old_path, _STATUSES[letter[0]], old_mode, new_mode)
        else:
            added, removed, path = field.split("\t", 2)
            if not path:
                _, path = next(fields), next(fields)
            counts = (0, 0) if added == "-" else (int(added), int(removed))
            files.append(FileChange(path, *described[path], *counts, added == "-"))
    return files


def patch(repo: Repo, old: str, new: str, context: int = 3) -> bytes:
    return repo.call(*_DIFF_TREE, "-p", "-M", f"-U{context}", "--end-of-options", old, new, "--").out


def diff(repo: Repo, old: str, new: str, context: int = 3) -> list[FileDiff]:
    """The same files as `diffstat`, in the same order, with their lines."""
    sections = iter(_FILE_START.split(patch(repo, old, new, context))[1:])
    return [
        # Git prints a change of type as a deletion and then an addition.
        FileDiff(file, _hunks(next(sections)) + (_hunks(next(sections)) if _two_parts(file) else []))
        for file in diffstat(repo, old, new)
    ]


def diff_since(repo: Repo, base: str, seen_tip: str, tip: str, context: int = 3) -> list[FileDiff]:
    """How a change differs from an earlier state of it. What only the base brought in is left out."""
    return diff(repo, merged(repo, repo.fork_point(base, tip), seen_tip).tree, tip, context)


def merged(repo: Repo, ours: str, theirs: str) -> Merged:
    """Merge two commits in memory. No checkout, index or branch is touched."""
    args = ("merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs)
    result = repo.call(*args, ok=None)
    tree, *paths = result.text.split("\0")
    # Status 1 stands for a conflict, but also for a commit that cannot be read.
    if result.status not in (0, 1) or not _OBJECT_ID.fullmatch(tree):
        raise repo.failure(args, repo.version_problem() or result.err)
    found = list(dict.fromkeys(filter(None, paths)))
    if result.status and not found:
        found = ["(a renamed folder)"]
    return Merged(tree, found)


def conflicts(repo: Repo, base: str, tip: str) -> list[str]:
    """The paths at which `tip` cannot be put on `base`."""
    return merged(repo, base, tip).conflicts


def patch_id(repo: Repo, old: str, new: str) -> str:
    """A digest of a change that counts whitespace, modes and binaries, but not line numbers.

    One line of context is kept: git reports a conflict when the base has changed a line that near.
    """
    args = ("-p", "-U1", "--full-index", "--no-renames", "--end-of-options", old, new, "--")
    digest = hashlib.sha256()
    for section in _FILE_START.split(repo.call(*_DIFF_TREE, *args).out):
        if b"\n@@ " in section:  # Otherwise the ids of the blobs are all that tells of the content.
            section = re.sub(rb"(?m)^index \w+\.\.\w+.*$|^@@ .*$", b"@@", section)
        digest.update(section)
    return digest.hexdigest()


def listed(names: Sequence[str], most: int = 20, unnamed: int = 0) -> str:
    """Paths or commits for a message. `unnamed` more have been left out before."""
    more = len(names[most:]) + unnamed
    return ", ".join(names[:most]) + (f" and {more:,} more" if more else "")


def _two_parts(file: FileChange) -> bool:
    return ABSENT not in (file.old_mode, file.new_mode) and file.old_mode[:2] != file.new_mode[:2]


def _moment(seconds: str) -> datetime:
    return datetime.fromtimestamp(min(int(seconds or 0), 2**37), UTC)


def _hunks(section: bytes) -> list[Hunk]:
    hunks: list[Hunk] = []
    lines: list[Line] = []
    old = new = 0
    for row in section.decode(errors="replace").split("\n")[:-1]:
        sign = row[:1]
        if sign == "@" and (start := _HUNK.match(row)):
            old, new, lines = int(start[1]), int(start[2]), []
            hunks.append(Hunk(row, lines))
        elif sign == "+":
            lines.append(Line("added", None, new, row[1:]))
            new += 1
        elif sign == "-":
            lines.append(Line("removed", old, None, row[1:]))
            old += 1
        elif sign == "\\":
            lines.append(Line("note", None, None, "No newline at end of file"))
        else:
            lines.append(Line("context", old, new, row[1:]))
            old, new = old + 1, new + 1
    return hunks

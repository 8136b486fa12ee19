"""A change's conflicts with the base, as a diff: removed lines are the base's, added ones the task's."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from office.gate.change import Change
from office.git import changes, objects, replay
from office.git.changes import FileChange, FileDiff, Hunk, Line, LineKind
from office.git.repo import Repo

# git names each side by its commit, which tells its markers from such lines of the file's own.
_START = re.compile(r"(<{7,}) [0-9a-f]{40}")


def conflict_diff(repo: Repo, change: Change, key: str, context: int) -> list[FileDiff]:
    merged = replay.combined(repo, change.base_tip, change.fork, change.tip)
    ours = {file.path: file for file in change.files}
    theirs = {file.old_path: file for file in changes.diffstat(repo, change.fork, change.base_tip)}
    diffs, heading = [], f"conflict: - is {change.base}, + is {key}"
    for path in merged.conflicts:
        file = ours.get(path) or FileChange(path, path, "modified", "100644", "100644", 0, 0, False)
        text = objects.read_file(repo, merged.tree, path) or b""
        lines = [] if b"\0" in text else list(marked_lines(text.decode(errors="replace")))
        hunks = [Hunk(heading, part) for part in _around_conflicts(lines, context)]
        if not hunks:
            sides = (_done_to(theirs.get(file.old_path)), _done_to(ours.get(path)))
            hunks = [Hunk(f"conflict: {change.base} {sides[0]} this file, and {key} {sides[1]} it", [])]
        added, removed = (sum(line.kind == kind for line in lines) for kind in ("added", "removed"))
        diffs.append(FileDiff(replace(file, added=added, removed=removed), hunks))
    return diffs


def marked_lines(text: str) -> Iterator[Line]:
    """The lines of a file with conflict markers, without those and without what both sides started from."""
    kind: LineKind | None = "context"
    old = new = size = 0
    for row in text.removesuffix("\n").split("\n"):
        if kind == "context" and (start := _START.match(row)):
            kind, size = "removed", len(start[1])
        elif kind == "removed" and row.startswith("|" * size + " "):
            kind = None
        elif kind in ("removed", None) and row.rstrip("\r") == "=" * size:
            kind = "added"
        elif kind == "added" and row.startswith(">" * size + " "):
            kind = "context"
        elif kind:
            old, new = old + (kind != "added"), new + (kind != "removed")
            yield Line(kind, None if kind == "added" else old, None if kind == "removed" else new, row)


def _around_conflicts(lines: list[Line], context: int) -> Iterator[list[Line]]:
    start = end = 0
    for at in (at for at, line in enumerate(lines) if line.kind != "context"):
        if not end or at - context > end:
            if end:
                yield lines[start:end]
            start = max(0, at - context)
        end = at + context + 1
    if end:
        yield lines[start:end]


def _done_to(file: FileChange | None) -> str:
    if file is None:
        return "moved"
    return "changed" if file.status in ("modified", "type-changed") else file.status

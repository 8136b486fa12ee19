"""A diff as one flat list of lines, with findings and comments under the lines that they are about."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from panes.shared.lines import LONGEST, pieces

if TYPE_CHECKING:
    from office.git.changes import FileChange, FileDiff, Hunk, Line

CODE = ("context", "added", "removed")
# Lines are coloured a block at a time. A block ends, where it can, before a new top-level statement.
_BLOCK_FROM, _BLOCK_AT_MOST = 40, 120


class Remark(NamedTuple):
    """A finding, or a comment of the user's."""

    path: str
    line: int  # 0: the file as a whole.
    label: str
    text: str
    style: str
    old_side: bool = False
    quote: str | None = None  # Of a comment: it stands at its line only while that still reads so.


class DiffRow(NamedTuple):
    kind: str  # One of CODE, or: file, hunk, note, remark, gap.
    text: str
    file: int
    old: int | None = None
    new: int | None = None
    block: int = 0  # The row at which its block starts.
    partner: str | None = None  # The line that this one replaces, or is replaced by.
    continued: bool = False  # The rest of the row above.
    remark: Remark | None = None


@dataclass
class Diff:
    files: list["FileChange"] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # For each file: what happened to it.
    rows: list[DiffRow] = field(default_factory=list)
    file_rows: list[int] = field(default_factory=list)
    hunk_rows: list[int] = field(default_factory=list)
    remark_rows: list[int] = field(default_factory=list)
    digits: int = 1

    def find(self, path: str, like: DiffRow) -> int | None:
        """The row of that file which is most like one of an earlier diff."""
        at = next((index for index, file in enumerate(self.files) if file.path == path), None)
        if at is None:
            return None
        start, end = self.file_rows[at], [*self.file_rows, len(self.rows)][at + 1]

        def distance(index: int) -> tuple[bool, int]:
            row = self.rows[index]
            apart = abs((row.new or row.old or 0) - (like.new or like.old or 0))
            return (row.kind, row.text) != (like.kind, like.text), apart

        return min(range(start, end), key=distance)


def flatten(diffs: Sequence["FileDiff"], remarks: Sequence[Remark] = ()) -> Diff:
    from office.landing.views import describe

    diff, by_path = Diff(), defaultdict(list)
    for remark in remarks:
        by_path[remark.path].append(remark)
    for index, each in enumerate(diffs):
        if index:
            diff.rows.append(DiffRow("gap", "", index - 1))
        diff.files.append(each.file)
        diff.notes.append(describe(each.file))
        diff.file_rows.append(len(diff.rows))
        diff.rows.append(DiffRow("file", each.file.path, index))
        placed, loose = _place(by_path.get(each.file.path, []), each)
        _add_remarks(diff, index, loose, at_line=False)
        if not each.hunks:
            diff.rows.append(
                DiffRow("note", "binary, not shown" if each.file.binary else "no line changed", index)
            )
        for hunk in each.hunks:
            _add_hunk(diff, index, hunk, placed)
    diff.digits = len(str(max((max(row.old or 0, row.new or 0) for row in diff.rows), default=0)))
    return diff


def line_now(hunks: Sequence["Hunk"], number: int) -> int:
    """Where a line of the old file is in the new one. A removed line gives the place where it was."""
    shift = 0
    for line in (line for hunk in hunks for line in hunk.lines):
        if (line.old or (line.new or 0) - shift) > number:
            break
        shift += {"added": 1, "removed": -1}.get(line.kind, 0)
    return max(1, number + shift) if number else 0


def _place(remarks: list[Remark], diff: "FileDiff") -> tuple[dict["Line", list[Remark]], list[Remark]]:
    placed: dict[Line, list[Remark]] = defaultdict(list)
    loose = []
    lines = [line for hunk in diff.hunks for line in hunk.lines] if remarks else []
    by_side = {False: {line.new: line for line in lines}, True: {line.old: line for line in lines}}
    for remark in remarks:
        line = by_side[remark.old_side].get(remark.line)
        if line and (remark.quote is None or line.text[:500] == remark.quote):
            placed[line].append(remark)
        else:
            loose.append(remark)
    return placed, loose


def _add_hunk(diff: Diff, file: int, hunk: "Hunk", placed: dict["Line", list[Remark]]) -> None:
    rows, partners, after_blank = diff.rows, dict(_partners(hunk.lines)), False
    diff.hunk_rows.append(len(rows))
    rows.append(DiffRow("hunk", hunk.header[:LONGEST], file))
    block = len(rows)
    for index, line in enumerate(hunk.lines):
        size = len(rows) - block
        if size >= _BLOCK_AT_MOST or (size >= _BLOCK_FROM and after_blank and line.text[:1].strip()):
            block = len(rows)
        after_blank = not line.text
        if len(line.text) <= LONGEST:
            rows.append(DiffRow(line.kind, line.text, file, line.old, line.new, block, partners.get(index)))
        else:
            for place, piece in enumerate(pieces(line.text)):
                rows.append(DiffRow(line.kind, piece, file, line.old, line.new, len(rows), None, place > 0))
            block = len(rows)
        if placed and line in placed:
            _add_remarks(diff, file, placed[line], at_line=True)


def _partners(lines: Sequence["Line"]) -> Iterator[tuple[int, str]]:
    """In a run of removed lines and then added ones, the first goes with the first, and so on."""
    removed: list[int] = []
    taken = 0
    for index, line in enumerate(lines):
        if line.kind == "removed" and not taken:
            removed.append(index)
        elif line.kind == "added" and taken < len(removed):
            yield from ((index, lines[removed[taken]].text), (removed[taken], line.text))
            taken += 1
        elif line.kind != "note":
            removed, taken = [index] if line.kind == "removed" else [], 0


def _add_remarks(diff: Diff, file: int, remarks: list[Remark], at_line: bool) -> None:
    for remark in remarks:
        diff.remark_rows.append(len(diff.rows))
        where = "" if at_line or not remark.line else f", line {remark.line}"
        where += " as it was" if where and remark.quote is not None else ""
        for place, text in enumerate(pieces(f"{remark.label}{where}: {remark.text}")):
            diff.rows.append(
                DiffRow("remark", text, file, new=remark.line, continued=place > 0, remark=remark)
            )

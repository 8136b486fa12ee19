"""A diff as one flat list of lines, with findings and comments under the lines that they are about."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from office.base.text import start_of
from panes.shared.lines import LONGEST, TextRow, pieces
from panes.work.pairing import Pair, runs

if TYPE_CHECKING:
    from office.git.changes import FileChange, FileDiff, Hunk, Line

CODE = ("context", "added", "removed")
NO_FILE = -1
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
    quote: str | None = None  # It stands at its line only while that still reads so.
    first: int = 0  # Of a range that ends at `line`.
    since: tuple[TextRow, ...] = ()  # Of a comment that was sent back: what became of its lines.


class DiffRow(NamedTuple):
    kind: str  # One of CODE, or: lead, file, hunk, note, remark, gap.
    text: str
    file: int
    old: int | None = None
    new: int | None = None
    block: int = 0  # The row at which its block starts.
    partner: str | None = None  # The line that this one is an edit of, or was edited into.
    continued: bool = False  # The rest of the row above.
    remark: Remark | None = None
    left: "DiffRow | None" = None  # Side by side: the removed line that stands beside this added one.
    prose: TextRow | None = None  # How a row that is not code looks.


@dataclass
class Diff:
    files: list["FileChange"] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # For each file: what happened to it.
    rows: list[DiffRow] = field(default_factory=list)
    file_rows: list[int] = field(default_factory=list)
    hunk_rows: list[int] = field(default_factory=list)
    remark_rows: list[int] = field(default_factory=list)
    in_halves: set[int] = field(default_factory=set)  # The files that are shown side by side.
    viewed: Collection[str] = ()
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
            return all((it.kind, it.text) != (like.kind, like.text) for it in (row, row.left) if it), apart

        return min(range(start, end), key=distance)


def flatten(
    diffs: Sequence["FileDiff"],
    remarks: Sequence[Remark] = (),
    *,
    lead: Sequence[TextRow] = (),
    viewed: Collection[str] = (),
    side_by_side: bool = False,
) -> Diff:
    """`lead` stands above the first file. Of a file that is `viewed`, only the name is left."""
    from office.landing.views import describe

    diff, by_path = Diff(viewed=viewed), defaultdict(list)
    diff.rows += (DiffRow("lead", row.text, NO_FILE, prose=row) for row in lead)
    for remark in remarks:
        by_path[remark.path].append(remark)
    for index, each in enumerate(diffs):
        if index and diffs[index - 1].file.path not in viewed:
            diff.rows.append(DiffRow("gap", "", index - 1))
        diff.files.append(each.file)
        diff.notes.append(describe(each.file))
        diff.file_rows.append(len(diff.rows))
        diff.rows.append(DiffRow("file", each.file.path, index))
        if each.file.path in viewed:
            _add_remarks(diff, index, by_path.get(each.file.path, []), at_line=False)
            continue
        if side_by_side and each.file.added and each.file.removed:  # Otherwise one half would say nothing.
            diff.in_halves.add(index)
        placed, loose = _place(by_path.get(each.file.path, []), each)
        _add_remarks(diff, index, loose, at_line=False)
        if not each.hunks:
            words = "binary, not shown" if each.file.binary else "no line changed"
            diff.rows.append(DiffRow("note", words, index))
        for hunk in each.hunks:
            _add_hunk(diff, index, hunk, placed)
    numbers = (max((row.left or row).old or 0, row.new or 0) for row in diff.rows)
    diff.digits = len(str(max(numbers, default=0)))
    return diff


def _place(remarks: list[Remark], diff: "FileDiff") -> tuple[dict["Line", list[Remark]], list[Remark]]:
    from office.landing.remarks import QUOTED_CHARACTERS

    placed: dict[Line, list[Remark]] = defaultdict(list)
    loose = []
    lines = [line for hunk in diff.hunks for line in hunk.lines] if remarks else []
    by_side = {False: {line.new: line for line in lines}, True: {line.old: line for line in lines}}
    for remark in remarks:
        line = by_side[remark.old_side].get(remark.line)
        if line and remark.quote in (None, start_of(line.text, QUOTED_CHARACTERS)):
            placed[line].append(remark)
        else:
            loose.append(remark if line else remark._replace(quote=None))
    return placed, loose


def _add_hunk(diff: Diff, file: int, hunk: "Hunk", placed: dict["Line", list[Remark]]) -> None:
    rows, after_blank = diff.rows, False
    diff.hunk_rows.append(len(rows))
    rows.append(DiffRow("hunk", start_of(hunk.header, LONGEST), file))
    block = len(rows)
    for line, partner, left in _in_order(hunk, file in diff.in_halves):
        size = len(rows) - block
        if size >= _BLOCK_AT_MOST or (size >= _BLOCK_FROM and after_blank and line.text[:1].strip()):
            block = len(rows)
        after_blank = not line.text
        if len(line.text) <= LONGEST:
            other = line.text if partner is not None else None
            beside = DiffRow(left.kind, left.text, file, left.old, None, block, other) if left else None
            rows.append(DiffRow(line.kind, line.text, file, line.old, line.new, block, partner, left=beside))
        else:
            for place, piece in enumerate(pieces(line.text)):
                rows.append(DiffRow(line.kind, piece, file, line.old, line.new, len(rows), None, place > 0))
            block = len(rows)
        for each in (left, line) if placed else ():
            if each in placed and each:
                _add_remarks(diff, file, placed[each], at_line=True)


def _in_order(hunk: "Hunk", in_halves: bool) -> Iterator[tuple["Line", str | None, "Line | None"]]:
    """Each line that gets a row, the text that it is compared with, and the line to its left."""
    for run in runs(hunk.lines):
        for part in ([pair] for pair in run) if in_halves else [run]:
            old, new, alike = part[0]
            if old and old is new:
                yield old, None, None
            elif in_halves and old and new and max(len(old.text), len(new.text)) <= LONGEST:
                yield new, old.text if alike else None, old
            else:
                yield from _one_above_the_other(part)


def _one_above_the_other(run: list[Pair]) -> Iterator[tuple["Line", str | None, None]]:
    yield from ((old, new.text if alike and new else None, None) for old, new, alike in run if old)
    yield from ((new, old.text if alike and old else None, None) for old, new, alike in run if new)


def _add_remarks(diff: Diff, file: int, remarks: list[Remark], at_line: bool) -> None:
    for remark in remarks:
        diff.remark_rows.append(len(diff.rows))
        where = f", lines {remark.first}-{remark.line}" if remark.first else ""
        if remark.line and not at_line:
            where = (where or f", line {remark.line}") + (" as it was" if remark.quote is not None else "")
        said = [(piece, None) for piece in pieces(f"{remark.label}{where}: {remark.text}")]
        for place, (text, prose) in enumerate([*said, *((row.text, row) for row in remark.since)]):
            diff.rows.append(
                DiffRow(
                    "remark", text, file, new=remark.line, continued=place > 0, remark=remark, prose=prose
                )
            )

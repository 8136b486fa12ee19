"""The diff on the screen."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from itertools import zip_longest
from typing import TYPE_CHECKING

from textual.cache import LRUCache
from textual.content import Content, Span
from textual.message import Message

from office.base.text import end_of
from panes.shared import theme
from panes.shared.lines import Drawn, LineView
from panes.shared.theme import ACCENT, GOOD, INFO, MUTED, STRONG, Cell, fitted, line, line_counts
from panes.work.colouring import changed_words, lexer_for, syntax_spans
from panes.work.diff_rows import CODE, NO_FILE, Diff, DiffRow
from panes.work.tints import has_shades, tint_of

if TYPE_CHECKING:
    from office.git.changes import FileChange

_SIGNS = {"added": "+ ", "removed": "- "}
_CACHED_BLOCKS = 64

Colours = dict[tuple[int | None, int | None], list[Span]]  # By a line's old and new number.


class DiffView(LineView[DiffRow]):
    COMPONENT_CLASSES = {"diff--file"}

    @dataclass
    class InFile(Message):
        """The cursor has come into another file."""

    def __init__(self) -> None:
        super().__init__(title="Diff")
        self.diff = Diff()
        self.anchor_row: int | None = None  # Where a selection of lines began.
        self._blocks: LRUCache[int, Colours] = LRUCache(_CACHED_BLOCKS)
        self._path: str | None = None

    @property
    def file(self) -> "FileChange | None":
        row = self.current
        return self.diff.files[row.file] if row and row.file != NO_FILE else None

    @property
    def selected(self) -> range:
        first, last = sorted((self.cursor, self.cursor if self.anchor_row is None else self.anchor_row))
        return range(first, last + 1)

    def select_from(self, row: int | None) -> None:
        self.anchor_row = row
        self.redraw()
        self.moved()

    def show_diff(self, diff: Diff, empty: Cell, keep_place: bool = False) -> None:
        row, file, place = self.current, self.file, None
        if keep_place and row and self.cursor:
            place = diff.find(file.path, row) if file else self.cursor
        self.diff, self.anchor_row = diff, None
        self._blocks.clear()
        self.show(diff.rows, place, empty)

    def hold_on_to_change(self) -> None:
        """Put the cursor on a changed line, so that more or less context does not carry that out of sight."""
        folded = self.file and self.file.path in self.diff.viewed
        if (row := self.current) and row.kind in ("lead", "file", "hunk", "gap") and not folded:
            below = range(self.cursor, len(self.rows))
            self.go_to(next((at for at in below if self.rows[at].kind in _SIGNS), self.cursor))

    def moved(self) -> None:
        super().moved()
        if self.anchor_row is not None:
            self.redraw()
        path = self.file.path if self.file else None
        if path != self._path:
            self._path = path
            self.post_message(self.InFile())

    def position(self) -> Content:
        files, row = self.diff.files, self.current
        if not (self.file and row and len(files) > 1):
            return super().position()
        name = end_of(self.file.path.rpartition("/")[2], 30)
        return line(f"{name}, file {row.file + 1:,} of {len(files):,}  ", super().position())

    def jump(self, stops: list[int], step: int, above: int = 0) -> bool:
        """Go to the next or the previous of these rows. False when there is none."""
        at = bisect_right(stops, self.cursor) if step > 0 else bisect_left(stops, self.cursor) - 1
        if 0 <= at < len(stops):
            self.go_to(stops[at], above)
        return 0 <= at < len(stops)

    def searched(self, row: DiffRow) -> str:
        return f"{row.left.text}\n{row.text}" if row.left else row.text

    def lay_out(self, index: int, width: int) -> tuple[list[Content], str]:
        row = self.rows[index]
        if row.kind not in CODE:
            return super().lay_out(index, width)
        chosen = self.anchor_row is not None and index in self.selected
        if row.file not in self.diff.in_halves:
            return self._code_lines(row, (row.old, row.new), width, chosen), ""
        half = (width - 1) // 2
        old, new = row.left or (row if row.old else None), row if row.new else None
        lefts = self._code_lines(old, (old.old,), half, chosen) if old else []
        rights = self._code_lines(new, (new.new,), half, chosen) if new else []
        halves = zip_longest(lefts, rights, fillvalue=Content(""))
        return [line(fitted(left, half), ("│", MUTED), right) for left, right in halves], ""

    def draw(self, index: int) -> Drawn:
        row, diff = self.rows[index], self.diff
        indent = " " * ((diff.digits + 1) * (1 if row.file in diff.in_halves else 2))
        bar = line(indent, ("┃ ", row.remark.style)) if row.remark else line()
        if prose := row.prose:
            gutter = line(bar, (prose.mark, prose.mark_style))
            later = line(bar, " " * len(prose.mark))
            return Drawn(gutter, theme.text(prose.text, prose.style), prose=prose.prose, later_gutter=later)
        if row.remark:
            words = theme.text(row.text)
            if not row.continued:
                words = words.stylize(f"bold {row.remark.style}", 0, len(row.remark.label))
            return Drawn(bar, words, prose=True, later_gutter=bar)
        if row.kind == "file":
            file, note = diff.files[row.file], diff.notes[row.file]
            size = "" if file.binary else line("  ", line_counts(file.added, file.removed))
            viewed = line(("  ✓ viewed", GOOD)) if file.path in diff.viewed else ""
            return Drawn(line(), line((row.text, STRONG), size, viewed, (f"  {note}", MUTED)), "diff--file")
        return Drawn(line(indent), line((row.text, ACCENT if row.kind == "hunk" else MUTED)))

    def _code_lines(
        self, row: DiffRow, numbers: tuple[int | None, ...], width: int, chosen: bool
    ) -> list[Content]:
        """Each is `width` wide. The numbers keep the background of the cursor."""
        shown = "".join(f"{'' if row.continued else each or '':>{self.diff.digits}} " for each in numbers)
        number_style = f"reverse {INFO}" if chosen else MUTED
        tint = tint_of(self.app, row.kind) if row.kind in _SIGNS else None
        plain = theme.text(row.text).plain
        spans = list(self._colours(row).get((row.old, row.new), ())) if has_shades(self.app) else []
        if tint and row.partner is not None:
            stretches = changed_words(plain, theme.text(row.partner).plain)
            spans += (Span(*stretch, tint.words) for stretch in stretches)
        room, lines = max(8, width - len(shown) - 2), []
        for place, part in enumerate(self.wrapped(Content(plain, spans), room)):
            sign = (_SIGNS[row.kind], tint.sign) if tint and not place else "  "
            code = line(sign, fitted(part, room))
            gutter = line((" " * len(shown) if place else shown, number_style))
            lines.append(gutter + (code.stylize_before(tint.line) if tint else code))
        return lines

    def _colours(self, row: DiffRow) -> Colours:
        if (colours := self._blocks.get(row.block)) is not None:
            return colours
        colours = self._blocks[row.block] = {}
        if lexer := lexer_for(self.diff.files[row.file].path):
            block = self._block(row.block)
            for hidden in ("added", "removed"):  # Each side is a program of its own.
                side = [each for each in block if each.kind != hidden]
                if hidden == "removed" or any(each.kind == "removed" for each in side):
                    spans = syntax_spans(lexer, [theme.text(each.text).plain for each in side])
                    colours.update(zip(((each.old, each.new) for each in side), spans, strict=True))
        return colours

    def _block(self, start: int) -> list[DiffRow]:
        found: list[DiffRow] = []
        for index in range(start, len(self.rows)):
            row = self.rows[index]
            if row.kind in CODE and row.block == start:
                found += filter(None, (row.left, row))
            elif row.kind not in ("remark", "note"):
                break
        return found

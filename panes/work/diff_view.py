"""The diff on the screen."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from typing import TYPE_CHECKING

from textual.cache import LRUCache
from textual.content import Content, Span
from textual.message import Message

from panes.shared import look
from panes.shared.lines import Drawn, LineView
from panes.shared.look import ACCENT, BAD, GOOD, MUTED, STRONG, Cell, line
from panes.work.colouring import changed_words, lexer_for, syntax_spans
from panes.work.diff_rows import CODE, Diff, DiffRow

if TYPE_CHECKING:
    from office.git.changes import FileChange

_SIGNS = {"added": ("+", GOOD), "removed": ("-", BAD), "context": (" ", MUTED)}
_MARKED = {"added": "on $success 32%", "removed": "on $error 32%"}
_CACHED_BLOCKS = 64


def counts(added: int, removed: int) -> Content:
    return line((f"+{added:,}", GOOD if added else MUTED), " ", (f"-{removed:,}", BAD if removed else MUTED))


class DiffView(LineView[DiffRow]):
    COMPONENT_CLASSES = {"diff--added", "diff--removed", "diff--file"}

    @dataclass
    class InFile(Message):
        """The cursor has come into another file."""

    def __init__(self) -> None:
        super().__init__(title="Diff")
        self.diff = Diff()
        self._blocks: LRUCache[int, dict[int, list[Span]]] = LRUCache(_CACHED_BLOCKS)
        self._path: str | None = None

    @property
    def file(self) -> "FileChange | None":
        return self.diff.files[self.current.file] if self.current else None

    def show_diff(self, diff: Diff, empty: Cell, keep_place: bool = False) -> None:
        row, file = self.current, self.file
        self.diff = diff
        self._blocks.clear()
        self.show(diff.rows, diff.find(file.path, row) if keep_place and row and file else None, empty)

    def moved(self) -> None:
        super().moved()
        path = self.file.path if self.file else None
        if path != self._path:
            self._path = path
            self.post_message(self.InFile())

    def jump(self, stops: list[int], step: int, above: int = 0) -> bool:
        """Go to the next or the previous of these rows. False when there is none."""
        at = bisect_right(stops, self.cursor) if step > 0 else bisect_left(stops, self.cursor) - 1
        if 0 <= at < len(stops):
            self.go_to(stops[at], above)
        return 0 <= at < len(stops)

    def draw(self, index: int) -> Drawn:
        row, digits = self.rows[index], self.diff.digits
        indent = " " * (2 * digits + 2)
        if row.kind in CODE:
            sign, style = _SIGNS[row.kind]
            numbers = indent if row.continued else f"{row.old or '':>{digits}} {row.new or '':>{digits}} "
            tint = "" if row.kind == "context" else f"diff--{row.kind}"
            return Drawn(line((numbers, MUTED), (f"{sign} ", style)), self._code(index, row), tint)
        if row.remark:
            words = look.text(row.text)
            if not row.continued:
                words = words.stylize(f"bold {row.remark.style}", 0, len(row.remark.label))
            bar = line(indent, ("┃ ", row.remark.style))
            return Drawn(bar, words, prose=True, later_gutter=bar)
        if row.kind == "file":
            file, note = self.diff.files[row.file], self.diff.notes[row.file]
            size = "" if file.binary else line("  ", counts(file.added, file.removed))
            return Drawn(Content(""), line((row.text, STRONG), size, (f"  {note}", MUTED)), "diff--file")
        return Drawn(line(indent), line((row.text, f"{MUTED} {ACCENT}" if row.kind == "hunk" else MUTED)))

    def _code(self, index: int, row: DiffRow) -> Content:
        plain = look.text(row.text).plain
        spans = list(self._colours(row).get(index, ()))
        if row.partner is not None:
            # The terminal's own sixteen colours have no shades.
            marked = "reverse" if self.app.current_theme.ansi else _MARKED[row.kind]
            spans += (
                Span(*stretch, marked) for stretch in changed_words(plain, look.text(row.partner).plain)
            )
        return Content(plain, spans)

    def _colours(self, row: DiffRow) -> dict[int, list[Span]]:
        if (colours := self._blocks.get(row.block)) is not None:
            return colours
        colours = self._blocks[row.block] = {}
        if lexer := lexer_for(self.diff.files[row.file].path):
            block = self._block(row.block)
            for hidden in ("added", "removed"):  # Each side is a program of its own.
                side = [index for index in block if self.rows[index].kind != hidden]
                if hidden == "removed" or any(self.rows[index].kind == "removed" for index in side):
                    texts = [look.text(self.rows[index].text).plain for index in side]
                    colours.update(zip(side, syntax_spans(lexer, texts), strict=True))
        return colours

    def _block(self, start: int) -> list[int]:
        found = []
        for index in range(start, len(self.rows)):
            if self.rows[index].kind in CODE and self.rows[index].block == start:
                found.append(index)
            elif self.rows[index].kind not in ("remark", "note"):
                break
        return found

"""A keyed list that draws only the lines in view, so a key costs the same at any length."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import Any, Generic, Self, TypeVar

from textual import events
from textual.cache import LRUCache
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.visual import Visual

from panes.shared.keys import MOVE_KEYS
from panes.shared.theme import MUTED, Cell, fitted, line

T = TypeVar("T")
_GAP = 2
_MARGIN = 1
_CACHED_LINES = 256


@dataclass(frozen=True)
class Column:
    title: str = ""
    width: int | None = None  # None: a share of what the others leave.
    right: bool = False
    hide_below: int = 0  # Left out of a table that is narrower than this.
    share: int = 1


@dataclass(frozen=True)
class Heading:
    """A line between rows, on which the cursor never stops."""

    label: Cell
    counts: bool = False  # It ends with the number of rows that are listed under it.
    only: Callable[[Any], bool] = lambda _: True  # Which of them count.


class Table(ScrollView, Generic[T], can_focus=True):
    """Rows for items of any type. `cells` is called only for a row that is drawn or searched."""

    BINDINGS = [*MOVE_KEYS, ("enter", "select")]
    COMPONENT_CLASSES = {"table--cursor"}

    @dataclass
    class _Event(Message):
        table: "Table[Any]"
        item: Any

        @property
        def control(self) -> "Table[Any]":
            return self.table

    class Moved(_Event):
        """Another item, or None, is under the cursor. `by_user` is false when an update did that."""

        by_user = False

    class Selected(_Event):
        """Enter or a double click."""

    def __init__(
        self,
        columns: Sequence[Column],
        *,
        key: Callable[[T], str],
        cells: Callable[[T], Sequence[Cell]],
        search: Callable[[T], str] | None = None,
        empty: str = "nothing here",
        title: str = "",
        id: str | None = None,
    ) -> None:
        self._drawn: LRUCache[tuple[int, int], Strip] = LRUCache(_CACHED_LINES)
        super().__init__(id=id, classes="panel" if title else None)
        self.columns = columns
        self.empty = empty
        self.border_title = line(title) if title else None
        self.filter_text = ""
        self.show_cursor = True
        self.folded: set[str] = set()  # The keys of rows that only a filter brings out. Set it before `show`.
        self._key_of, self._cells_of = key, cells
        self._search = search or (lambda item: " ".join(map(str, cells(item))))
        self._all: list[T | Heading] | None = None
        self._rows: list[T | Heading] = []
        self._places: dict[str, int] = {}
        self._cursor: int | None = None
        self._unknown: Cell = "loading…"

    @property
    def current(self) -> T | None:
        row = None if self._cursor is None else self._rows[self._cursor]
        return None if isinstance(row, Heading) else row

    @property
    def current_key(self) -> str | None:
        return None if (item := self.current) is None else self._key_of(item)

    @property
    def items(self) -> list[T]:
        """The items that pass the filter."""
        return [row for row in self._rows if not isinstance(row, Heading)]

    def show(self, rows: Iterable[T | Heading]) -> None:
        """Replace the rows. The cursor stays on its item, and the view where it is."""
        self._all = list(rows)
        self._arrange()

    def show_unknown(self, why: Cell) -> None:
        """What stands in place of the rows until there have been some."""
        self._unknown = why
        self.refresh()

    def set_filter(self, words: str) -> None:
        self.filter_text = words
        self._arrange(by_user=True)
        self._reveal()

    def move_to(self, key: str) -> bool:
        if key in self._places:
            self._put_cursor(self._places[key], by_user=False)
        return key in self._places

    def _arrange(self, by_user: bool = False) -> None:
        before, place, top = self.current_key, self._cursor or 0, self.scroll_offset.y
        anchor = self._first_key_from(top) if top else None
        self._rows = self._filtered(keep=None if by_user else before)
        self._places = {
            self._key_of(row): index for index, row in enumerate(self._rows) if not isinstance(row, Heading)
        }
        kept = None if before is None else self._places.get(before)
        self._cursor = self._nearest(0 if by_user else place, 1) if kept is None else kept
        self.virtual_size = Size(0, len(self._rows) + self._header_height)
        if anchor and anchor[0] in self._places and (shift := self._places[anchor[0]] - anchor[1]):
            # Rows came or went above the view: what is in view stays in view.
            self.set_scroll(None, max(0, top + shift))
            self.scroll_target_y = self.vertical_scrollbar.position = self.scroll_y
        if self.current_key != before:
            self._announce(by_user)
        self.refresh()

    def _first_key_from(self, top: int) -> tuple[str, int] | None:
        for index in range(top, len(self._rows)):
            if not isinstance(row := self._rows[index], Heading):
                return self._key_of(row), index
        return None

    def _filtered(self, keep: str | None) -> list[T | Heading]:
        """The row `keep` stays though it no longer fits, so that an update does not move the cursor."""
        words = self.filter_text.casefold().split()
        if not words:
            every = self._all or []
            return [row for row in every if isinstance(row, Heading) or self._key_of(row) not in self.folded]
        kept: list[T | Heading] = []
        above: list[Heading] = []
        for row in self._all or []:
            if isinstance(row, Heading):
                above = [row]
            elif self._key_of(row) == keep or all(map(self._search(row).casefold().__contains__, words)):
                kept += [*above, row]
                above = []
        return kept

    def _nearest(self, index: int, step: int) -> int | None:
        """The item at `index` or next along `step`, else the last one before it."""
        index = max(0, min(index, len(self._rows) - 1))
        for direction in (step, -step):
            for place in range(index, len(self._rows) if direction > 0 else -1, direction):
                if self._rows and not isinstance(self._rows[place], Heading):
                    return place
        return None

    def _put_cursor(self, index: int | None, by_user: bool = True) -> None:
        before, self._cursor = self._cursor, index
        self._reveal()
        if index != before:
            self._announce(by_user)
            for place in (before, index):
                self.refresh_line((place or 0) + self._header_height)

    def _announce(self, by_user: bool) -> None:
        moved = self.Moved(self, self.current)
        moved.by_user = by_user
        self.post_message(moved)

    def _reveal(self) -> None:
        if self._cursor is None or self._page_height <= 0:
            return
        under_heading = self._cursor > 0 and isinstance(self._rows[self._cursor - 1], Heading)
        top = min(self.scroll_offset.y, self._cursor - under_heading)
        top = max(top, self._cursor - self._page_height + 1)
        if top != self.scroll_offset.y:
            self.scroll_to(y=top, animate=False, immediate=True, force=True)
            if top != self.scroll_offset.y:  # New rows are not laid out yet.
                self.scroll_to(y=top, animate=False, force=True)

    @property
    def _header_height(self) -> int:
        return int(any(column.title for column in self.columns))

    @property
    def _page_height(self) -> int:
        return self.scrollable_content_region.height - self._header_height

    def _step(self, distance: int) -> None:
        self._put_cursor(self._nearest((self._cursor or 0) + distance, 1 if distance > 0 else -1))

    def action_scroll_down(self) -> None:
        self._step(1)

    def action_scroll_up(self) -> None:
        self._step(-1)

    def action_page_down(self) -> None:
        self._step(self._page_height)

    def action_page_up(self) -> None:
        self._step(-self._page_height)

    def action_scroll_home(self) -> None:
        self._step(-len(self._rows))

    def action_scroll_end(self) -> None:
        self._step(len(self._rows))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        # Enter is left to a pane that declares its own key for it.
        return action != "select" or not any(
            binding.id and "enter" in binding.key.split(",")
            for node in self.ancestors
            for binding in getattr(node, "BINDINGS", ())
            if not isinstance(binding, tuple)
        )

    def action_select(self) -> None:
        if self.current is not None:
            self.post_message(self.Selected(self, self.current))

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is None or offset.y < self._header_height:
            return
        index = offset.y - self._header_height + self.scroll_offset.y
        if index < len(self._rows) and not isinstance(self._rows[index], Heading):
            self._put_cursor(index)
            if event.chain == 2:
                self.app.simulate_key("enter")

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._drawn.clear()

    def on_show(self) -> None:
        self._reveal()

    def refresh(self, *regions: Region, **how: bool) -> Self:
        """Without a region, every cell is asked for again. Scrolling and the cursor name one."""
        if not regions:
            self._drawn.clear()
        return super().refresh(*regions, **how)

    def render_line(self, y: int) -> Strip:
        width = self.scrollable_content_region.width
        index = y - self._header_height + self.scroll_offset.y
        if y < self._header_height or not self._rows or index == self._cursor:
            return self._draw(y, index, width)
        if (index, width) not in self._drawn:
            self._drawn[index, width] = self._draw(y, index, width)
        return self._drawn[index, width]

    def _draw(self, y: int, index: int, width: int) -> Strip:
        style = self.visual_style
        if not self._rows:
            content = fitted(line("  ", self._placeholder()), width) if y == 1 else Content("")
        elif y < self._header_height:
            content = self._lay_out([line((column.title, f"bold {MUTED}")) for column in self.columns], width)
        elif index >= len(self._rows):
            content = Content("")
        elif isinstance(row := self._rows[index], Heading):
            content = line(
                " ", row.label, (f"  {self._count_under(row, index)}", MUTED) if row.counts else ""
            )
        else:
            marked = self.show_cursor and index == self._cursor
            content = self._lay_out(self._cells_of(row), width, marked)
            if marked:
                style = self.get_visual_style("table--cursor")
        strips = Visual.to_strips(self, fitted(content, width), width, 1, style, apply_selection=False)
        return strips[0] if strips else Strip.blank(width, style.rich_style)

    def _count_under(self, heading: Heading, index: int) -> int:
        rows = self._rows
        if self.folded and not self.filter_text.strip():
            rows = self._all or []
            index = next(at for at, row in enumerate(rows) if row is heading)
        under = takewhile(lambda row: not isinstance(row, Heading), islice(rows, index + 1, None))
        return sum(map(heading.only, under))

    def _placeholder(self) -> Content:
        if self._all is None:
            return line(
                (self._unknown, f"italic {MUTED}") if isinstance(self._unknown, str) else self._unknown
            )
        return line((f"nothing matches “{self.filter_text}”" if self._all else self.empty, MUTED))

    def _lay_out(self, cells: Sequence[Cell], width: int, chosen: bool = False) -> Content:
        shown = [pair for pair in zip(self.columns, cells, strict=True) if width >= pair[0].hide_below]
        spare = width - 2 * _MARGIN - _GAP * (len(shown) - 1) - sum(column.width or 0 for column, _ in shown)
        shares = sum(column.share for column, _ in shown if column.width is None)
        parts = []
        for column, cell in shown:
            size = column.width
            if size is None:
                size = max(0, spare) * column.share // shares
                spare, shares = spare - size, shares - column.share
            parts.append(fitted(line(cell), size, column.right))
        return line(("▌", "$text-primary") if chosen else " ", Content(" " * _GAP).join(parts))

"""A view of any number of lines that draws only those in sight, so a key costs the same at any length.

It scrolls by whole lines, and wraps a line only when it is drawn. So nothing is ever measured ahead.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Generic, NamedTuple, Protocol, TypeVar

from rich.cells import chop_cells
from textual import events
from textual.cache import LRUCache
from textual.content import Content
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.visual import Visual

from panes.shared import theme
from panes.shared.keys import MOVE_KEYS, key
from panes.shared.theme import INFO, MUTED, WARN, Cell, fitted, line

LONGEST = 600  # Characters. A longer line is cut into several, so that each fits on a small screen.
_CACHED_LINES = 1024
_LAST_BREAK = re.compile(r"(?s).*\W")


class HasText(Protocol):
    @property
    def text(self) -> str: ...


R = TypeVar("R", bound=HasText)


class Drawn(NamedTuple):
    """How one line looks."""

    gutter: Content
    body: Content
    tint: str = ""  # A component class, for the background of the whole line.
    prose: bool = False  # Wrapped between words.
    later_gutter: Content | None = None  # Where it wraps. None: blank.


def pieces(text: str) -> Iterator[str]:
    """The lines of a text, none longer than `LONGEST`."""
    for whole in text.split("\n"):
        start = 0
        while len(whole) - start > LONGEST:
            end = whole.rfind(" ", start + LONGEST // 2, start + LONGEST) + 1 or start + LONGEST
            yield whole[start:end]
            start = end
        yield whole[start:]


class LineView(ScrollView, Generic[R], can_focus=True):
    """Lines with a cursor and a search. A subclass gives `draw`."""

    ALLOW_SELECT = False
    COMPONENT_CLASSES = {"lines--cursor"}
    DEFAULT_CSS = """
    LineView {
        background: $background;
        overflow-x: hidden;
        overflow-y: auto;
        scrollbar-gutter: stable;
        text-wrap: nowrap;
        width: 1fr;
        height: 1fr;
        & > .lines--cursor { background: $row-cursor; }
    }
    """
    BINDINGS = [
        *MOVE_KEYS,
        key("move.next_match", "n", "Next match", "Go to the next match."),
        key("move.previous_match", "N", "Previous match", "Go to the match before.", footer=False),
        key("move.search", "slash", "Search", "Find these words in the lines.", action="app.filter"),
    ]

    def __init__(self, *, title: str = "", id: str | None = None) -> None:
        super().__init__(id=id, classes="panel")
        self.border_title = line(title) if title else None
        self.rows: Sequence[R] = ()
        self.cursor = 0
        self.following = False  # The cursor stays on the last line as lines come.
        self.filter_text = ""
        self._can_follow = False
        self._unmatched = False
        self._empty: Cell = "loading…"
        self._cache: LRUCache[tuple[int, bool], list[Strip]] = LRUCache(_CACHED_LINES)
        self._room, self._count = Size(0, 0), 0
        self._page: tuple[int, list[tuple[int, Strip]]] | None = None  # From this line on: what is in sight.

    def draw(self, index: int) -> Drawn:
        raise NotImplementedError

    def searched(self, row: R) -> str:
        return row.text

    def moved(self) -> None:
        """The cursor, the search or the lines have changed."""
        self.border_subtitle = self.position() or None

    def position(self) -> Content:
        place = f"{self.cursor + 1:,}/{len(self.rows):,}" if self.rows else ""
        return line(("no match  ", WARN) if self._unmatched else "", place)

    @property
    def current(self) -> R | None:
        return self.rows[self.cursor] if self.rows else None

    def show(
        self, rows: Sequence[R], cursor: int | None = None, empty: Cell = "", follow: bool = False
    ) -> None:
        """Replace the lines. With `cursor`, they are an update: that line stays where the cursor was."""
        top = 0 if cursor is None else cursor - (self.cursor - self.scroll_offset.y)
        self.rows, self._empty, self._unmatched = rows, empty, False
        self.following = self._can_follow = follow
        self.cursor = max(0, min(cursor or 0, len(rows) - 1))
        self._cache.clear()
        self.grew(top)

    def grew(self, top: int | None = None) -> None:
        """Lines were added to the end of `rows`. The one that was last may have changed too."""
        for chosen in (False, True):
            self._cache.discard((self._count - 1, chosen))
        self._count, self._page = len(self.rows), None
        height = self._measure()
        if self.following:
            self.cursor = max(0, len(self.rows) - 1)
        if height > 0:
            last_top = self._top_for_bottom(len(self.rows) - 1)
            self.virtual_size = Size(0, last_top + height)
            self._scroll(
                last_top if self.following else min(self.scroll_offset.y if top is None else top, last_top)
            )
        self.refresh()
        self.moved()

    def go_to(self, index: int, above: int | None = None) -> None:
        """Put the cursor on a line. `above` asks for so many lines to be in sight above it."""
        self.cursor = max(0, min(index, len(self.rows) - 1))
        self.following = self._can_follow and self.cursor >= len(self.rows) - 1
        if height := self._measure():
            wanted = self.scroll_offset.y if above is None else self.cursor - above
            top = max(min(wanted, self.cursor), self._top_for_bottom(self.cursor))
            self._scroll(min(top, self.virtual_size.height - height))
            self.call_after_refresh(self._draw_ahead)
        self._page = None
        self.refresh()
        self.moved()

    def _scroll(self, top: int) -> None:
        # Not `scroll_to`, which is held to the size that was last laid out.
        top = max(0, top)
        if top != self.scroll_offset.y:
            self.set_scroll(None, top)
            self.set_reactive(ScrollView.scroll_target_y, top)
            bar = self.vertical_scrollbar
            # Its thumb moves by eighths of a cell, and drawing it costs as much as a screen of lines.
            if top in (0, self.max_scroll_y) or abs(top - bar.position) * 8 * self._room.height >= len(
                self.rows
            ):
                bar.position = top

    def _top_for_bottom(self, index: int) -> int:
        """The first line from which all up to `index` fit."""
        room = self._room.height
        for top in range(min(index, len(self.rows) - 1), -1, -1):
            room -= len(self._strips(top))
            if room < 0:
                return min(top + 1, index)
        return 0

    # Keys and the mouse

    def action_scroll_down(self) -> None:
        self.go_to(self.cursor + 1)

    def action_scroll_up(self) -> None:
        self.go_to(self.cursor - 1)

    def action_page_down(self) -> None:
        last = max((index for index, _ in self._in_sight()), default=0)
        self.go_to(max(last, self.cursor + 1), above=0)

    def action_page_up(self) -> None:
        if self.rows:
            self.go_to(min(self._top_for_bottom(self.scroll_offset.y), self.cursor - 1), above=0)

    def action_scroll_home(self) -> None:
        self.go_to(0)

    def action_scroll_end(self) -> None:
        self.go_to(len(self.rows))

    def on_click(self, event: events.Click) -> None:
        offset, lines = event.get_content_offset(self), self._in_sight()
        if offset is not None and offset.y < len(lines):
            self.go_to(lines[offset.y][0])

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        if self.following and new_value < min(old_value, self.max_scroll_y):  # The wheel or the scrollbar.
            self.following = False
            self.moved()

    def on_resize(self) -> None:
        self.grew()
        if not self.following:
            self.go_to(self.cursor)

    def on_show(self) -> None:
        self.on_resize()

    # Search

    def set_filter(self, words: str) -> None:
        if words != self.filter_text:
            hopeless = self._unmatched and words.startswith(self.filter_text)
            self.filter_text, self._unmatched = words, hopeless
            self.redraw()
            self.refresh_bindings()
            if words and not hopeless:
                self._find(self.cursor, 1)
            self.moved()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return bool(self.filter_text) or not action.endswith("_match")

    def action_next_match(self) -> None:
        self._find(self.cursor + 1, 1)

    def action_previous_match(self) -> None:
        self._find(self.cursor - 1, -1)

    def _find(self, start: int, step: int) -> None:
        rows, wanted, count = self.rows, self.filter_text.lower(), len(self.rows)
        ahead = chain(range(start, count), range(min(start, count)))
        behind = chain(range(start, -1, -1), range(count - 1, start, -1))
        order = ahead if step > 0 else behind
        found = next((at for at in order if wanted in self.searched(rows[at]).lower()), None)
        self._unmatched = found is None
        if found is None:
            self.moved()
        else:
            self.go_to(found, above=None if any(found == at for at, _ in self._in_sight()) else 3)

    # Drawing

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self.redraw()

    def watch_has_focus(self, _has_focus: bool) -> None:
        super().watch_has_focus(_has_focus)
        self._page = None
        self.refresh()

    def redraw(self) -> None:
        self._cache.clear()
        self._page = None
        self.refresh()

    def render_lines(self, crop: Region) -> list[Strip]:
        self._measure()
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        lines = self._in_sight()
        return lines[y][1] if y < len(lines) else Strip.blank(self._room.width, self.visual_style.rich_style)

    def _measure(self) -> int:
        """Returns the height. Asking Textual for the size is too slow to do for each line."""
        before, self._room = self._room, self.scrollable_content_region.size
        if before != self._room:
            self._cache.clear()
            self._page = None
        return self._room.height

    def _draw_ahead(self) -> None:
        """Between keys, so that the next one finds its lines ready."""
        top, height = self.scroll_offset.y, self._room.height
        for index in range(max(0, top - height), min(len(self.rows), top + 2 * height)):
            self._strips(index)

    def _in_sight(self) -> list[tuple[int, Strip]]:
        top, (width, height) = self.scroll_offset.y, self._room
        if self._page is None or self._page[0] != top:
            lines = [] if self.rows else [(0, strip) for strip in self._placeholder(width)]
            cursor = self.cursor if self.has_focus or self.filter_text else None
            for index in range(top, len(self.rows)):
                lines += ((index, strip) for strip in self._strips(index, index == cursor))
                if len(lines) >= height:
                    break
            self._page = (top, lines[:height])
        return self._page[1]

    def _placeholder(self, width: int) -> list[Strip]:
        words = theme.text(self._empty, MUTED) if isinstance(self._empty, str) else self._empty
        wrapped = [Content(""), *words.wrap(max(1, width - 3))]
        return [self._strip(line("  ", part), width, "") for part in wrapped]

    def _strips(self, index: int, chosen: bool = False) -> list[Strip]:
        width = self._room.width
        if (strips := self._cache.get((index, chosen))) is None:
            parts, tint = self.lay_out(index, width - 1)
            marker, tint = (line(("▌", INFO)), "lines--cursor") if chosen else (line(" "), tint)
            strips = self._cache[index, chosen] = [self._strip(marker + part, width, tint) for part in parts]
        return strips

    def lay_out(self, index: int, width: int) -> tuple[list[Content], str]:
        """The rows on the screen that a line takes, and their tint."""
        gutter, body, tint, prose, later = self.draw(index)
        later = later or Content(" " * gutter.cell_length)
        parts = self.wrapped(body, max(8, width - gutter.cell_length), prose)
        return [line(later if place else gutter, part) for place, part in enumerate(parts)], tint

    def wrapped(self, body: Content, width: int, prose: bool = False) -> Sequence[Content]:
        body = self._highlighted(body)
        if body.cell_length <= width:
            return [body]
        return body.wrap(width) if prose else body.divide(list(_breaks(body.plain, width)))

    def _highlighted(self, body: Content) -> Content:
        wanted, plain = self.filter_text.lower(), body.plain.lower()
        at = plain.find(wanted) if wanted else -1
        while at >= 0:
            body = body.stylize(f"reverse {WARN}", at, at + len(wanted))
            at = plain.find(wanted, at + len(wanted))
        return body

    def _strip(self, content: Content, width: int, tint: str) -> Strip:
        style = self.get_visual_style(tint) if tint else self.visual_style
        strips = Visual.to_strips(self, fitted(content, width), width, 1, style, apply_selection=False)
        return strips[0] if strips else Strip.blank(width, style.rich_style)


def _breaks(text: str, width: int) -> Iterator[int]:
    """Where code or a log wraps: between words unless one fills most of a row, and with every space kept."""
    start = 0
    while len(fitting := chop_cells(text[start : start + 4 * width], width)[0]) < len(text) - start:
        inside_word = (text[start + len(fitting)] + fitting[-1]).replace("_", "a").isalnum()
        found = _LAST_BREAK.match(fitting, len(fitting) // 5) if inside_word else None
        yield (start := start + (found.end() if found else len(fitting)))


class TextRow(NamedTuple):
    text: str
    style: str = ""
    mark: str = ""  # What stands before it.
    mark_style: str = ""
    prose: bool = False


def labelled(label: str, words: str, style: str = "") -> list[TextRow]:
    """A fact, with its name in a column to the left."""
    return [
        TextRow(piece, style, f"{'' if place else label:<9}", MUTED, prose=True)
        for place, piece in enumerate(pieces(words))
    ]


class TextView(LineView[TextRow]):
    """Plain lines, such as a log."""

    def draw(self, index: int) -> Drawn:
        row = self.rows[index]
        return Drawn(line((row.mark, row.mark_style)), theme.text(row.text, row.style), prose=row.prose)

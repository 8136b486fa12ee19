"""The list of projects that the Project pane and the switcher share, and the way into one."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from textual.content import Content

from office.base.errors import OfficeError
from office.session import listing, navigate
from office.status.overview import Item, Overview, Survey, offices, today_in_all, wake, with_tasks
from panes.shared.containers import Page, Split
from panes.shared.frame import Frame
from panes.shared.keys import key
from panes.shared.suspend import run_program
from panes.shared.table import Column, Table
from panes.shared.theme import ACCENT, BAD, GOOD, MUTED, STRONG, WARN, Cell, heading, line, lines, text

if TYPE_CHECKING:
    from office.tasks.model import Snapshot

# A look costs four requests an office. This keeps a list that stays open under one request a second.
_SECONDS_PER_OFFICE = 6
_STATE_STYLES = {"open": GOOD, "closed": MUTED, "folder gone": BAD, "not adopted": MUTED}
_FIXED_COLUMNS = (Column("RUNNING", 7, right=True), Column("NEEDS YOU", 9, right=True))
_STATE_COLUMN = Column("SESSION", 11, hide_below=85)


class Places(Split):
    """`more` adds to this user's offices. `arrive` replaces the usual way of showing the chosen one."""

    BINDINGS = [key("project.go", "enter", "Go there", "Show this office, starting it again if need be.")]

    def __init__(
        self,
        here: Path,
        *,
        more: Callable[[list[Overview]], list[Overview]] = lambda _: [],
        arrive: Callable[[Path], object] | None = None,
        left: Callable[[], object] = lambda: None,
        id: str | None = None,
    ) -> None:
        self.table = Table[Overview](
            _columns([]),
            key=lambda place: f"{place.project_id} {place.folder}",
            cells=self._cells,
            search=lambda place: f"{place.project} {place.session} {place.folder} {place.machine}",
            empty="no offices yet; adopt a folder with: office FOLDER --new",
            title="Projects",
        )
        self._detail = Page(title="Now")
        super().__init__(self.table, self._detail, id=id)
        self._here, self._more, self._arrive, self._left = str(here), more, arrive, left
        self._survey = Survey()
        self._found: list[Overview] | None = None
        self._ticks = 0

    @property
    def _frame(self) -> Frame:
        return cast(Frame, self.app)

    def on_mount(self) -> None:
        self.set_interval(_SECONDS_PER_OFFICE, self._tick)

    def _tick(self) -> None:
        self._ticks += 1
        adopted = sum(place.session is not None for place in self._found or ())
        if self.display and self._found is not None and self._ticks >= adopted:
            self.load()

    def load(self) -> None:
        self._ticks = 0
        gather = partial(self._gather, self._frame)
        self._frame.fetch(f"places {id(self)}", gather, self._show, self._show_failure)
        self._frame.fetch(
            f"today {id(self)}", _today, self._show_today, lambda _: self._show_today("not known")
        )

    def _show_today(self, spent: str) -> None:
        self.table.border_title = line("Projects", (f"  today, in all: {spent}", MUTED))

    def _gather(self, frame: Frame) -> list[Overview]:
        found = offices()
        if self._found is None:  # The names are enough to choose by, and a server may be slow to answer.
            frame.jobs.on_screen(self._show, found)
        return [*self._survey.look(found), *self._more(found)]

    def _show(self, found: list[Overview]) -> None:
        if self.is_attached:
            self._found = found
            self.table.columns = _columns(found)
            self.table.show(found)
            self.on_table_moved()

    def show_own(self, snapshot: "Snapshot") -> None:
        """This office's row follows the pane's live tasks, between looks at the others."""
        if self._found:
            own = (self._here, True)
            self._show(
                [with_tasks(p, snapshot) if (p.folder, bool(p.session)) == own else p for p in self._found]
            )

    def _show_failure(self, error: OfficeError) -> None:
        self.table.show_unknown(line((error.message, BAD)))
        self._frame.say(f"{error.message} {error.fix}", WARN)

    def on_table_moved(self) -> None:
        place = self.table.current
        self._detail.border_title = line(place.project if place else "Now")
        self._detail.show(detail(place) if place else "", self.table.current_key)
        self.refresh_bindings()

    def _cells(self, place: Overview) -> Sequence[Cell]:
        width = self.table.scrollable_content_region.width
        shown = [column for column in self.table.columns if width >= column.hide_below]
        room = width - sum((column.width or 0) + 2 for column in shown)
        return (
            line((place.project, f"bold {ACCENT}" if place.folder == self._here else "")),
            path_end(place.folder, room) if place.folder else line(("no folder", MUTED)),
            place.machine or line(("unknown", MUTED)),
            _count(place.running, GOOD),
            _count(place.needs_you, f"bold {WARN}"),
            line((place.state, _STATE_STYLES[place.state])),
        )

    def _show_step(self, step: str) -> None:
        """From a worker. It stands on the list's border, since a dialog hides the pane's own messages."""
        self._frame.jobs.on_screen(setattr, self.table, "border_subtitle", line(step) or None)

    def why_not_go(self) -> str | None:
        if not (place := self.table.current):
            return "No project is chosen."
        if place.state == "not adopted":
            return f"No folder here has adopted it. Run: office FOLDER --project {place.project_id}"
        return place.problem if place.state == "folder gone" else None

    def action_go(self) -> None:
        place, frame = self.table.current, self._frame
        assert place and place.folder
        folder = Path(place.folder)

        def prepare() -> list[str] | None:
            try:
                wake(folder, self._show_step)
            finally:
                self._show_step("")
            if self._arrive:
                return None
            if not navigate.inside_tmux():
                return navigate.attach_command(listing.require_session(folder))
            navigate.attach(folder)
            return None

        def finish(client: list[str] | None) -> None:
            if self._arrive:
                self._arrive(folder)
                return
            if client:
                run_program(frame, client)
            self.load()
            self._left()

        frame.perform(f"Going to {place.project}", prepare, finish)


def _today() -> str:
    return today_in_all()[0].text


def detail(place: Overview) -> Content:
    session = f"{place.session}, {place.state}" if place.session else "not adopted on this machine"
    where = line(place.folder or "no folder", (" on ", MUTED), place.machine or "an unknown machine")
    parts: list[Cell] = [where, line(("session ", MUTED), session)]
    if place.problem:
        parts.append(text(place.problem, BAD))
    for title, items, style in (("Needs you", place.needs_you, WARN), ("Running", place.running, GOOD)):
        if items:
            parts += [
                heading(title),
                *(line((i.key, STRONG), " ", (i.state, style), " ", i.title) for i in items),
            ]
    if place.running == place.needs_you == ():
        parts.append(line(("nothing runs, and nothing needs you", MUTED)))
    return lines(parts)


def path_end(path: str, room: int) -> Content:
    """A path that fits. It loses its start, since folders differ at the end."""
    shown = line(path)
    if shown.cell_length > room and Path(path).is_relative_to(Path.home()):
        shown = line(str("~" / Path(path).relative_to(Path.home())))
    if shown.cell_length <= room:
        return shown
    while shown and shown.cell_length >= room:
        shown = shown[1:]
    return line("…", shown)


def _count(items: tuple[Item, ...] | None, style: str) -> Content:
    return line(("?", MUTED) if items is None else (str(len(items)), style if items else MUTED))


def _columns(found: list[Overview]) -> list[Column]:
    def sized(title: str, values: list[str], limit: int) -> Column:
        return Column(title, min(limit, max(line(value).cell_length for value in (title, *values))))

    return [
        sized("PROJECT", [place.project for place in found], 20),
        Column("FOLDER"),
        sized("MACHINE", [place.machine or "" for place in found], 16),
        *_FIXED_COLUMNS,
        _STATE_COLUMN,
    ]

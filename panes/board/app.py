"""The Board pane."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from textual.widget import Widget

from office.base.clock import now
from office.base.errors import OfficeError
from office.base.text import counted
from office.session.startup import board_has_drawn
from office.tasks.model import Snapshot, Task
from panes.board import rows
from panes.board.detail import Sheet
from panes.board.keys import BoardKeys
from panes.shared.containers import Page, Split
from panes.shared.frame import WIDE_COLUMNS
from panes.shared.keys import active_keys
from panes.shared.look import ACCENT, GOOD, MUTED, WARN, line
from panes.shared.table import Table

if TYPE_CHECKING:
    from office.landing.upstream import Standing
    from office.paperclip.events import Event
    from panes.board.dossier import Dossier
    from panes.board.news import News, NewsReader
    from panes.board.status_line import StatusLine

_AGE_SECONDS = 20
_NEWS_SECONDS = 2
_EMPTY = "no tasks in this project"


class BoardPane(BoardKeys):
    HEADING = "Board"
    WORKS_UNSEEN = True
    CSS = """
    #tasks { height: 11fr; }
    #detail { height: 10fr; }
    .-wide #tasks { width: 4fr; height: 1fr; }
    .-wide #detail { width: 3fr; height: 1fr; }
    .-opened #tasks { display: none; }
    .-opened.-wide #tasks { display: block; }
    """

    def __init__(self, folder: Path, alone: bool = False) -> None:
        super().__init__(folder, alone)
        self.tasks = Table[Task](
            rows.columns([]),
            key=lambda task: task.id,
            cells=rows.cells,
            search=rows.searched,
            empty=_EMPTY,
            title="Tasks",
            id="tasks",
        )
        self._detail = Page(title="Task", id="detail")
        self._opened_at = now()
        self._status_line: StatusLine | None = None
        self._news: NewsReader | None = None
        self._news_stamp: object = None
        self._found: tuple[str, set[str]] | None = None  # A search's words and the ids that have them.
        self._followed: str | None = None  # A mere change to the chosen task must not move the cursor.
        self._shown: Task | None = None
        self._dossier: Dossier | None = None
        self._dossier_trouble: OfficeError | None = None

    def body(self) -> Iterable[Widget]:
        yield Split(self.tasks, self._detail)

    def on_mount(self) -> None:
        self.set_interval(_AGE_SECONDS, self._time_passed)
        self.set_interval(_NEWS_SECONDS, self._look_for_news)

    @property
    def marked(self) -> Task | None:
        return self.tasks.current

    # The list

    def show_snapshot(self, snapshot: Snapshot) -> None:
        self._list_tasks()
        needs = len(snapshot.needs_you)
        needs_you = (f"{needs} {'needs' if needs == 1 else 'need'} you  ", WARN) if needs else ""
        self.set_subject(line(needs_you, (f"{snapshot.running} running" if snapshot.running else "", MUTED)))
        self.call_after_refresh(self._after_drawing)

    def _after_drawing(self) -> None:
        board_has_drawn()
        self._show_marked()
        self._publish()
        self._read_news()

    def feed_failed(self, error: OfficeError) -> None:
        super().feed_failed(error)
        board_has_drawn()
        self._publish()

    def _list_tasks(self) -> None:
        tasks = self.snapshot.tasks if self.snapshot else []
        words, ids = self._found or ("", None)
        self.tasks.empty = f"no task mentions “{words}”" if words else _EMPTY
        self.tasks.border_title = line(f"Tasks that mention “{words}”" if words else "Tasks")
        self.tasks.columns = rows.columns(tasks)
        listed = tasks if ids is None else [task for task in tasks if task.id in ids]
        self.tasks.show(rows.grouped(listed, spaced=self.size.width >= WIDE_COLUMNS))

    def on_resize(self) -> None:
        if self.snapshot:  # Later, once the app knows its new size.
            self.call_after_refresh(self._list_tasks)

    def _publish(self) -> None:
        if self.alone or not (self.local and self.local.office):
            return
        from panes.board.status_line import StatusLine

        self._status_line = self._status_line or StatusLine(self.office)
        snapshot = None if self.problem else self.snapshot
        self.fetch("status line", partial(self._status_line.show, snapshot), lambda _: None, lambda _: None)

    def _look_for_news(self) -> None:
        if self._news and self._news.stamp() != self._news_stamp:
            self._read_news()

    def _read_news(self) -> None:
        from panes.board.news import NewsReader

        self._news = self._news or NewsReader(self.office, self._opened_at)
        self._news_stamp = self._news.stamp()
        self.fetch("news", self._news.read, self._show_news, lambda _: self._show_standing(None))

    def _show_news(self, news: "News") -> None:
        self._show_standing(news.standing)
        if told := news.told:
            words = "\n".join(f"{entry.key or ''} {entry.text}".strip() for entry in told)
            self.say(words, WARN if any(entry.kind == "dropped" for entry in told) else GOOD)
        if news.rings and self.alone and self.settings.notify != "off":  # In tmux the keeper rings.
            self.bell()
        if self._shown and any(entry.task_id == self._shown.id for entry in news.fresh):
            self.reload()

    def _show_standing(self, standing: "Standing | None") -> None:
        style = WARN if standing and (standing.behind or standing.offline) else ""
        self.tasks.border_subtitle = line((standing.text, style)) if standing else None

    def show_chosen(self, task: Task | None) -> None:
        before, self._followed = self._followed, task.id if task else None
        if task and task.id not in (before, self.tasks.current_key) and not self.tasks.move_to(task.id):
            self.clear_filter()
            self.show_found(None)
            self.tasks.move_to(task.id)

    def on_table_moved(self, event: Table.Moved) -> None:
        if event.table is self.tasks:
            if self.marked:
                self.choose(self.marked.id)
            self._show_marked()

    def show_found(self, found: tuple[str, set[str]] | None) -> None:
        self._found = found
        self._list_tasks()
        if found:
            self.say(f"{counted(len(self.tasks.items), 'task')} found. Esc shows all again.")

    def _time_passed(self) -> None:
        if self.snapshot:
            self.tasks.refresh()
        if self.snapshot and self.snapshot.running and not self.problem:  # A live run's cost sends no event.
            self._publish()
            if self.marked and self.marked.live_run:
                self.reload()

    # The detail

    def _show_marked(self) -> None:
        before, self._shown = self._shown, self.marked
        if self._shown != before or not self._shown:
            if not (before and self._shown and before.id == self._shown.id):
                self._dossier = self._dossier_trouble = None
            self._draw_detail()
            self.refresh_footer()
            self.reload()

    def reload(self) -> None:
        if task := self._shown:
            self.fetch("dossier", partial(self._load, task.id), self._loaded, partial(self._not_loaded, task))

    def performed(self) -> None:
        super().performed()
        self.reload()

    def hear(self, event: "Event") -> None:
        if (task := self._shown) and event.payload.get("entityId") == task.id:
            self.jobs.on_screen(self.reload)

    def _load(self, task_id: str) -> "Dossier":
        from panes.board.dossier import load_dossier

        return load_dossier(self.office, task_id)

    def _loaded(self, dossier: "Dossier") -> None:
        if self._shown and self._shown.id == dossier.task_id:
            self._dossier, self._dossier_trouble = dossier, None
            self._draw_detail()

    def _not_loaded(self, task: Task, error: OfficeError) -> None:
        if self._shown and self._shown.id == task.id:
            self._dossier_trouble = error
            self._draw_detail()

    def _draw_detail(self) -> None:
        task = self._shown
        keys = {
            active.binding.id.rpartition(".")[2]: active.keys[0]
            for active in reversed(active_keys(self.main_screen))
            if active.binding.id
        }
        self._detail.border_title = line(task.key if task else "Task")
        if task:
            sheet = Sheet(task, self._dossier, self._dossier_trouble, keys, self._detail.has_focus)
            self._detail.show(sheet.content(), task.id)
        elif self.snapshot and not self.snapshot.tasks:
            self._detail.show(
                line((keys.get("new", "n"), f"bold {ACCENT}"), (" files the first task.", MUTED))
            )
        else:
            self._detail.show("")

    def on_descendant_focus(self) -> None:
        self.main_screen.set_class(self._detail.has_focus, "-opened")
        self._draw_detail()

    def action_open(self) -> None:
        self.screen.set_focus(self._detail)

    def go_back(self) -> None:
        if self._detail.has_focus:
            self._show_list()
        elif self._found:
            self.show_found(None)

    def action_focus_next(self) -> None:
        (self._show_list if self._detail.has_focus else self.action_open)()

    def _show_list(self) -> None:
        self.main_screen.remove_class("-opened")
        self.screen.set_focus(self.tasks)

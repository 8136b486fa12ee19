"""The Board pane."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from textual import events
from textual.widget import Widget

from office.base.clock import now
from office.base.errors import OfficeError
from office.base.text import counted, last_lines
from office.session.startup import board_has_drawn
from office.tasks.model import Snapshot, Task
from office.tasks.state import Group
from panes.board import actions
from panes.board.away import AwayBar
from panes.board.detail import Detail
from panes.board.rows import Rows, grouped
from panes.shared.app import PaneApp
from panes.shared.containers import Split
from panes.shared.frame import WIDE_COLUMNS
from panes.shared.states import section
from panes.shared.table import Table
from panes.shared.theme import ACCENT, GOOD, MUTED, WARN, Cell, line

if TYPE_CHECKING:
    from datetime import datetime

    from office.landing.upstream import Divergence
    from panes.board.news import News, NewsReader
    from panes.board.status_line import StatusLine

_AGE_SECONDS = 20
_NEWS_SECONDS = 2
_EMPTY = "no tasks in this project"


class BoardPane(PaneApp):
    HEADING = "Board"
    DRAWS_FIRST = True
    BINDINGS = [*actions.KEYS]
    CSS = """
    #tasks { height: auto; min-height: 6; max-height: 65%; }
    #detail { height: 1fr; }
    .-wide #tasks { width: 5fr; height: 1fr; max-height: 100%; }
    .-wide #detail { width: 3fr; }
    .-opened #tasks { display: none; }
    .-opened.-wide #tasks { display: block; }
    """

    def __init__(self, folder: Path, alone: bool = False) -> None:
        super().__init__(folder, alone)
        self._rows = Rows()
        self.families = self._rows.tree
        self.tasks: Table[Task] = Table(
            self._rows.columns,
            key=lambda task: task.id,
            cells=self._cells,
            search=self._rows.searched,
            empty=_EMPTY,
            title="Tasks",
            id="tasks",
        )
        self.standing: Divergence | None = None
        self._detail, self._away = Detail(), AwayBar()
        self._marks: set[str] = set()
        self._found: tuple[str, set[str]] | None = None  # A search's words and the ids that have them.
        self._followed: str | None = None  # A mere change to the chosen task must not move the cursor.
        self._opened_at = now()
        self._status_line: StatusLine | None = None
        self._news: NewsReader | None = None
        self._news_stamp: object = None

    def body(self) -> Iterable[Widget]:
        yield self._away
        yield Split(self.tasks, self._detail)

    def on_mount(self) -> None:
        self.set_interval(_AGE_SECONDS, self._time_passed)
        self.set_interval(_NEWS_SECONDS, self._look_for_news)

    # The list

    def show_snapshot(self, snapshot: Snapshot) -> None:
        self._list_tasks()
        self.call_after_refresh(self._after_drawing)

    def _after_drawing(self) -> None:
        board_has_drawn()
        self._show_current()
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
        self.families.grow(tasks if ids is None else [task for task in tasks if task.id in ids])
        self._rows.fit(tasks)
        self.tasks.columns = self._rows.columns
        self.tasks.folded = self.families.hidden() if ids is None else set()
        if (current := self.task_in_hand) and current.id in self.tasks.folded:  # Such as by its own landing.
            self._unfold_to(current)
            self.tasks.folded = self.families.hidden()
        self.tasks.show(grouped(self.families, spaced=self.size.width >= WIDE_COLUMNS))
        self._show_counts()

    def _cells(self, task: Task) -> list[Cell]:
        width = self.tasks.scrollable_content_region.width
        return self._rows.cells(task, width, task.id in self._marks, task.id in self._away.unseen)

    def _show_counts(self) -> None:
        if snapshot := self.snapshot:
            needs, marked = len(snapshot.needs_you), len(self.marked_tasks)
            counts = [
                (marked, "marked", f"bold {ACCENT}"),
                (needs, "needs you" if needs == 1 else "need you", WARN),
                (len(snapshot.queue), "in the queue", GOOD),
                (snapshot.running, "running", MUTED),
            ]
            self.set_subject(line(*((f"{count} {what}  ", style) for count, what, style in counts if count)))

    def on_resize(self) -> None:
        if self.snapshot:  # Later, once the app knows its new size.
            self.call_after_refresh(self._list_tasks)

    def show_chosen(self, task: Task | None) -> None:
        before, self._followed = self._followed, task.id if task else None
        if task and task.id not in (before, self.tasks.current_key) and not self.tasks.move_to(task.id):
            self.clear_filter()
            self.show_found(None)
            self._unfold_to(task)
            self._list_tasks()
            self.tasks.move_to(task.id)

    def _unfold_to(self, task: Task) -> None:
        for parent in self.families.ancestors(task):
            self.families.fold(parent, False)

    @property
    def parent_in_hand(self) -> Task | None:
        """The task under the cursor if it has children, else the one that it is a child of."""
        task = self.task_in_hand
        if task is None or self.families.children(task):
            return task
        return next(iter(self.families.ancestors(task)), None)

    def fold(self) -> None:
        parent = self.parent_in_hand
        assert parent
        self.tasks.move_to(parent.id)
        self.families.fold(parent, not self.families.is_folded(parent))
        self._list_tasks()

    def on_table_moved(self, event: Table.Moved) -> None:
        if event.table is self.tasks:
            if task := self.task_in_hand:
                self.choose(task.id)
                if event.by_user:
                    self._away.visit(task.id)
            self._show_current()

    def show_found(self, found: tuple[str, set[str]] | None) -> None:
        self._found = found
        self._list_tasks()
        if found:
            self.say(f"{counted(len(self.tasks.items), 'task')} found. Esc shows all again.")

    # What the keys act on

    @property
    def task_in_hand(self) -> Task | None:
        return self.tasks.current

    @property
    def marked_tasks(self) -> list[Task]:
        tasks = self.snapshot.tasks if self.snapshot and self._marks else []
        return [task for task in tasks if task.id in self._marks]

    def mark(self, whole_section: bool) -> None:
        task = self.task_in_hand
        assert task
        ids = {each.id for each in (self._beside(task) if whole_section else [task])}
        self._set_marks(self._marks - ids if ids <= self._marks else self._marks | ids)
        if not whole_section:
            self.tasks.action_scroll_down()

    def _set_marks(self, marks: set[str]) -> None:
        self._marks = marks
        self.tasks.refresh()
        self._show_counts()
        self.refresh_footer()

    def _beside(self, task: Task) -> list[Task]:
        return [each for each in self.tasks.items if section(each) == section(task)]

    def acted_on(self, tasks: list[Task]) -> None:
        """They will move to another heading. The cursor stays in the list that is being worked through."""
        current, done = self.task_in_hand, {task.id for task in tasks}
        self._set_marks(set())
        if current and current.id in done and current.group in (Group.NEEDS_YOU, Group.TODO):
            ids = [task.id for task in self._beside(current)]
            at = ids.index(current.id)
            if rest := [each for each in (*ids[at:], *reversed(ids[:at])) if each not in done]:
                self.tasks.move_to(rest[0])

    # What changes without a new snapshot

    def _time_passed(self) -> None:
        if self.snapshot:
            self.tasks.refresh()
            self._away.catch_up()

    def _look_for_news(self) -> None:
        running = self.snapshot and self.snapshot.running and not self.problem  # Its steps send no snapshot.
        if self._news and (running or self._news.stamp() != self._news_stamp):
            self._read_news()

    def _read_news(self) -> None:
        from panes.board.news import NewsReader

        self._news = self._news or NewsReader(self.office, self._opened_at)
        self._news_stamp = self._news.stamp()
        work = partial(self._news.read, self.snapshot.tasks if self.snapshot else [])
        self.fetch("news", work, self._show_news, lambda _: None)
        self._publish()
        self._away.catch_up()

    def _show_news(self, news: "News") -> None:
        self.standing = standing = news.standing
        style = WARN if standing and (standing.behind or standing.offline) else ""
        self.tasks.border_subtitle = line((standing.text, style)) if standing else None
        shown = self.tasks.current_key or ""
        cost_more = news.family_costs.get(shown) != self._rows.family_costs.get(shown)
        if (news.at_work, news.family_costs) != (self._rows.at_work, self._rows.family_costs):
            self._rows.at_work, self._rows.family_costs = news.at_work, news.family_costs
            self.tasks.refresh()
        if told := news.told:
            words = last_lines([f"{entry.key or ''} {entry.text}".strip() for entry in told], 3)
            self.say(words, WARN if news.has_setback else GOOD)
        if news.rings and self.alone and self.settings.notify != "off":  # In tmux the keeper rings.
            self.bell()
        if cost_more or any(entry.task_id == shown for entry in news.fresh):
            self.reload()
        self._show_current()

    def _publish(self) -> None:
        if not self.alone and self.local and self.local.office:
            from panes.board.status_line import StatusLine

            self._status_line = self._status_line or StatusLine(self.office)
            work = partial(self._status_line.show, None if self.problem else self.snapshot)
            self.fetch("status line", work, lambda _: None, lambda _: None)

    @property
    def away_since(self) -> "datetime | None":
        return self._away.since

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.MouseDown) and self._news:
            self._away.note_look()
        await super().on_event(event)

    # The detail

    def _show_current(self) -> None:
        task = self.task_in_hand
        self._detail.show_task(task, self._rows.at_work.get(task.id) if task and task.live_run else None)
        self.refresh_footer()

    def reload(self) -> None:
        self._detail.load()

    def performed(self) -> None:
        super().performed()
        self.reload()

    def task_touched(self, task_id: str) -> None:
        if (task := self._detail.shown) and task.id == task_id:
            self.reload()

    def on_descendant_focus(self) -> None:
        self.main_screen.set_class(self._detail.has_focus, "-opened")
        self._detail.draw()

    def open_task(self) -> None:
        self.screen.set_focus(self._detail)

    def go_back(self) -> None:
        if self._detail.has_focus:
            self._show_list()
        elif self._marks:
            self._set_marks(set())
        elif self._found:
            self.show_found(None)
        else:
            self._away.dismiss()
            self.tasks.refresh()

    def action_focus_next(self) -> None:
        (self._show_list if self._detail.has_focus else self.open_task)()

    def _show_list(self) -> None:
        self.main_screen.remove_class("-opened")
        self.screen.set_focus(self.tasks)

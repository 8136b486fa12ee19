"""The Board pane."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from textual.widget import Widget

from office.base.errors import OfficeError
from office.base.text import counted
from office.session.startup import board_has_drawn
from office.tasks.model import Snapshot, Task
from panes.board import rows
from panes.board.detail import Sheet
from panes.board.duties import Duties
from panes.board.keys import BoardKeys
from panes.shared.containers import Page, Split
from panes.shared.frame import WIDE_COLUMNS
from panes.shared.keys import active_keys
from panes.shared.look import ACCENT, MUTED, WARN, line
from panes.shared.table import Table

if TYPE_CHECKING:
    from office.landing.upstream import Standing
    from office.paperclip.events import Event
    from panes.board.dossier import Dossier

_AGE_SECONDS = 20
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
            cells=lambda task: rows.cells(task, task.id in self._conflicts),
            search=lambda task: rows.searched(task, task.id in self._conflicts),
            empty=_EMPTY,
            title="Tasks",
            id="tasks",
        )
        self._detail = Page(title="Task", id="detail")
        self._duties = Duties(self, self._show_conflicts, self._show_standing)
        self._conflicts: dict[str, list[str]] = {}
        self._found: tuple[str, set[str]] | None = None  # A search's words and the ids that have them.
        self._followed: str | None = None  # A mere change to the chosen task must not move the cursor.
        self._shown: Task | None = None
        self._dossier: Dossier | None = None
        self._dossier_trouble: OfficeError | None = None

    def body(self) -> Iterable[Widget]:
        yield Split(self.tasks, self._detail)

    def on_mount(self) -> None:
        self.set_interval(_AGE_SECONDS, self._time_passed)

    @property
    def marked(self) -> Task | None:
        return self.tasks.current

    # The list

    def show_snapshot(self, snapshot: Snapshot) -> None:
        self._list_tasks()
        needs = len(snapshot.needs_you)
        needs_you = (f"{needs} {'needs' if needs == 1 else 'need'} you  ", WARN) if needs else ""
        self.set_subject(line(needs_you, (f"{snapshot.running} running" if snapshot.running else "", MUTED)))
        self.call_after_refresh(self._after_drawing, snapshot)

    def _after_drawing(self, snapshot: Snapshot) -> None:
        board_has_drawn()
        self._show_marked()
        self._duties.after(snapshot)

    def feed_failed(self, error: OfficeError) -> None:
        super().feed_failed(error)
        board_has_drawn()
        self._duties.publish()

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

    def _show_conflicts(self, conflicts: dict[str, list[str]]) -> None:
        if conflicts != self._conflicts:
            self._conflicts = conflicts
            self.tasks.refresh()
            self._draw_detail()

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
            self._duties.fetch_upstream()
        if self.snapshot and self.snapshot.running and not self.problem:  # A live run's cost sends no event.
            self._duties.publish()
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
            conflicts = self._conflicts.get(task.id, [])
            sheet = Sheet(task, self._dossier, self._dossier_trouble, conflicts, keys, self._detail.has_focus)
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

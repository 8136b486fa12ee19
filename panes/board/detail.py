"""The task under the cursor, beside the list or in its place."""

from functools import partial
from typing import TYPE_CHECKING, cast

from office.base.errors import OfficeError
from office.tasks.model import Task
from panes.board.render import Sheet
from panes.shared.app import PaneApp
from panes.shared.containers import Page
from panes.shared.keys import active_keys
from panes.shared.theme import ACCENT, MUTED, line

if TYPE_CHECKING:
    from office.context import Office
    from office.status.at_work import AtWork
    from panes.board.data import TaskData


def _read(office: "Office", task: Task) -> "TaskData":
    from panes.board.data import load_task_data

    return load_task_data(office, task.id)


class Detail(Page):
    def __init__(self) -> None:
        super().__init__(title="Task", id="detail")
        self.shown: Task | None = None
        self._at_work: AtWork | None = None
        self._data: TaskData | None = None
        self._trouble: OfficeError | None = None

    @property
    def _pane(self) -> PaneApp:
        return cast(PaneApp, self.app)

    def show_task(self, task: Task | None, at_work: "AtWork | None") -> None:
        before = (self.shown, self._at_work)
        if task and (task, at_work) == before:
            return
        if not (task and self.shown and task.id == self.shown.id):
            self._data = self._trouble = None
        self.shown, self._at_work = task, at_work
        self.draw()
        if task != before[0] or (at_work and before[1] and at_work.cost != before[1].cost):
            self.load()

    def load(self) -> None:
        if task := self.shown:
            read = partial(_read, self._pane.office, task)
            self._pane.fetch("detail", read, self._loaded, partial(self._failed, task))

    def _loaded(self, data: "TaskData") -> None:
        if self.shown and self.shown.id == data.task_id:
            self._data, self._trouble = data, None
            self.draw()

    def _failed(self, task: Task, error: OfficeError) -> None:
        if self.shown and self.shown.id == task.id:
            self._trouble = error
            self.draw()

    def draw(self) -> None:
        task, snapshot = self.shown, self._pane.snapshot
        keys = {
            active.binding.id.rpartition(".")[2]: active.keys[0]
            for active in reversed(active_keys(self._pane.main_screen))
            if active.binding.id
        }
        self.border_title = line(task.key if task else "Task")
        if task:
            sheet = Sheet(task, self._data, self._trouble, keys, self.has_focus, self._at_work)
            self.show(sheet.content(), task.id)
        elif snapshot and not snapshot.tasks:
            self.show(line((keys.get("new", "n"), f"bold {ACCENT}"), (" files the first task.", MUTED)))
        else:
            self.show("")

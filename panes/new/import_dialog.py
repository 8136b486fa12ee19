"""The dialog that shows what an import will file, and then how far it has come."""

import threading
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from office.base.errors import OfficeError
from office.base.progress import bar
from office.base.text import counted
from office.tasks.backlog.entries import TaskList
from office.tasks.backlog.importing import import_tasks
from office.tasks.backlog.preview import Preview, particulars, preview
from office.tasks.model import Task
from panes.shared.app import PaneApp
from panes.shared.bars import Footer
from panes.shared.containers import Page
from panes.shared.dialogs import Dialog
from panes.shared.keys import key
from panes.shared.theme import BAD, MUTED, STRONG, WARN, Cell, line, lines, text

_ROWS_OF_A_SMALL_DIALOG = 12


class Outcome(NamedTuple):
    filed: list[Task]
    stopped: bool


class ImportDialog(Dialog[Outcome]):
    BINDINGS = [
        key("import.file", "y", "File", "File these tasks into Todo."),
        key("import.start", "s", "File and start", "File them, and start each once its blockers are merged."),
        key("import.decline", "n", "No", "File nothing.", action="back", footer=False),
    ]

    def __init__(self, pane: PaneApp, read: Callable[[], TaskList], assign: str, land: str) -> None:
        super().__init__("Import")
        self._pane, self._read = pane, read
        self._assign, self._land = assign.strip() or "yes", land
        self._lead, self._page = Static(classes="lead"), Page()
        self._found: Preview | None = None
        self._stop: threading.Event | None = None  # Only while it files.

    def body(self) -> Iterable[Widget]:
        yield self._lead
        yield self._page

    def on_mount(self) -> None:
        self._tell(text("Reading the list…", MUTED))
        self._pane.jobs.start(lambda: preview(self._pane.office, self._read()), self._show, self._refuse)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in ("file", "start"):
            return self._stop is None and bool(self._found and self._found.to_file)
        return True

    def action_file(self) -> None:
        self._import("no")

    def action_start(self) -> None:
        self._import(self._assign)

    def action_back(self) -> None:
        if self._stop:
            self._stop.set()
        else:
            self.answer(None)

    def _show(self, found: Preview) -> None:
        self._found = found
        rows: list[Cell] = []
        for entry in (item.entry for item in found.to_file):
            rows.append(line((f"{entry.id}  " if entry.id else "• ", MUTED), entry.title))
            rows += [line((f"    {fact}", MUTED)) for fact in particulars(entry)]
        self.set_class(len(rows) > _ROWS_OF_A_SMALL_DIALOG, "-large", "-tall")
        self._page.show(lines([*(text(note, WARN) for note in found.notes()), *rows]))
        self._tell(self._question(len(found.to_file)))

    def _question(self, count: int) -> Content:
        if not count:
            return text("Nothing new to file.", STRONG)
        who = "the default agent" if self._assign.casefold() == "yes" else self._assign
        landing = (
            " Each lands by itself once it has passed." if self._land.strip().casefold() == "auto" else ""
        )
        return line((f"File {counted(count, 'task')}?", STRONG), f" Starting gives them to {who}.{landing}")

    def _refuse(self, error: OfficeError) -> None:
        self._page.show(lines([text(error.message), "", error.fix]))
        self._tell(text("Nothing was filed.", f"bold {BAD}"))

    def _import(self, assign: str) -> None:
        if self._found:
            self._stop = threading.Event()
            self._count(0, len(self._found.to_file))
            self._pane.jobs.start(
                partial(self._work, self._found, assign, self._stop), self._done, self._broke
            )

    def _work(self, found: Preview, assign: str, stop: threading.Event) -> Outcome:
        office, on_screen = self._pane.office, self._pane.jobs.on_screen
        count = partial(on_screen, self._count)
        filed = import_tasks(office, found.source, assign=assign, land=self._land, counted=count, stop=stop)
        return Outcome(filed, stop.is_set() and len(filed) < len(found.to_file))

    def _count(self, done: int, total: int) -> None:
        self._tell(line(f"Filing  {bar(done, total)}", ("  Back stops it.", MUTED)))

    def _done(self, outcome: Outcome) -> None:
        self._pane.performed()
        self.answer(outcome)

    def _broke(self, error: OfficeError) -> None:
        self._pane.performed()
        self.answer(None)
        self._pane.fail(error, "Importing did not work")

    def _tell(self, words: Content) -> None:
        self._lead.update(words)
        self.query(Footer).refresh()  # It has none, if the person closed it while the list was read.

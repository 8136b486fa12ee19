"""The Work pane: it keeps its tabs true to the chosen task. Its keys are in `keys`."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from textual import events
from textual.widget import Widget

from office.base.errors import OfficeError
from panes.shared.app import PaneApp
from panes.shared.containers import Tabs
from panes.shared.hints import key_of
from panes.shared.table import Table
from panes.shared.theme import BAD, MUTED, STRONG, WARN, Cell, line, lines, text
from panes.work.actions.display import CONTEXTS
from panes.work.asked import Asked
from panes.work.keys import DECIDING, IN_THE_WORKTREE, READING
from panes.work.race.view import RaceView
from panes.work.tabs import ChangeTab, MergeTab, ReviewTab

if TYPE_CHECKING:
    from office.landing.views import Scope
    from office.tasks.model import Snapshot, Task
    from panes.work.data import Data
    from panes.work.gate_log import GateLog
    from panes.work.lead import Words

_FILES_SECONDS = 5  # Files in a worktree change without any event.
_LOG_SECONDS = 0.2
_TWO_HALVES = 180  # Columns from which old and new stand side by side.
_TALL = 36
_KEYS_IN_A_RACE = ("work.task", "work.land", "work.retry")  # Beside its own.


class WorkPane(PaneApp):
    HEADING = "Work"
    CSS_PATH = "work.tcss"
    BINDINGS = [*DECIDING, *READING, *IN_THE_WORKTREE]

    def __init__(self, folder: Path, alone: bool = False) -> None:
        super().__init__(folder, alone)
        self.data: Data | None = None  # Always that of the chosen task.
        self.unloadable: OfficeError | None = None
        self.key_of = partial(key_of, self)
        self.context = CONTEXTS[0]
        self.side_by_side: bool | None = None  # None: where there is room.
        self.whole_lead = False
        self.race = RaceView()
        self._words: Words | None = None
        self._words_of: object = None
        self._shown_id: str | None = None
        self._scope: Scope | None = None
        self._anew = False
        self._loaded: Data | None = None  # The next load may begin before this one is `data`.
        self._noted: tuple[str, str] | None = None
        self._gate_log: GateLog | None = None

    def body(self) -> Iterable[Widget]:
        self.change_tab, self.review_tab, self.merge_tab = ChangeTab(), ReviewTab(), MergeTab()
        self.tabs = Tabs(self.change_tab, self.review_tab, self.merge_tab)
        yield self.tabs
        yield self.race

    def on_mount(self) -> None:
        self.asked = Asked(self)
        self.screen.set_focus(self.change_tab.view)
        self.set_interval(_FILES_SECONDS, self.load)
        self._log_timer = self.set_interval(_LOG_SECONDS, self._read_gate_log, pause=True)
        self._show_nothing("loading…")

    @property
    def chosen(self) -> "Task":
        if self.chosen_task is None:
            raise OfficeError("usage", "No task is chosen.", f"Press {self.key_of('work.task')}.")
        return self.chosen_task

    @property
    def shown(self) -> "Data":
        if self.data is None:
            raise OfficeError("busy", "The change is still loading.", "Try again in a moment.")
        return self.data

    @property
    def in_halves(self) -> bool:
        return self.size.width >= _TWO_HALVES if self.side_by_side is None else self.side_by_side

    # What the person does

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if self.race.display and action in ("act", "next_tab", "previous_tab"):
            return action == "act" and parameters[0] in _KEYS_IN_A_RACE
        return super().check_action(action, parameters)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.MouseDown | events.MouseScrollDown):
            self._note_look()
        await super().on_event(event)

    def _note_look(self) -> None:
        # The pane also follows the chosen task while nobody sees it. A key shows that somebody does.
        data = self.data
        if data and data.change.commits and self.tabs.active == "change" and data.scope.kind != "conflicts":
            look = (data.task.id, data.change.tip)
            if look != self._noted:
                from office.records.last_viewed import note_look

                self._noted = look
                self.fetch("looked", partial(note_look, self.office.store, *look), lambda _: None)

    def on_resize(self) -> None:
        self.call_after_refresh(self.load)

    def on_tabs_changed(self) -> None:
        first: dict[str, Widget] = {
            "change": self.change_tab.view,
            "review": self.review_tab,
            "merge": self.merge_tab.facts,
        }
        if not (self.merge_tab.output.has_focus or self.race.display):
            self.main_screen.set_focus(first[self.tabs.active])
        if self.tabs.active == "merge":  # Edits in the user's own checkout can stand in the way of a merge.
            self.load(anew=True)
        self._show_output()

    def on_table_moved(self, event: Table.Moved) -> None:
        if event.table is self.change_tab.tasks and event.by_user and event.item:
            self.choose(event.item.id)

    def set_scope(self, scope: "Scope") -> None:
        self._scope = scope
        self.tabs.show("change")
        self.load()

    def go_back(self) -> None:
        if self.race.display:
            self.race.stop_comparing()
        elif self.change_tab.view.anchor_row is not None:
            self.change_tab.view.select_from(None)
        elif self.data and self.data.scope.kind != "whole" and self.tabs.active == "change":
            from office.landing.views import Scope

            self.set_scope(Scope())
        elif self.chosen_task and self.chosen_task.race_id and self.tabs.active == "change":
            self.choose(self.chosen_task.race_id)
        else:
            self.tabs.show("change")

    # Which task

    def show_snapshot(self, snapshot: "Snapshot") -> None:
        from panes.work.data import last_batch

        self.merge_tab.show_queue(snapshot.queue)
        self.fetch("batch", partial(last_batch, self.office), self.merge_tab.show_batch)
        self.show_chosen(self.chosen_task)

    def show_chosen(self, task: "Task | None") -> None:
        from panes.work.render import tabs_note

        self.set_subject(line((task.key, STRONG), " ", task.title) if task else "")
        self.tabs.set_note(tabs_note(task, self.snapshot.queue if self.snapshot else []))
        self.change_tab.show_tasks(self.snapshot.tasks if self.snapshot else [], task)
        if task is None or task.id != self._shown_id:
            if task and self._shown_id:
                self.tabs.show("change")
            self.data = self._scope = self.unloadable = self._gate_log = None
            self._words = self._words_of = None
            self.whole_lead = False
            self._shown_id = task.id if task else None
            self._show_nothing("loading…" if task else self._why_nothing())
        self._show_race(task is not None and task.attempts is not None)
        self.load()
        if task and not self.race.display:
            self._load_words(task)

    def _show_race(self, shown: bool) -> None:
        if shown != self.race.display:
            self.race.display, self.tabs.display = shown, not shown
            self.main_screen.set_focus(self.race.attempts if shown else self.change_tab.view)
            self.refresh_bindings()

    def feed_failed(self, error: OfficeError) -> None:
        super().feed_failed(error)
        if not self.snapshot:
            self._show_nothing(text("not known: see above", BAD))

    def _why_nothing(self) -> str:
        if not self.snapshot or not self.snapshot.tasks:
            return "no tasks in this project"
        return f"No task is chosen. Press {self.key_of('work.task')} to choose one."

    # Its change

    def reload(self) -> None:
        self.load(anew=True)

    def performed(self) -> None:
        super().performed()
        self.load(anew=True)

    def load(self, anew: bool = False) -> None:
        """Look at the chosen task again. Unless `anew`, that is cheap while nothing has changed."""
        self._anew |= anew
        if (task := self.chosen_task) and task.attempts is not None:
            self.race.load(task)
        elif task:
            if self.whole_lead:
                lead_lines = None
            elif self.size.height < _TALL:
                lead_lines = 2
            else:
                lead_lines = 8
            work = partial(self._load, task, self.in_halves, lead_lines)
            self.fetch("change", work, self._arrived, partial(self._failed, task))

    def _load(self, task: "Task", in_halves: bool, lead_lines: int | None) -> "Data":
        from panes.work.data import View, load

        anew, self._anew = self._anew, False
        view = View(self._scope, self.context, in_halves, lead_lines, self._words)
        self._loaded = load(self.office, task, view, self._loaded, anew)
        return self._loaded

    def _load_words(self, task: "Task") -> None:
        def read() -> "Words":
            from panes.work.lead import Words, load_words

            try:
                return load_words(self.office, task)
            except OfficeError as error:
                self._words_of = None
                return Words(task.description, problem=f"not known: {error.message}")

        def arrived(words: "Words") -> None:
            if task.id == self._shown_id:
                self._words = words
                self.load()

        state = (task.id, task.updated_at, [(run.id, run.status) for run in task.runs[:1]])
        if state != self._words_of and (task.runs or task.description_cut):
            self._words_of = state
            self.fetch("words", read, arrived)

    def _arrived(self, data: "Data") -> None:
        from panes.work import render, render_gate
        from panes.work.data import share_what_was_seen

        before = self.data
        if data.task.id != self._shown_id or data is before:
            return
        if self._scope and self._scope == data.view.scope:  # That part of the change may be gone.
            self._scope = data.scope
        self.data, self.unloadable = data, None
        self.change_tab.show(data, render.change_summary(data, self.key_of), render.scope_title(data))
        self.review_tab.show_review(*render.review_rows(data, self.key_of))
        self.merge_tab.facts.show(render_gate.merge_rows(data, self.key_of), self.merge_tab.facts.cursor)
        self._show_output()
        self.refresh_footer()
        if data.facts.unshared and not (before and before.facts is data.facts):
            self.fetch("inspection", partial(share_what_was_seen, self.office, data.task), lambda _: None)

    def _failed(self, task: "Task", error: OfficeError) -> None:
        from panes.work.render import foreign_review_rows

        if task.id == self._shown_id:
            self.data, self.unloadable = None, error
            style = WARN if error.code == "elsewhere" else BAD
            self._show_nothing(lines([text(error.message, style), text(error.fix, MUTED)]))
            if task.unconfirmed_review:
                self.review_tab.show_review(foreign_review_rows(task, self.key_of), {})

    def _show_nothing(self, why: Cell) -> None:
        self.change_tab.show_nothing(why)
        self.review_tab.show_review([], {}, why)
        self.merge_tab.facts.show([], empty=why)
        self._show_output()
        self.refresh_footer()

    # What its check prints

    def _show_output(self) -> None:
        data = self.data
        if data and data.at_gate and self.tabs.active == "merge":
            self._log_timer.resume()
            self._read_gate_log()
        else:
            self._log_timer.pause()
            self.merge_tab.show_stored(data.facts.output if data else None)

    def _read_gate_log(self) -> None:
        from office.gate.log import log_of
        from panes.work.gate_log import GateLog, Heard

        def show(heard: Heard) -> None:
            log.take(heard)
            if log is self._gate_log and self.data and self.data.at_gate:
                self.merge_tab.show_live(log.rows)

        if self.data:
            log = self._gate_log = self._gate_log or GateLog(log_of(self.office, self.data.task.id))
            self.fetch("gate log", partial(log.read, self.data.facts.since), show)

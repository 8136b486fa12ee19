"""Keeps Work's widgets true to the chosen task. The actions are built on this."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from textual.widget import Widget

from office.base.errors import OfficeError
from panes.shared.app import PaneApp
from panes.shared.containers import Tabs
from panes.shared.dialogs import Choice
from panes.shared.hints import key_of
from panes.shared.look import BAD, MUTED, STRONG, WARN, Cell, line, lines, text
from panes.shared.table import Column, Table
from panes.work.tabs import ChangeTab, MergeTab, ReviewTab

if TYPE_CHECKING:
    from office.landing.views import Scope
    from office.tasks.model import Snapshot, Task
    from panes.work.subject import Subject

_LOOK_SECONDS = 5  # Files in a worktree change without any event.


class Showing(PaneApp):
    def __init__(self, folder: Path, alone: bool = False) -> None:
        super().__init__(folder, alone)
        self.subject: Subject | None = None  # Always that of the chosen task.
        self.conflicts: dict[str, list[str]] = {}
        self._scope: Scope | None = None
        self._anew = False
        self._unloadable: OfficeError | None = None
        self._conflicts_stamp: object = None
        self.key_of = partial(key_of, self)

    def body(self) -> Iterable[Widget]:
        self.task_list = Table["Task"](
            [Column(width=8), Column(), Column(width=16)],
            key=lambda task: task.id,
            cells=lambda task: (line((task.key, STRONG)), task.title, self.standing(task)),
            empty="no changes yet",
            title="Changes",
            id="tasks",
        )
        self.change_tab, self.review_tab, self.merge_tab = ChangeTab(self.task_list), ReviewTab(), MergeTab()
        self.tabs = Tabs(self.change_tab, self.review_tab, self.merge_tab)
        yield self.tabs

    def on_mount(self) -> None:
        self.screen.set_focus(self.change_tab.view)
        self.set_interval(_LOOK_SECONDS, self.load)
        self._show_nothing("loading…")

    def on_tabs_changed(self) -> None:
        first: dict[str, Widget] = {
            "change": self.change_tab.view,
            "review": self.review_tab,
            "merge": self.merge_tab.facts,
        }
        self.main_screen.set_focus(first[self.tabs.active])
        if self.tabs.active == "merge":  # Edits in the user's own checkout can stand in the way of a merge.
            self.load(anew=True)

    def standing(self, task: "Task") -> Cell:
        from panes.shared.states import state_line

        return line(("✗ conflicts", BAD)) if task.id in self.conflicts else state_line(task.state)

    # Which task

    def show_snapshot(self, snapshot: "Snapshot") -> None:
        self._list_tasks()
        self.fetch("conflicts", partial(self._find_conflicts, snapshot.tasks), self._show_conflicts)
        if self.chosen_task:
            self.load()
        else:
            self.show_chosen(None)

    def show_chosen(self, task: "Task | None") -> None:
        self.set_subject(line((task.key, STRONG), " ", task.title) if task else "")
        self.tabs.set_note(line(self.standing(task), " ") if task else "")
        self._list_tasks()
        if task is None or self.subject is None or self.subject.task.id != task.id:
            self.subject = self._scope = self._unloadable = None
            self._show_nothing("loading…" if task else self._why_nothing())
        if task:
            self.load()

    def feed_failed(self, error: OfficeError) -> None:
        super().feed_failed(error)
        if not self.snapshot:
            self._show_nothing(text("not known: see above", BAD))

    def _why_nothing(self) -> str:
        if not self.snapshot or not self.snapshot.tasks:
            return "no tasks in this project"
        return f"No task is chosen. Press {self.key_of('work.task')} to choose one."

    def _list_tasks(self) -> None:
        tasks, chosen = self.snapshot.tasks if self.snapshot else [], self.chosen_task
        self.task_list.show(task for task in tasks if task.tip or task.merged or task is chosen)
        if chosen:
            self.task_list.move_to(chosen.id)

    def _find_conflicts(self, tasks: list["Task"]) -> dict[str, list[str]]:
        from office.landing.conflicts import open_conflicts

        tasks = [task for task in tasks if task.has_commits]
        stamp = (self.office.repo.refs_stamp(), self.office.base, [(it.id, it.state) for it in tasks])
        if stamp == self._conflicts_stamp:
            return self.conflicts
        found = open_conflicts(self.office, tasks) if tasks else {}
        self.conflicts, self._conflicts_stamp = found, stamp
        return found

    def _show_conflicts(self, _: object) -> None:
        self.task_list.refresh()
        if task := self.chosen_task:
            self.tabs.set_note(line(self.standing(task), " "))

    def why_not_task(self) -> str | None:
        if self.snapshot:
            return None if self.snapshot.tasks else "There are no tasks in this project."
        return self.why_offline()

    def action_task(self) -> None:
        tasks = sorted(self.snapshot.tasks if self.snapshot else [], key=lambda task: not task.has_commits)
        choices = [Choice(it.id, line((it.key, STRONG), "  ", self.standing(it)), it.title) for it in tasks]
        self.pick("Tasks", choices, self.choose, current=self.chosen_task.id if self.chosen_task else None)

    # Its change

    def reload(self) -> None:
        self.load(anew=True)

    def performed(self) -> None:
        super().performed()
        self.load(anew=True)

    def set_scope(self, scope: "Scope") -> None:
        self._scope = scope
        self.tabs.show("change")
        self.load()

    def load(self, anew: bool = False) -> None:
        """Look at the chosen task again. Unless `anew`, that is cheap while nothing has changed."""
        self._anew |= anew
        if task := self.chosen_task:
            self.fetch("subject", partial(self._load, task), self._arrived, partial(self._failed, task))

    def _load(self, task: "Task") -> tuple["Subject", "Scope | None"]:
        import panes.work.wording  # noqa: F401  Imported here, so that the screen does not wait for it.
        from office.landing.views import Scope
        from panes.work.subject import load_subject

        anew, self._anew, scope = self._anew, False, self._scope
        return load_subject(self.office, task, scope or Scope(), self.subject, anew), scope

    def _arrived(self, loaded: tuple["Subject", "Scope | None"]) -> None:
        subject, asked = loaded
        if self.chosen_task and self.chosen_task.id == subject.task.id and subject is not self.subject:
            if asked == self._scope:  # That part of the change may be gone.
                self._scope = subject.scope
            self.subject, self._unloadable = subject, None
            self.show_subject(subject)
            self.refresh_footer()

    def _failed(self, task: "Task", error: OfficeError) -> None:
        if self.chosen_task and self.chosen_task.id == task.id:
            self.subject, self._unloadable = None, error
            style = WARN if error.code == "elsewhere" else BAD
            self._show_nothing(lines([text(error.message, style), text(error.fix, MUTED)]))
            if task.unconfirmed_review:
                from panes.work.wording import foreign_review_rows

                self.review_tab.show(foreign_review_rows(task, self.key_of))

    def show_subject(self, subject: "Subject") -> None:
        from panes.work import wording

        summary = wording.change_summary(subject, self.key_of)
        self.change_tab.show(subject, summary, wording.scope_title(subject))
        rows, self.review_tab.remarks = wording.review_rows(subject, self.key_of)
        self.review_tab.show(rows, self.review_tab.cursor)
        self.merge_tab.facts.show(wording.merge_rows(subject, self.key_of), self.merge_tab.facts.cursor)
        self.show_output()

    def show_output(self) -> None:
        """Fill the lower part of the merge tab."""

    def _show_nothing(self, why: Cell) -> None:
        self.change_tab.show_nothing(why)
        self.review_tab.remarks = {}
        for view in (self.review_tab, self.merge_tab.facts):
            view.show([], empty=why)
        self.show_output()
        self.refresh_footer()

    # For the actions

    def why_no_change(self) -> str | None:
        """For an action that needs only git and the records."""
        if self.subject:
            return None
        return self._unloadable.message if self._unloadable else self.why_no_task() or "Still loading."

    def why_no_open_change(self) -> str | None:
        """For an action on a change that has not landed."""
        if self.subject and self.subject.change.receipt:
            return f"{self.subject.task.key} is merged already."
        return self.why_no_change()

    @property
    def shown(self) -> "Subject":
        if self.subject is None:
            raise OfficeError("busy", "The change is still loading.", "Try again in a moment.")
        return self.subject

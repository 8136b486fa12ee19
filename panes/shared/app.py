"""The base of every Textual pane: one office, its live tasks, and the keys that all panes share."""

import threading
from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from textual.content import Content

from office.base.clock import local_time, now
from office.base.crash import explained
from office.base.errors import OfficeError
from office.config import settings
from office.session.layout import NUMBERS, TITLES
from panes import registry
from panes.shared import tmux_actions
from panes.shared.frame import Frame
from panes.shared.keys import key
from panes.shared.preferences import apply_preferences
from panes.shared.table import Table
from panes.shared.theme import BAD, GOOD, MUTED, STRONG, WARN, Cell, line

if TYPE_CHECKING:
    from office.context import Office
    from office.tasks.model import Snapshot, Task
    from panes.shared.connection import Link, Local

_NARROW = 70


class PaneApp(Frame):
    """A pane gives `body`, its keys, and whichever of the `show_…` hooks and `reload` it needs."""

    LIVE: ClassVar[bool] = True  # False: no tasks are fetched, and `snapshot` stays None.
    DRAWS_FIRST: ClassVar[bool] = False  # True: after a change, the other panes let it go ahead.
    BINDINGS = [
        key(
            "pane.next_need",
            "exclamation_mark",
            "Next for you",
            "Go to the next task that needs you, in any of your projects.",
            footer=False,
        ),
        key("pane.reload", "r", "Reload", "Load the list and the detail again.", footer=False),
        key("pane.rebuild", "R", "Rebuild", "Start all eight panes afresh.", footer=False),
        key("pane.switcher", "S", "Switcher", "Go to another office.", footer=False),
        key("pane.theme", "ctrl+t", "Theme", "Choose the colours of all panes.", footer=False),
        key("pane.leave", "q", "Leave", "Leave the office. Agents go on working.", footer=False),
        key(
            "pane.quit",
            "ctrl+q",
            "Leave",
            "Leave, from a text field too.",
            footer=False,
            action="leave",
            priority=True,
        ),
        *(
            key(
                f"go.{name}",
                str(number),
                f"Go to {TITLES[name]}",
                f"Go to {TITLES[name]}.",
                footer=False,
                action=f"go_to({name!r})",
            )
            for name, number in NUMBERS.items()
        ),
    ]

    def __init__(self, folder: Path, alone: bool = False) -> None:
        super().__init__()
        self.folder = folder
        self.alone = alone  # Run by `office pane`, not as one of the office's tmux session.
        self.snapshot: Snapshot | None = None
        self.chosen_task: Task | None = None
        self.asked_at: float | None = (
            None  # When the keeper was asked for the tasks, if before the first frame.
        )
        self.local: Local | None = None
        self.outage: OfficeError | None = None
        self._stale_since: datetime | None = None
        self._subject = Content("")
        self._by_websocket = False
        self._chosen_id: str | None = None
        self._unsaved_choice = False
        self._once_choice_is_saved: Callable[[], None] | None = None
        self.once_opened: Callable[[], None] | None = None  # Also called if the office cannot be opened.
        self._link: Link | None = None
        self.pane_name = type(self).__module__.split(".")[1]
        self.settings = settings.Settings()
        self._settings_problem: OfficeError | None = None

    def on_load(self) -> None:
        self._read_settings()

    # Hooks, all called on the screen's thread

    def office_opened(self) -> None:
        """`self.office` can be used from now on."""

    def show_snapshot(self, snapshot: "Snapshot") -> None:
        """Tasks, runs or agents have changed. `chosen_task` is already up to date."""

    def show_chosen(self, task: "Task | None") -> None:
        """Another task was chosen, here or in another pane, or the chosen one has changed."""

    def reload(self) -> None:
        """`r` was pressed: load again whatever is not in the snapshot."""

    def task_touched(self, task_id: str) -> None:
        """Something happened on a task that the snapshot may not show, such as a comment."""

    # What a pane can use

    @property
    def office(self) -> "Office":
        if self.local is None or self.local.office is None:
            raise self.problem or OfficeError(
                "busy", "The office is still loading.", "Try again in a moment."
            )
        return self.local.office

    @property
    def problem(self) -> OfficeError | None:
        """Why the pane may not be showing the truth."""
        return (self.local.problem if self.local else None) or self.outage

    @property
    def loaded(self) -> bool:
        return self.local is not None and (not self.LIVE or bool(self.snapshot or self.problem))

    @property
    def task_in_hand(self) -> "Task | None":
        """The task that a key acts on."""
        return self.chosen_task

    @property
    def marked_tasks(self) -> "list[Task]":
        """Those that a key acts on instead, if it can take several."""
        return []

    def acted_on(self, tasks: "list[Task]") -> None:
        """A hook: the person has just moved these tasks on."""

    def why_offline(self) -> str | None:
        """For a `why_not_…` of an action that needs Paperclip."""
        if self.problem:
            return self.problem.message
        return None if self.loaded else "Still loading."

    def why_no_task(self) -> str | None:
        """For a `why_not_…` of an action on the chosen task."""
        return self.why_offline() or (None if self.chosen_task else "No task is chosen.")

    def set_subject(self, subject: Cell) -> None:
        """What the pane is about, shown in the header after the project's name."""
        self._subject = line(subject)
        self._show_header()

    def choose(self, task_id: str) -> None:
        """Make a task the chosen one in every pane."""
        from office.tasks.chosen import choose

        def saved(_: object) -> None:
            self._unsaved_choice = task_id != self._chosen_id
            if not self._unsaved_choice and (waiting := self._once_choice_is_saved):
                self._once_choice_is_saved = None
                waiting()

        if task_id != self._chosen_id:
            self._unsaved_choice = True
            self.jobs.start_newest("choice", partial(choose, self.office, task_id), saved, saved)
            self._set_chosen(task_id)

    def performed(self) -> None:
        if self._link:
            self._link.look_again()

    # Start and end

    def on_ready(self) -> None:
        # Only now, with the first frame drawn, is the network side imported.
        self._show_header()
        threading.Thread(target=self._connect, name="link", daemon=True).start()

    def _connect(self) -> None:
        try:
            from panes.shared.connection import Link
        except Exception as error:
            self.jobs.on_screen(self.feed_failed, explained(error))
        else:
            self._link = Link(self)
            self._link.run()

    def on_unmount(self) -> None:
        self.jobs.closing.set()
        if self._link:
            self._link.stop()

    def on_resize(self) -> None:
        self.call_after_refresh(self._show_header)

    # News from the link

    def settings_changed(self) -> None:
        self._read_settings()
        self._show_state()

    def local_changed(self, local: "Local") -> None:
        before, self.local = self.local, local
        self._show_state()
        if local.office and not (before and before.office):
            self.office_opened()
        self._opening_ended()

    def snapshot_arrived(self, snapshot: "Snapshot", by_websocket: bool) -> None:
        recovered = self.outage is not None
        self.snapshot, self.outage, self._stale_since = snapshot, None, None
        self._by_websocket = by_websocket
        changed = self._find_chosen()
        self._show_state()
        self.show_snapshot(snapshot)
        if changed:
            self.show_chosen(self.chosen_task)
        if recovered:
            self.reload()

    def feed_failed(self, error: OfficeError) -> None:
        self.outage, self._stale_since = error, self._stale_since or error.details.get("since") or now()
        self._show_state()
        self._opening_ended()

    def _opening_ended(self) -> None:
        if waiting := self.once_opened:
            self.once_opened = None
            waiting()

    def choice_changed(self) -> None:
        from office.tasks.chosen import chosen

        # The file may be behind this pane's own cursor, which must not be pulled back.
        if not self._unsaved_choice:
            self._set_chosen(chosen(self.office))

    def _set_chosen(self, task_id: str | None) -> None:
        self._chosen_id = task_id
        if self._find_chosen():
            self.show_chosen(self.chosen_task)
            self.refresh_footer()

    def _find_chosen(self) -> bool:
        before = self.chosen_task
        self.chosen_task = self.snapshot.by_id.get(self._chosen_id or "") if self.snapshot else None
        return self.chosen_task != before

    def _show_state(self) -> None:
        self._show_header()
        self.problem_bar.show(self.problem or self._settings_problem)
        self.warning_bar.show(self._warnings())
        self.refresh_footer()
        for table in self.main_screen.query(Table) if self.LIVE and not self.snapshot else ():
            table.show_unknown(line(("not known: see above", BAD)) if self.problem else "loading…")

    def _warnings(self) -> list[str]:
        if self.problem or not self.snapshot:
            return []
        keeper, base = self.snapshot.keeper_problem, self.snapshot.base_problem
        repair = (
            f"Nothing is checked or landed: {keeper}".rstrip(".") + f". See Repair ({NUMBERS['repair']})."
        )
        queue = f"Nothing lands, for the queue cannot be read. See Repair ({NUMBERS['repair']})."
        found = (keeper and repair, self.snapshot.queue_problem and queue, base)
        return [f"! {words}" for words in found if words]

    def _show_header(self) -> None:
        local = self.local
        narrow = self.size.width < _NARROW
        project = local.office.binding.project_name if local and local.office else ""
        project = "" if narrow and self._subject else project
        warning = line((local.check_warning, WARN), "  ") if local and local.check_warning else ""
        self.header.show(
            line((project, STRONG), "  " if project else "", self._subject), line(warning, self._connection())
        )

    def _connection(self) -> Content:
        if self.local and self.local.problem:
            return line((f"✗ {self.local.problem.code}", f"bold {BAD}"))
        if self.outage and self.snapshot and self._stale_since:
            return line((f"◌ stale since {local_time(self._stale_since)}", f"bold {WARN}"))
        if self.outage:
            return line((f"✗ {self.outage.code}", f"bold {BAD}"))
        if not self.LIVE:
            return Content("")
        if not self.snapshot:
            return line(("○ loading", MUTED))
        return line(("●", GOOD), " live") if self._by_websocket else line(("◐", WARN), " polling")

    def _read_settings(self) -> None:
        try:
            self.settings = settings.load()
            self._settings_problem = apply_preferences(self, self.pane_name, self.settings)
        except OfficeError as error:
            self._settings_problem = error

    # Keys

    def action_reload(self) -> None:
        self.say("Reloading.", MUTED)
        if self._link:
            self._link.look_again(everything=True)
        if not self.LIVE or (self.local and self.local.office):
            self.reload()

    def go_to(self, pane: str) -> None:
        if self._unsaved_choice:  # The other pane must find the task that was chosen here.
            self._once_choice_is_saved = partial(self.go_to, pane)
        elif not self.alone:
            self.jobs.start(partial(tmux_actions.go_to, self.folder, pane), lambda _: None, self.fail)
        elif pane not in registry.APPS:
            self.say(f"{TITLES[pane]} is only in the tmux session. Run `office attach`.", WARN)
        elif pane != self.pane_name:
            self.exit(pane)

    def action_go_to(self, pane: str) -> None:
        self.go_to(pane)

    def why_not_next_need(self) -> str | None:
        return self.why_offline()

    def action_next_need(self) -> None:
        from panes.shared.next_need import go_to_next_need

        go_to_next_need(self)

    def why_not_rebuild(self) -> str | None:
        return "This pane runs without tmux. `office rebuild` does it." if self.alone else None

    def action_rebuild(self) -> None:
        self.perform("Rebuilding", partial(tmux_actions.rebuild, self.folder))

    def action_switcher(self) -> None:
        from panes.shared.switcher_dialog import SwitcherScreen

        self.push_screen(SwitcherScreen(self.folder))

    def why_not_theme(self) -> str | None:
        return "NO_COLOR is set." if self.no_color else None

    def action_theme(self) -> None:
        from panes.shared.theme_picker import ThemePicker

        def keep(name: str) -> None:
            self.theme = name
            self.perform(
                "Saving", partial(settings.save_value, ("theme",), name), f"All panes now use {name}."
            )

        self.open_dialog(ThemePicker(self.available_themes.values(), self.theme), lambda it: keep(it.value))

    def action_leave(self) -> None:
        if self.alone:
            self.exit()
        else:
            self.jobs.start(tmux_actions.detach, lambda _: None, self.fail)

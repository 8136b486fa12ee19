"""A pane's link to the world: its office's files, and the live tasks. Runs off the screen's thread."""

import threading
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from office.base.bell import Bell
from office.base.crash import explained
from office.base.errors import OfficeError
from office.base.files import change_stamp
from office.config import settings
from office.config.check import NO_CHECK, check_path, read_check
from office.config.project import config_path
from office.context import Office, open_office
from office.tasks.chosen import chosen_path
from panes.shared.memory import give_memory_back

if TYPE_CHECKING:
    from office.keeper.subscription import Subscription
    from office.tasks.model import Snapshot
    from panes.shared.app import PaneApp

_LOOK_SECONDS = 2.0
_CHOICE_SECONDS = 0.1  # A cursor that runs down a list chooses many tasks.
_SNAPSHOTS_BETWEEN_TRIMS = 5
_LAG_SECONDS = 0.25  # Board draws first: six more panes at the same moment would delay it.


@dataclass(frozen=True)
class Local:
    """What the files on this machine say."""

    office: Office | None
    check_warning: str = ""
    problem: OfficeError | None = None


class Link:
    def __init__(self, app: "PaneApp") -> None:
        self._app = app
        self._office: Office | None = None
        self.subscription: Subscription | None = None
        self._choices: Bell | None = None
        self._changing = threading.Lock()
        self._snapshots = _SNAPSHOTS_BETWEEN_TRIMS - 1  # Loading leaves the most behind.

    def run(self) -> None:
        """Until the pane closes."""
        app, seen, settings_stamp = self._app, object(), object()
        while True:
            if (stamp := change_stamp(settings.settings_path())) != settings_stamp:
                settings_stamp = stamp
                app.jobs.on_screen(app.settings_changed)
            try:
                self._office = self._office or open_office(app.folder, start_server=False)
                folder = self._office.folder
                stamps = (change_stamp(config_path(folder)), change_stamp(check_path(folder)))
                if stamps != seen:
                    seen = stamps
                    app.jobs.on_screen(app.local_changed, _read_local(self._office))
                if app.LIVE and not self.subscription:
                    self._subscribe(self._office)
            except Exception as error:
                if str(error) != seen:
                    seen = str(error)
                    app.jobs.on_screen(app.local_changed, Local(self._office, problem=explained(error)))
            if self._snapshots >= _SNAPSHOTS_BETWEEN_TRIMS:
                self._snapshots = 0
                give_memory_back()
            if app.jobs.closing.wait(_LOOK_SECONDS):
                return

    def stop(self) -> None:
        with self._changing:
            if self.subscription:
                self.subscription.stop()
            if self._choices:
                self._choices.close()

    def look_again(self, everything: bool = False) -> None:
        if self.subscription:
            self.subscription.look_again(everything)

    def snapshot(self, snapshot: "Snapshot", live: bool) -> None:
        self._snapshots += 1
        self._app.jobs.on_screen(self._app.snapshot_arrived, snapshot, live)

    def trouble(self, error: OfficeError) -> None:
        self._app.jobs.on_screen(self._app.feed_failed, error)

    def touched(self, task_id: str) -> None:
        self._app.jobs.on_screen(self._app.task_touched, task_id)

    def _subscribe(self, office: Office) -> None:
        from office.keeper.subscription import Subscription

        app = self._app
        lag = 0 if app.alone or app.DRAWS_FIRST else _LAG_SECONDS
        with self._changing:
            if app.jobs.closing.is_set():
                return
            with suppress(OSError):  # On a full disk no other pane can store a choice either.
                self._choices = bell = Bell(chosen_path(office).parent)
                threading.Thread(target=self._hear_choices, args=(bell,), name="bell", daemon=True).start()
            self.subscription = Subscription(office, self, app.settings.poll_seconds, app.asked_at, lag)
        app.jobs.on_screen(app.choice_changed)
        self.subscription.start()

    def _hear_choices(self, bell: Bell) -> None:
        for _ in bell:
            self._app.jobs.on_screen(self._app.choice_changed)
            self._app.jobs.closing.wait(_CHOICE_SECONDS)


def _read_local(office: Office) -> Local:
    try:
        warning = "" if read_check(office.folder) else NO_CHECK
    except OfficeError:  # Repair and the gate say why.
        warning = "check.sh unreadable"
    try:
        _ = office.config
    except OfficeError as error:
        return Local(office, warning, error)
    return Local(office, warning)

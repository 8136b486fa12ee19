"""A pane's link to the world: its office's files, and the live tasks. Runs off the screen's thread."""

import threading
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from office.base.crash import explained
from office.base.errors import OfficeError
from office.base.files import change_stamp
from office.config import settings
from office.config.check import NO_CHECK, check_path, read_check
from office.config.harness import config_path
from office.context import Office, open_office
from panes.shared.memory import give_memory_back

if TYPE_CHECKING:
    from office.status.watcher import Watcher
    from office.tasks.model import Snapshot
    from panes.shared.app import PaneApp

_LOOK_SECONDS = 2.0
_SHOWN_SECONDS = 3.0
_SNAPSHOTS_BETWEEN_TRIMS = 5
_REVIVE_SECONDS = 15.0  # A keeper that dies as it starts is not started in a loop.
_LAG_SECONDS = 0.25  # Board fetches first: six more panes at the same moment would delay it.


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
        self._watcher: Watcher | None = None
        self._shown, self._shown_at = True, time.monotonic()
        self._changing = threading.Lock()
        self._snapshots = 0
        self._holding = ExitStack()
        self._keeper_missed, self._revive_at = False, 0.0

    def run(self) -> None:
        """Until the pane closes."""
        with self._holding:
            self._look_until_closed()

    def _look_until_closed(self) -> None:
        app, seen, settings_stamp = self._app, object(), object()
        while True:
            if settings_stamp != (settings_stamp := change_stamp(settings.settings_path())):
                app.jobs.on_screen(app.settings_changed)
            try:
                self._office = self._office or open_office(app.folder, start_server=False)
                folder = self._office.folder
                if seen != (seen := (change_stamp(config_path(folder)), change_stamp(check_path(folder)))):
                    app.jobs.on_screen(app.local_changed, _read_local(self._office))
                if app.LIVE and not self._watcher:
                    self._watch(self._office)
                elif self._keeper_missed:
                    self._revive_keeper(self._office)
            except Exception as error:
                if seen != (seen := str(error)):
                    app.jobs.on_screen(app.local_changed, Local(self._office, problem=explained(error)))
            if self._snapshots >= _SNAPSHOTS_BETWEEN_TRIMS:
                self._snapshots = 0
                give_memory_back()
            if app.jobs.closing.wait(_LOOK_SECONDS):
                return

    def stop(self) -> None:
        with self._changing:
            if self._watcher:
                self._watcher.stop()

    def look_again(self, everything: bool = False) -> None:
        if self._watcher:
            (self._watcher.reload if everything else self._watcher.poke)()

    def _worth_polling(self) -> bool:
        """Asked only while there are no live events."""
        if self._app.alone or self._app.WORKS_UNSEEN:
            return True
        if time.monotonic() - self._shown_at >= _SHOWN_SECONDS:
            from office.session.navigate import is_shown

            self._shown, self._shown_at = is_shown(), time.monotonic()
        return self._shown

    def _revive_keeper(self, office: Office) -> bool:
        """Whether it is working now. One that the person has stopped stays stopped."""
        from office.keeper import life

        if time.monotonic() >= self._revive_at and life.keep_running(office):
            self._revive_at = time.monotonic() + _REVIVE_SECONDS
        return life.health(office).state == "working"

    def _watch(self, office: Office) -> None:
        from office.keeper import life
        from office.status.feed import StatusFeed
        from office.status.watcher import Watcher

        app, on_screen = self._app, self._app.jobs.on_screen

        def feed() -> tuple[StatusFeed, bool]:
            early = app.early.feed() if app.early else None
            return StatusFeed(office, early), early is not None

        def arrived(snapshot: "Snapshot") -> None:
            self._snapshots += 1
            self._keeper_missed = bool(snapshot.keeper_problem)
            if self._keeper_missed and self._revive_keeper(office):
                watcher.look()  # This snapshot says that it is not running, which is no longer so.
            else:
                on_screen(app.snapshot_arrived, snapshot, watcher.live)

        with suppress(OSError):  # On a full disk the tasks can still be shown.
            self._holding.enter_context(life.wanted(office))

        watcher: Watcher = Watcher(
            office,
            feed,
            on_snapshot=arrived,
            on_trouble=lambda error: on_screen(app.feed_failed, error),
            on_chosen=lambda _: on_screen(app.choice_changed),
            on_event=app.hear,
            poll_seconds=app.settings.poll_seconds,
            visible=self._worth_polling,
            lag_seconds=0 if app.alone or app.WORKS_UNSEEN else _LAG_SECONDS,
        )
        with self._changing:
            if not app.jobs.closing.is_set():
                self._watcher = watcher
                watcher.start()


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

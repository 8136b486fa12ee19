"""A pane's side: it shows what the keeper publishes, and asks Paperclip itself only while no keeper does."""

import threading
import time
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Protocol

from office.base.bell import Bell, ring
from office.base.crash import explained
from office.base.errors import OfficeError
from office.base.files import change_stamp
from office.context import Office
from office.keeper import life
from office.keeper.publishing import Published, Reader
from office.keeper.wishes import Wish
from office.records.keeper import KeeperFiles
from office.session.startup import opening_for
from office.tasks.model import Snapshot

if TYPE_CHECKING:
    from office.status.watcher import Watcher

_LOOK_SECONDS = 2.0
_PATIENCE_SECONDS = 10.0  # For the answer to a wish, and for the keeper's pulse.
_REVIVE_SECONDS = 15.0  # A keeper that dies as it starts is not started in a loop.


class Listener(Protocol):
    """Called on other threads than the one that made the subscription."""

    def snapshot(self, snapshot: Snapshot, live: bool) -> None: ...

    def trouble(self, error: OfficeError) -> None:
        """The last snapshot is stale until the next."""

    def touched(self, task_id: str) -> None:
        """Something happened on the task that a snapshot may not show, such as a comment."""


def ask_ahead(office: Office) -> float:
    """For a pane that is yet to load: the keeper works meanwhile. Returns the `since` of its subscription."""
    since = time.monotonic() - (opening_for() or 0)  # The keeper of a new session is ahead of its panes.
    life.keep_running(office)
    ring(KeeperFiles(office.state_dir).folder, Wish.OPEN.value)
    return since


class Subscription:
    def __init__(
        self,
        office: Office,
        listener: Listener,
        poll_seconds: float = 60,
        since: float | None = None,
        lag_seconds: float = 0,
    ) -> None:
        """Nothing older than `since` is shown. `lag_seconds` lets a more urgent pane go first."""
        self._office, self._listener, self._files = office, listener, KeeperFiles(office.state_dir)
        self._poll_seconds, self._lag_seconds = poll_seconds, lag_seconds
        self._since = since or time.monotonic()
        self._wished_at: float | None = None  # Of the oldest wish that has no answer yet.
        self._revive_at = 0.0
        self._keeper: int | None = None
        self._stamp: object = None
        self._reader = Reader(self._files)
        self._touched: dict[str, int] = {}
        self._own: Watcher | None = None
        self._woken, self._stopped, self._changing = threading.Event(), threading.Event(), threading.Lock()

    @property
    def on_its_own(self) -> bool:
        return self._own is not None

    @property
    def awaits_answer(self) -> bool:
        return self._wished_at is not None

    def start(self) -> None:
        threading.Thread(target=self._run, name="subscription", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        self._woken.set()
        self._stop_own()

    def look_again(self, everything: bool = False) -> None:
        self._wish(Wish.RELOAD if everything else Wish.POLL)
        if own := self._own:
            (own.reload if everything else own.poke)()
        self._woken.set()

    def _wish(self, wish: Wish) -> None:
        self._wished_at = self._wished_at or time.monotonic()
        ring(self._files.folder, wish.value)

    def _run(self) -> None:
        with ExitStack() as held:
            with suppress(OSError):  # On a full disk the tasks can still be shown.
                held.enter_context(life.wanted(self._office))
                bell = Bell(self._files.panes)
                held.callback(bell.close)
                threading.Thread(target=self._hear, args=(bell,), name="published", daemon=True).start()
            while not self._stopped.is_set():
                self._woken.clear()
                try:
                    self._look()
                except Exception as error:  # A dead thread would leave a pane that only looks live.
                    self._listener.trouble(explained(error))
                if self._woken.wait(_LOOK_SECONDS) and not self._wished_at:
                    self._stopped.wait(self._lag_seconds)

    def _hear(self, bell: Bell) -> None:
        for _ in bell:
            self._woken.set()

    def _look(self) -> None:
        health = self._files.health(patience=_PATIENCE_SECONDS)
        if health.state == "resting" and time.monotonic() >= self._revive_at:
            if life.keep_running(self._office):
                self._revive_at = time.monotonic() + _REVIVE_SECONDS
            health = self._files.health(patience=_PATIENCE_SECONDS)
        keeper = health.pid if health.state == "working" else None
        if self._keeper != keeper:
            self._keeper, self._wished_at = keeper, None
            if keeper:
                self._wish(Wish.OPEN)
        stamp = change_stamp(self._files.published)
        if stamp != self._stamp:
            self._stamp, published = stamp, self._reader.read()
            if not published and stamp is None and not self._wished_at:
                self._start_own()  # The keeper could not write it.
            elif published and published.pid == health.pid:
                self._take(published, working=keeper is not None)
        if not keeper or (self._wished_at and time.monotonic() - self._wished_at > _PATIENCE_SECONDS):
            self._start_own()

    def _take(self, published: Published, working: bool) -> None:
        if published.silence:
            self._listener.trouble(published.silence.error())
        if not published.snapshot:
            self._start_own()
        elif working and published.polled_at >= self._since:
            if self._wished_at and published.polled_at >= self._wished_at:
                self._wished_at = None
            self._stop_own()
            self._listener.snapshot(published.snapshot, published.live)
            before, self._touched = self._touched, published.touched
            for task_id, _ in published.touched.items() - before.items():
                self._listener.touched(task_id)

    def _start_own(self) -> None:
        if self._own:
            return
        from office.status.feed import StatusFeed
        from office.status.watcher import Watcher

        def arrived(snapshot: Snapshot) -> None:
            if self._own is own:
                self._listener.snapshot(snapshot, own.live)

        def failed(error: OfficeError) -> None:
            if self._own is own:
                self._listener.trouble(error)

        own: Watcher = Watcher(
            self._office,
            StatusFeed(self._office),
            arrived,
            failed,
            self._listener.touched,
            self._poll_seconds,
        )
        with self._changing:
            if not self._stopped.is_set():
                self._own, self._since = own, time.monotonic()
                own.start()

    def _stop_own(self) -> None:
        with self._changing:
            if own := self._own:
                self._own = None
                own.stop()

"""Keeps a snapshot live: Paperclip's events as hints, a look at local files, and a slow poll for the rest."""

import queue
import threading
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from typing import Protocol

from office.base.clock import now
from office.base.crash import explained
from office.base.errors import OfficeError
from office.base.files import change_stamp
from office.config.check import check_path
from office.config.project import config_path
from office.context import Office
from office.paperclip.events import Event, EventStream
from office.records.keeper import KeeperFiles
from office.status import judge
from office.status.pulse import Pulse
from office.tasks.assemble import RECORD_KINDS
from office.tasks.feed import Wanted
from office.tasks.model import Snapshot

_GATHER_SECONDS = 0.25
_LOCAL_SECONDS = 1.0
_RETRY_SECONDS, _REFUSED_SECONDS = 3.0, 300.0
_FAST_POLL_SECONDS = 5.0  # Without live events.
# A run moves its own task a moment after its event, and Paperclip sends no event for that.
_ECHO_SECONDS = (0.7, 2.0, 5.0)
# Deleted and hidden tasks are in no list of what changed.
_FULL_RELOAD_SECONDS = 600.0


class Feed(Protocol):
    def refresh(self, wanted: Wanted) -> Snapshot: ...


class Watcher:
    """Calls back from its own threads. `on_trouble` means that the last snapshot is stale until the next."""

    def __init__(
        self,
        office: Office,
        feed: Feed,
        on_snapshot: Callable[[Snapshot], None],
        on_trouble: Callable[[OfficeError], None],
        on_touched: Callable[[str], None] = lambda _: None,
        poll_seconds: float = 60,
    ) -> None:
        """`on_touched` gets the id of each task that an event names."""
        self.office, self.poll_seconds = office, poll_seconds
        self.live = False  # Whether events arrive by WebSocket.
        self._on_snapshot, self._on_trouble, self._on_touched = on_snapshot, on_trouble, on_touched
        self._feed, self._keeper = feed, KeeperFiles(office.state_dir)
        self._files = (
            config_path(office.folder),
            check_path(office.folder),
            office.worktree_path("x").parent,
        )
        self._hints: queue.SimpleQueue[Event | Wanted | None] = queue.SimpleQueue()
        self._stopped = threading.Event()
        self._stream: EventStream | None = None
        self._pulse = Pulse(office, self._trouble, self.poke)
        self._due: list[float] = []
        self._stale = self._look_asked = False
        self._polled_at = self._loaded_at = time.monotonic()

    def start(self) -> None:
        threading.Thread(target=self._keep_current, name="watch", daemon=True).start()
        threading.Thread(target=self._pulse.run, args=(self._stopped,), name="pulse", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        self._hints.put(None)
        if self._stream:
            threading.Thread(target=self._stream.close, daemon=True).start()

    def reload(self) -> None:
        """Fetch everything anew."""
        self._hints.put(Wanted(everything=True))

    def poke(self) -> None:
        """Fetch what changed, now: for after an action."""
        self._hints.put(Wanted.poll())

    def look(self) -> None:
        """Make a snapshot now, from what is on this machine and what Paperclip has said so far."""
        self._look_asked = True
        self._hints.put(None)

    def _keep_current(self) -> None:
        local_stamp = self._local_stamp()
        self._refresh(Wanted(everything=True))
        # After the first snapshot, which should not wait for this import.
        threading.Thread(target=self._listen, name="events", daemon=True).start()
        while not self._stopped.is_set():
            wanted = self._next_wanted()
            asked, self._look_asked = self._look_asked, False
            before, local_stamp = local_stamp, self._local_stamp()
            moved = asked or local_stamp != before
            if (wanted or (moved and not self._stale)) and not self._stopped.is_set():
                self._refresh(wanted)

    def _next_wanted(self) -> Wanted:
        """Wait a moment for hints, and fold them and what is due into one fetch."""
        hints = []
        with suppress(queue.Empty):
            longest = min(
                _LOCAL_SECONDS, self._poll_interval(), *(due - time.monotonic() for due in self._due)
            )
            hints.append(self._hints.get(timeout=max(0, longest)))
            while True:
                hints.append(self._hints.get_nowait())
        clock, asked = time.monotonic(), [hint for hint in hints if isinstance(hint, Wanted)]
        poll = bool(asked) or clock - self._polled_at >= self._poll_interval() or (self._stale and any(hints))
        wanted = Wanted.poll() if poll else Wanted()
        if poll:
            self._polled_at = clock
            overdue = clock - self._loaded_at >= _FULL_RELOAD_SECONDS
            wanted.everything = overdue or self._stale or any(hint.everything for hint in asked)
        for hint in hints:
            if isinstance(hint, Event):
                wanted.add(hint)
                if hint.type == "heartbeat.run.status":
                    self._due = [*self._due[-6:], *(clock + delay for delay in _ECHO_SECONDS)]
        if any(due <= clock for due in self._due):
            self._due = [due for due in self._due if due > clock + _GATHER_SECONDS]
            wanted.issues = wanted.runs = True
        return wanted

    def _poll_interval(self) -> float:
        if self._stale:
            return _RETRY_SECONDS
        if not self.poll_seconds:
            return float("inf")
        return self.poll_seconds if self.live else min(self.poll_seconds, _FAST_POLL_SECONDS)

    def _refresh(self, wanted: Wanted) -> None:
        try:
            with self._pulse.fetching() if wanted else nullcontext():
                snapshot = self._feed.refresh(wanted)
        except Exception as error:  # A dead thread would leave a pane that only looks live.
            self._trouble(explained(error))
        else:
            if self._stale and not wanted:  # The server fell silent meanwhile, and this did not ask it.
                return
            clock, self._stale = time.monotonic(), False
            if wanted.everything:
                self._loaded_at = clock
            if snapshot.holds_until:
                due = clock + max(0.5, (snapshot.holds_until - now()).total_seconds())
                if not any(earlier <= due for earlier in self._due):
                    self._due.append(due)
            self._on_snapshot(snapshot)

    def _trouble(self, error: OfficeError) -> None:
        self._stale, self._polled_at = True, time.monotonic()
        self.office.disconnect()
        self._on_trouble(error)

    def _local_stamp(self) -> object:
        office = self.office
        try:
            refs = office.repo.refs_stamp()
        except (OfficeError, OSError):  # The next snapshot names what is wrong with the repository.
            refs = None
        records = office.store.stamp(*RECORD_KINDS, *judge.RECORD_KINDS)
        return (refs, records, tuple(map(change_stamp, self._files)), self._keeper.stamp())

    def _listen(self) -> None:
        refusals = 0
        while not self._stopped.is_set():
            try:
                self._stream = self._connect(renew=refusals > 0)
            except (OfficeError, OSError) as error:
                refused = isinstance(error, OfficeError) and error.code == "unauthorized"
                refusals = refusals + 1 if refused else 0
                if refusals != 1:  # After the first refusal, a new cookie is tried at once.
                    self._stopped.wait(_REFUSED_SECONDS if refused else _RETRY_SECONDS)
                continue
            self.live, refusals, self._pulse.stream = True, 0, self._stream
            self.poke()  # Nothing that happened meanwhile is replayed.
            if self._stopped.is_set():
                self._stream.close()
            for event in self._stream:
                if event.payload.get("entityType") == "issue":
                    self._on_touched(str(event.payload.get("entityId")))
                if event.type not in ("heartbeat.run.log", "heartbeat.run.progress", "heartbeat.run.event"):
                    self._hints.put(event)
            self.live, self._pulse.stream = False, None
            self.poke()  # Finds out at once whether the server is gone.
            self._stopped.wait(0.5)

    def _connect(self, renew: bool) -> EventStream:
        api = self.office.api
        headers = {"Authorization": f"Bearer {api.token}"} if api.token else {}
        if self.office.embedded:  # Its WebSocket refuses a board token.
            from office.runtime.server import session_cookie

            headers = {"Cookie": session_cookie(renew=renew)}
        return EventStream(api.url, self.office.company_id, headers)

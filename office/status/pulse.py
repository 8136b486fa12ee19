"""Notices a server that is there and does not answer. Its connections stay open, so nothing else would."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from office.base.clock import local_time, now
from office.base.errors import OfficeError
from office.context import Office
from office.paperclip.events import EventStream

# Together these stay under 15 s, also after a poll's 5 s where there are no live events.
_EVERY_SECONDS, _PING_SECONDS, _SLOW_SECONDS, _PROBE_SECONDS = 4.0, 3.0, 1.0, 4.0


class Pulse:
    """A ping on the open WebSocket costs next to nothing. A request follows only on a sign of trouble."""

    def __init__(
        self, office: Office, on_silence: Callable[[OfficeError], None], on_doubt: Callable[[], None]
    ) -> None:
        """`on_doubt`: the server answers, but events may have been missed."""
        self.stream: EventStream | None = None
        self.heard_at = now()
        self._office, self._on_silence, self._on_doubt = office, on_silence, on_doubt
        self._fetching_since: float | None = None

    @contextmanager
    def fetching(self) -> Iterator[None]:
        self._fetching_since = time.monotonic()
        try:
            yield
            self.heard_at = now()
        finally:
            self._fetching_since = None

    def run(self, stopped: threading.Event) -> None:
        silent = False
        while not stopped.wait(_EVERY_SECONDS):
            stream, since = self.stream, self._fetching_since
            if stream and not silent and stream.answers(_PING_SECONDS):
                self.heard_at = now()
            elif stream or (since and time.monotonic() - since >= _SLOW_SECONDS):
                with suppress(OfficeError, OSError):  # A server that is down is named by the next fetch.
                    silent = self._probe(stopped)

    def _probe(self, stopped: threading.Event) -> bool:
        """True when it is silent."""
        api, heard_at = self._office.api, self.heard_at
        if api.answers(_PROBE_SECONDS) or self.heard_at != heard_at or stopped.is_set():
            if self._fetching_since is None:
                self._on_doubt()
            return False
        cause = f"Paperclip at {api.url} has not answered since {local_time(heard_at)}."
        self._on_silence(OfficeError("unreachable", cause, "Run `office repair`.", since=heard_at))
        return True

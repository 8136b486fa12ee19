"""Work off the screen's thread. A job can neither crash the pane nor keep it from quitting."""

import asyncio
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from textual.app import App

from office.base.crash import explained
from office.base.errors import OfficeError

T = TypeVar("T")
Failed = Callable[[OfficeError], object]


class Jobs:
    def __init__(self, app: App[Any]) -> None:
        self.closing = threading.Event()  # Set when the pane ends; long work takes it as its `cancel`.
        self._app = app
        self._loop: asyncio.AbstractEventLoop | None = None
        self._threads: set[threading.Thread] = set()
        self._newest: dict[str, Callable[[], None] | None] = {}

    @property
    def idle(self) -> bool:
        return not self._threads

    def open(self) -> None:
        self._loop = asyncio.get_running_loop()

    def close(self, grace: float) -> None:
        """Give running work a moment to finish or to clear up."""
        self.closing.set()
        deadline = time.monotonic() + grace
        for thread in list(self._threads):
            thread.join(max(0, deadline - time.monotonic()))

    def on_screen(self, callback: Callable[..., object], *arguments: object) -> None:
        """Call something on the screen's thread, from any thread, without waiting for it."""
        if self._loop and not self.closing.is_set():
            with suppress(RuntimeError):  # The loop closed meanwhile.
                self._loop.call_soon_threadsafe(
                    self._app.call_later, self._unless_closed, callback, arguments
                )

    def _unless_closed(self, callback: Callable[..., object], arguments: tuple[object, ...]) -> None:
        if self._app.is_running and not self.closing.is_set():
            callback(*arguments)

    def start(self, work: Callable[[], T], done: Callable[[T], object], failed: Failed) -> None:
        def run() -> None:
            try:
                outcome = partial(done, work())
            except Exception as error:
                outcome = partial(failed, explained(error))
            self.on_screen(finish, outcome)

        def finish(outcome: Callable[[], object]) -> None:
            try:
                outcome()
            finally:
                self._threads.discard(thread)

        thread = threading.Thread(target=run, daemon=True)
        self._threads.add(thread)
        thread.start()

    def start_newest(
        self, name: str, work: Callable[[], T], done: Callable[[T], object], failed: Failed
    ) -> None:
        """One job of this name at a time. Of those asked for meanwhile, only the last one runs."""

        def then(report: Callable[[Any], object], outcome: object) -> None:
            waiting = self._newest.pop(name)
            if waiting:
                waiting()
            report(outcome)

        def begin() -> None:
            self._newest[name] = None
            self.start(work, partial(then, done), partial(then, failed))

        if name in self._newest:
            self._newest[name] = begin
        else:
            begin()

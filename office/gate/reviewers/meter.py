"""A review's tokens, recorded as they are spent, and the reasons to stop it midway."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from office.base.errors import OfficeError, from_os_error
from office.context import Office
from office.costs.budget import exceeded
from office.costs.ledger import record_review
from office.records.runs import Usage

TIMEOUT_SECONDS = 1800
_LOOK_SECONDS = 0.2


class Meter:
    def __init__(self, office: Office, task_id: str, reviewer: str, cancel: threading.Event | None) -> None:
        self.stop = threading.Event()
        self.why_stopped = ""
        self._office = office.for_live_work()
        self._task_id, self._reviewer, self._cancel = task_id, reviewer, cancel
        self._key = ""
        self._usage = Usage()
        self._check_budget()

    def count(self, usage: Usage) -> None:
        """`usage` is the whole review's so far."""
        if usage.tokens and usage != self._usage:
            self._usage = usage
            self._key = record_review(self._office, self._task_id, self._reviewer, usage, self._key)
            self._check_budget()

    @contextmanager
    def watching(self, look: Callable[[], None] = lambda: None) -> Iterator[None]:
        """Pass a cancel on to `stop`, and call `look` now and then."""
        over = threading.Event()

        def watch() -> None:
            try:
                while not over.wait(_LOOK_SECONDS):
                    if self._cancel and self._cancel.is_set():
                        self._halt("The review was cancelled.")
                    look()
            except OfficeError as error:  # Spending that cannot be counted must not go on.
                self._halt(error.message)
            except OSError as error:
                self._halt(from_os_error(error).message)

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            over.set()
            watcher.join()
            look()

    def _check_budget(self) -> None:
        if cause := exceeded(self._office, self._task_id):
            self._halt(cause)

    def _halt(self, why: str) -> None:
        self.why_stopped = self.why_stopped or why
        self.stop.set()

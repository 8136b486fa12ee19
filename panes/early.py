"""Asking Paperclip for the tasks before Textual is imported, so that the two take their time side by side."""

import threading
from contextlib import suppress
from pathlib import Path

from office.context import open_office
from office.tasks.feed import TaskFeed


class EarlyFetch:
    def __init__(self, folder: Path) -> None:
        self._feed: TaskFeed | None = None
        self._thread = threading.Thread(target=self._fetch, name="early", daemon=True)
        with suppress(Exception):  # The pane meets the same fault again, and shows it.
            self._office = open_office(folder, start_server=False)
            _ = self._office.api
            self._thread.start()

    def feed(self) -> TaskFeed | None:
        """Waits for the answer. None when there was none."""
        if self._thread.ident:
            self._thread.join()
        return self._feed

    def _fetch(self) -> None:
        with suppress(Exception):
            feed = TaskFeed(self._office)
            feed.refresh()
            self._feed = feed

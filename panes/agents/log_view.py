"""One run's log on the screen: a transcript, or the raw form."""

from bisect import bisect_left, bisect_right

from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Static

from panes.agents.transcript import Lines
from panes.shared.lines import TextView
from panes.shared.theme import GOOD, MUTED, line


class _Lines(TextView):
    live = False

    def position(self) -> Content:
        following = ("following  ", GOOD) if self.following else ("not following  ", MUTED)
        return line(following if self.live else "", super().position())


class LogView(Vertical):
    def __init__(self) -> None:
        self.heading = Static(markup=False, id="log-heading")
        self.view = _Lines(title="Log")
        self.lines = Lines()
        self.raw = False
        self._empty = "loading…"
        super().__init__(self.heading, self.view, id="log")
        self.display = False

    def start(self) -> None:
        self.lines, self.raw, self._empty = Lines(), False, "loading…"
        self._show()

    def add(self, more: Lines, live: bool) -> None:
        had_none = not self.view.rows
        self.lines.extend(more)
        self._empty = "nothing in the log yet" if live else "the log is empty"
        changed, self.view.live = live != self.view.live, live
        if had_none:
            self._show()
        elif more.raw or changed:
            self.view.grew()

    def show_trouble(self, why: str) -> None:
        if not self.view.rows:
            self._empty = why
            self._show()

    def toggle_raw(self) -> None:
        """The cursor stays about as far through the log."""
        part, at_end = self.view.cursor / max(1, len(self.view.rows)), self.view.following
        self.raw = not self.raw
        self._show()
        if not at_end:
            self.view.go_to(int(part * len(self.view.rows)), above=3)

    def step(self, direction: int) -> None:
        steps, cursor = self.lines.steps, self.view.cursor
        at = bisect_right(steps, cursor) if direction > 0 else bisect_left(steps, cursor) - 1
        row = steps[at] if 0 <= at < len(steps) else len(self.view.rows)
        self.view.go_to(0 if at < 0 else row, above=1)

    def _show(self) -> None:
        self.view.border_title = line("Raw log" if self.raw else "Log")
        self.view.show(self.lines.raw if self.raw else self.lines.readable, empty=self._empty, follow=True)

"""What the gate says and the check prints while merges run, as lines."""

import re
import threading
from collections import deque
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from panes.shared.lines import LONGEST, TextRow, pieces
from panes.shared.look import BAD, GOOD, INFO, MUTED

if TYPE_CHECKING:
    from office.gate.log import Event

MOST_LINES = 100_000
_COLOUR_OR_ERASE = re.compile(r"\x1b\[[0-9;]*[mK]")
_LOOKS = {"done": ("✓", GOOD), "failed": ("✗", BAD)}


def output_rows(printed: str) -> list[TextRow]:
    """As a terminal would leave it: without colour codes, and a progress line in its last state."""
    whole = (_COLOUR_OR_ERASE.sub("", each).rstrip("\r").rpartition("\r")[2] for each in printed.split("\n"))
    return [TextRow(piece, mark="  ") for each in whole for piece in pieces(each)]


class GateLog:
    """`hear` is called on the merge's thread, and `catch_up` on the screen's. A flood becomes one update."""

    def __init__(self, keys: Sequence[str], wake: Callable[[], None]) -> None:
        self.keys = keys
        self.rows: list[TextRow] = []
        self.cancel = threading.Event()
        self.running = True
        self._wake = wake
        self._heard: deque[Event] = deque()
        self._awake = False
        self._open_line = ""  # Output that no line feed has ended yet. It is the last row.

    def hear(self, event: "Event") -> None:
        self._heard.append(event)
        if not self._awake:
            self._awake = True
            self._wake()

    def catch_up(self) -> None:
        self._awake = False
        for _ in range(len(self._heard)):
            event = self._heard.popleft()
            if event.step == "output":
                self._add_output(event.text)
            else:
                self.say(f"{event.key}: {event.text}", *_LOOKS.get(event.step, ("▸", INFO)))
        if len(self.rows) > MOST_LINES:
            notice = TextRow("Earlier lines are only in the check's log file.", MUTED)
            self.rows = [notice, *self.rows[-MOST_LINES // 2 :]]

    def say(self, words: str, sign: str = " ", style: str = "") -> None:
        self._open_line = ""
        for place, piece in enumerate(pieces(words)):
            self.rows.append(TextRow(piece, style, "  " if place else f"{sign} ", style, prose=True))

    def _add_output(self, printed: str) -> None:
        if self._open_line:
            self.rows.pop()
        ended, newline, rest = (self._open_line + printed).rpartition("\n")
        self.rows += output_rows(ended) if newline else []
        unended = output_rows(rest) if rest else []
        self.rows += unended
        self._open_line = rest if len(rest) <= LONGEST else unended[-1].text + "\r" * rest.endswith("\r")
        if unended and not self._open_line:
            self.rows.pop()

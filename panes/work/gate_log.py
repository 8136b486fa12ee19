"""What the gate says and the check prints, as lines."""

import re
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from office.base.files import change_stamp
from office.gate.log import Follower, Line
from panes.shared.lines import LONGEST, TextRow, pieces
from panes.shared.theme import BAD, GOOD, INFO, MUTED

MOST_LINES = 100_000
_COLOUR_OR_ERASE = re.compile(r"\x1b\[[0-9;]*[mK]")
_LOOKS = {"done": ("✓", GOOD), "failed": ("✗", BAD)}


def output_rows(printed: str) -> list[TextRow]:
    """As a terminal would leave it: without colour codes, and a progress line in its last state."""
    whole = (_COLOUR_OR_ERASE.sub("", each).rstrip("\r").rpartition("\r")[2] for each in printed.split("\n"))
    return [TextRow(piece, mark="  ") for each in whole for piece in pieces(each)]


class Heard(NamedTuple):
    restarted: bool
    lines: list[Line]


class GateLog:
    """One task's. `read` is called off the screen's thread, and `take` on it."""

    def __init__(self, path: Path) -> None:
        self.rows: list[TextRow] = []
        self._path, self._follower = path, Follower(path)
        self._open_line = ""  # Output that no line feed has ended yet. It is the last row.

    def read(self, since: datetime | None) -> Heard:
        """A log that is older than `since` tells of an earlier commit."""
        stamp = change_stamp(self._path)
        if stamp and since and stamp[1] < since.timestamp() * 1e9:
            self._follower = Follower(self._path)
            return Heard(True, [])
        lines = self._follower.read()
        return Heard(self._follower.restarted, lines)

    def take(self, heard: Heard) -> None:
        if heard.restarted:
            self.rows, self._open_line = [], ""
        for line in heard.lines:
            if line.step == "output":
                self._add_output(line.text)
            else:
                self._say(line.text, *_LOOKS.get(line.step, ("▸", INFO)))
        if len(self.rows) > MOST_LINES:
            notice = TextRow("Earlier lines are only in the check's log file.", MUTED)
            self.rows = [notice, *self.rows[-MOST_LINES // 2 :]]

    def _say(self, words: str, sign: str, style: str) -> None:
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
        self._open_line = (
            rest if len(rest) <= LONGEST else unended[-1].text + ("\r" if rest.endswith("\r") else "")
        )
        if unended and not self._open_line:
            self.rows.pop()

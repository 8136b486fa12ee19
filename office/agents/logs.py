"""Reading a run's log as it grows: the launcher's own copy, else Paperclip's."""

import json
from typing import NamedTuple

from office.base.errors import OfficeError
from office.context import Office
from office.harnesses.registry import HARNESSES
from office.harnesses.transcript import Entry, Transcript, parse_event
from office.records.runs import Usage, log_path

_PIECE_BYTES = 1024 * 1024
_FIRST_EVENTS = {event: harness for harness in HARNESSES.values() for event in harness.first_events}


class Piece(NamedTuple):
    entries: list[Entry]
    lines: list[str]  # The raw form.
    more: bool  # Not all that is there has been read.


class RunLog:
    def __init__(self, office: Office, run_id: str) -> None:
        self._office, self._run_id = office, run_id
        self._path = log_path(office.store, run_id)
        self._transcript, self._harness_known = Transcript(), False
        self._own_offset = self._server_offset = 0
        self._unfinished: dict[str, str] = {}

    @property
    def usage(self) -> Usage:
        """The tokens in what has been read."""
        return self._transcript.usage

    def read_new(self) -> Piece:
        """What has come since the last call, about a megabyte at most. Call again while `more`."""
        lines, more = ([], False) if self._path.exists() else self._from_server()
        # Looked for again: the launcher makes its copy before it says anything to Paperclip.
        if self._path.exists():
            lines, more = self._from_own_copy()
        return Piece([entry for line in lines for entry in self._feed(line)], lines, more)

    def read_all(self) -> Piece:
        pieces = [self.read_new()]
        while pieces[-1].more:
            pieces.append(self.read_new())
        entries = [entry for piece in pieces for entry in piece.entries]
        return Piece(entries, [line for piece in pieces for line in piece.lines], False)

    def _feed(self, line: str) -> list[Entry]:
        event = None if self._harness_known else parse_event(line)
        if event and event["type"] in _FIRST_EVENTS:
            self._transcript, self._harness_known = _FIRST_EVENTS[event["type"]].transcript(), True
        return self._transcript.feed(line)

    def _from_own_copy(self) -> tuple[list[str], bool]:
        with self._path.open("rb") as file:
            file.seek(self._own_offset)
            raw = file.read(_PIECE_BYTES) + file.readline()
        whole = raw[: raw.rfind(b"\n") + 1]
        self._own_offset += len(whole)
        return whole.decode(errors="replace").split("\n")[:-1], len(whole) >= _PIECE_BYTES

    def _from_server(self) -> tuple[list[str], bool]:
        from office.paperclip.runs import read_log

        try:
            content, has_more = read_log(self._office.api, self._run_id, self._server_offset, _PIECE_BYTES)
        except OfficeError as error:
            if error.code == "not-found":  # There is none until the run starts.
                return [], False
            raise
        # A page can end inside a row, or inside a character, so advance only by whole rows.
        rows, lines = content.split("\n")[:-1], list[str]()
        for row in rows:
            self._server_offset += len(row.encode(errors="replace")) + 1
            lines += self._lines_of(row)
        return lines, bool(rows) and has_more

    def _lines_of(self, row: str) -> list[str]:
        try:
            stored = json.loads(row)
            stream, chunk = str(stored["stream"]), str(stored["chunk"])
        except (ValueError, KeyError, TypeError):
            return [row]
        *lines, rest = (self._unfinished.pop(stream, "") + chunk).split("\n")
        # Only an event needs its other half. Plain text is shown now, since its line may never end.
        if rest.startswith("{"):
            self._unfinished[stream] = rest
        elif rest:
            lines.append(rest)
        return lines

"""What the gate says and the check prints, in a file for each task that any command or pane can follow."""

import os
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import quote

import msgspec

from office.base.errors import OfficeError
from office.base.paths import private_dir
from office.base.progress import Progress
from office.base.text import byte_size, end_of, storable
from office.context import Office

Step = Literal["wait", "rebase", "setup", "check", "output", "base-check", "review", "land", "done", "failed"]

_MOST_OUTPUT_BYTES = 20 * 2**20
_CUT = "\n[The output is cut here. The check's log file has its end.]\n"
_START_BYTES, _END_BYTES = 45_000_000, 5_000_000
_TAIL_CHARACTERS = 16_000


class Line(NamedTuple):
    """The text of an `output` line is a piece of what the check printed. Any other is one sentence."""

    key: str
    step: Step
    text: str


OnLine = Callable[[Line], None]


def ignore(_line: Line) -> None:
    """The `OnLine` of a caller that shows none."""


class Watch(msgspec.Struct, frozen=True):
    """One step's tie to the keeper: lines go out, a cancel comes in."""

    key: str
    on_line: OnLine = ignore
    cancel: threading.Event | None = None

    def say(self, step: Step, text: str) -> None:
        self.on_line(Line(self.key, step, text))

    def progress(self, step: Step) -> Progress:
        return lambda text: self.say(step, text)

    def stop_if_cancelled(self) -> None:
        if self.cancel and self.cancel.is_set():
            raise cancelled(self.key)


def cancelled(key: str, what: str = "merge") -> OfficeError:
    cause = f"The {what} of {key} was cancelled{'; nothing landed' * (what == 'merge')}."
    return OfficeError("cancelled", cause, "Start it again.")


def logs_dir(office: Office) -> Path:
    return office.state_dir / "gate-logs"


def log_path(office: Office, name: str) -> Path:
    return private_dir(office.store.root / "check-logs") / name


def log_of(office: Office, task_id: str) -> Path:
    return logs_dir(office) / f"{quote(task_id, safe='')}.jsonl"


def append(path: Path, line: Line) -> None:
    private_dir(path.parent)
    # A full disk must not turn a landing into a failure.
    with (
        suppress(OSError),
        os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "ab") as file,
    ):
        if line.step == "output" and file.tell() >= _MOST_OUTPUT_BYTES:
            return
        row = _row(line)
        if line.step == "output" and file.tell() + len(row) >= _MOST_OUTPUT_BYTES:
            row += _row(line._replace(text=_CUT))
        file.write(row)


def _row(line: Line) -> bytes:
    return msgspec.json.encode(line._replace(text=storable(line.text))) + b"\n"


class CheckLog:
    """All that one check prints, in a file. Of too much, the start and the end are kept."""

    def __init__(self, path: Path) -> None:
        self.tail = ""  # For the check's record.
        self._file = os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb")
        self._end: deque[bytes] = deque()
        self._end_bytes = self._left_out = 0

    def write(self, text: str) -> None:
        text = storable(text)
        self.tail, piece = end_of(self.tail + text, _TAIL_CHARACTERS), text.encode()
        if self._file.tell() < _START_BYTES:
            self._file.write(piece)
            return
        self._end.append(piece)
        self._end_bytes += len(piece)
        while self._end_bytes - self._left_out - len(self._end[0]) >= _END_BYTES:
            self._left_out += len(self._end.popleft())

    def close(self) -> None:
        with self._file as file:
            if self._left_out:
                file.write(f"\n[office left out {byte_size(self._left_out)} of output here]\n".encode())
            file.writelines(self._end)


class Follower:
    """Reads what was added since the last time. A log that was started anew is read from its top."""

    def __init__(self, path: Path, from_now: bool = False) -> None:
        self.restarted = False  # During the last `read`.
        self._path, self._offset, self._head = path, 0, b""
        if from_now:
            self.read()

    def read(self) -> list[Line]:
        try:
            with self._path.open("rb") as file:
                head = file.readline()
                self.restarted = bool(self._head) and head != self._head
                self._offset = file.seek(0 if self.restarted else self._offset)
                whole = file.read().rpartition(b"\n")[0]
        except FileNotFoundError:
            self.restarted, self._offset, self._head = bool(self._head), 0, b""
            return []
        self._head = head if head.endswith(b"\n") else b""
        self._offset += len(whole) + bool(whole)
        lines = []
        for row in whole.split(b"\n"):
            with suppress(msgspec.DecodeError):  # The heading, or what a kill cut short.
                lines.append(msgspec.json.decode(row, type=Line))
        return lines


def start_anew(path: Path) -> None:
    """The heading gives the format's version, and tells this log from the one before."""
    private_dir(path.parent)
    with (
        suppress(OSError),
        os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file,
    ):
        file.write(msgspec.json.encode({"version": 1, "id": os.urandom(8).hex()}) + b"\n")

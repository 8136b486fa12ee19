"""The keeper's side of what panes show: each look is written to one file, and the panes are woken."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from enum import Enum
from itertools import count
from os import getpid
from pathlib import Path
from threading import Lock

import msgspec

from office.base import formats
from office.base.bell import ring
from office.base.errors import OfficeError
from office.base.files import write_atomic
from office.records.gate import Refusal
from office.records.keeper import KeeperFiles
from office.tasks.model import Snapshot

_TOUCHED_KEPT = 200


class Wish(Enum):
    """What a pane says when it rings the keeper. Each includes the one before it."""

    POLL = b"p"  # Ask Paperclip what has changed.
    OPEN = b"o"  # Look at the worktrees too.
    RELOAD = b"r"  # Fetch everything anew.


class Silence(msgspec.Struct, frozen=True):
    since: datetime
    refusal: Refusal

    def error(self) -> OfficeError:
        return OfficeError(self.refusal.code, self.refusal.message, self.refusal.fix, since=self.since)


class Published(formats.Versioned, kw_only=True):
    pid: int
    polled_at: float = 0  # By `time.monotonic`, which all processes share: when its last poll began.
    snapshot: Snapshot | None = None
    live: bool = False  # Whether events arrive by WebSocket.
    touched: dict[str, int] = {}  # By task id, a number that grows with each event about the task.
    silence: Silence | None = None  # Paperclip has stopped answering.


class Publisher:
    def __init__(self, files: KeeperFiles) -> None:
        self._files, self._writing = files, Lock()
        self._touched: dict[str, int] = {}
        self._numbers: Iterator[int] = count()

    def touch(self, task_id: str) -> None:
        others = [(each, number) for each, number in self._touched.items() if each != task_id]
        self._touched = dict([*others[-_TOUCHED_KEPT:], (task_id, next(self._numbers))])

    def publish(self, snapshot: Snapshot, polled_at: float, live: bool) -> None:
        bare = replace(snapshot, runs=[])  # Its tasks have them too.
        self._write(
            Published(pid=getpid(), polled_at=polled_at, snapshot=bare, live=live, touched=self._touched)
        )

    def trouble(self, error: OfficeError) -> None:
        since = error.details.get("since")
        self._write(Published(pid=getpid(), silence=Silence(since, Refusal.of(error)) if since else None))

    def _write(self, published: Published) -> None:
        with self._writing:
            try:
                write_atomic(self._files.published, _ENCODER.encode(published), durable=False)
            except (OSError, UnicodeEncodeError):  # Panes then ask Paperclip themselves.
                with suppress(OSError):
                    self._files.published.unlink()
        ring(self._files.panes)


def read_published(files: KeeperFiles) -> Published | None:
    """None also when it is from an install that this one does not understand."""
    try:
        found = _DECODER.decode(files.published.read_bytes())
    except (OSError, msgspec.DecodeError):
        return None
    if snapshot := found.snapshot:
        runs = (run for task in snapshot.tasks for run in task.runs)
        snapshot.runs.extend(sorted(runs, key=lambda run: run.created_at, reverse=True))
    return found if found.version <= Published.newest() else None


# A path is the one type in a snapshot that msgspec does not know.
_ENCODER = msgspec.json.Encoder(enc_hook=str)
_DECODER = msgspec.json.Decoder(Published, dec_hook=lambda _, text: Path(text))

"""The keeper's side of what panes show: each look is written to one file, and the panes are woken."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import count, filterfalse
from os import getpid
from pathlib import Path
from threading import Lock
from typing import TypeVar

import msgspec

from office.base import formats
from office.base.bell import ring
from office.base.errors import OfficeError
from office.base.files import write_atomic
from office.records.gate import Refusal
from office.records.keeper import KeeperFiles
from office.tasks.dormancy import is_dormant
from office.tasks.model import Snapshot, Task, board_order, runs_of

V = TypeVar("V", bound=formats.Versioned)
_TOUCHED_KEPT = 200
_ENCODER = msgspec.json.Encoder(enc_hook=str)  # A path is the one type in a snapshot that it does not know.


class Silence(msgspec.Struct, frozen=True):
    since: datetime
    refusal: Refusal

    def error(self) -> OfficeError:
        return OfficeError(self.refusal.code, self.refusal.message, self.refusal.fix, since=self.since)


class Published(formats.Versioned, kw_only=True):
    pid: int
    polled_at: float = 0  # By `time.monotonic`, which all processes share: when its last poll began.
    # When it last looked at the worktrees. 0 while a command that looked for itself would say more.
    files_at: float = 0
    snapshot: Snapshot | None = None
    dormant: int = 0  # The number of the `Dormant` that has the rest of its tasks.
    live: bool = False  # Whether events arrive by WebSocket.
    touched: dict[str, int] = {}  # By task id, a number that grows with each event about the task.
    silence: Silence | None = None  # Paperclip has stopped answering.


class Dormant(formats.Versioned, kw_only=True):
    """In a file of their own, so that an event does not have them all written and read again."""

    pid: int
    number: int
    tasks: list[Task]


class Publisher:
    def __init__(self, files: KeeperFiles) -> None:
        self._files, self._writing = files, Lock()
        self._touched: dict[str, int] = {}
        self._numbers: Iterator[int] = count()
        self._dormant, self._written = Dormant(pid=getpid(), number=1, tasks=[]), 0

    def touch(self, task_id: str) -> None:
        others = [(each, number) for each, number in self._touched.items() if each != task_id]
        self._touched = dict([*others[-_TOUCHED_KEPT:], (task_id, next(self._numbers))])

    def without_dormant(self, whole: Snapshot) -> Snapshot:
        """Those tasks go with whatever is published from now on, unless it has newer word of them."""
        if (tasks := list(filter(is_dormant, whole.tasks))) != self._dormant.tasks:
            self._dormant = Dormant(pid=getpid(), number=self._dormant.number + 1, tasks=tasks)
        return replace(whole, tasks=list(filterfalse(is_dormant, whole.tasks)))

    def publish(self, snapshot: Snapshot, polled_at: float, live: bool, files_at: float = 0) -> None:
        self._write(
            Published(
                pid=getpid(),
                polled_at=polled_at,
                files_at=files_at,
                snapshot=replace(snapshot, runs=[]),  # Its tasks have them too.
                dormant=self._dormant.number,
                live=live,
                touched=self._touched,
            )
        )

    def trouble(self, error: OfficeError) -> None:
        since = error.details.get("since")
        self._write(Published(pid=getpid(), silence=Silence(since, Refusal.of(error)) if since else None))

    def _write(self, published: Published) -> None:
        files, dormant = self._files, self._dormant
        with self._writing:
            try:
                if published.snapshot and (self._written != dormant.number or not files.dormant.exists()):
                    write_atomic(files.dormant, _ENCODER.encode(dormant), durable=False)
                    self._written = dormant.number
                write_atomic(files.published, _ENCODER.encode(published), durable=False)
            except (OSError, UnicodeEncodeError):  # Panes then ask Paperclip themselves.
                with suppress(OSError):
                    files.published.unlink()
        ring(files.panes)


class Reader:
    """Reads the dormant tasks again only when they are others."""

    def __init__(self, files: KeeperFiles) -> None:
        self._files = files
        self._dormant: Dormant | None = None

    def read(self) -> Published | None:
        """With every task. None too between the keeper's two writes, or from an install that is newer."""
        found = _decoded(self._files.published, Published)
        if not found or not found.snapshot:
            return found
        dormant, named = self._dormant, (found.pid, found.dormant)
        if not dormant or (dormant.pid, dormant.number) != named:
            dormant = self._dormant = _decoded(self._files.dormant, Dormant)
        if not dormant or (dormant.pid, dormant.number) != named:
            return None
        by_id = {task.id: task for task in (*dormant.tasks, *found.snapshot.tasks)}
        tasks = sorted(by_id.values(), key=board_order)
        found.snapshot = replace(found.snapshot, tasks=tasks, runs=runs_of(tasks))
        return found


def _decoded(path: Path, kind: type[V]) -> V | None:
    try:
        found = msgspec.json.decode(path.read_bytes(), type=kind, dec_hook=lambda _, text: Path(text))
    except (OSError, msgspec.DecodeError):
        return None
    return found if found.version <= kind.newest() else None

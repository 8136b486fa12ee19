"""Following what was asked of the keeper, until it has an outcome."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from office.base.clock import now
from office.base.errors import OfficeError, from_os_error
from office.base.files import write_atomic
from office.base.text import last_lines
from office.context import Office
from office.gate.log import Follower, Line, OnLine, ignore, log_of
from office.keeper import life, log
from office.landing import queue
from office.records.gate import Refusal
from office.records.keeper import Health, KeeperFiles
from office.records.requests import Outcome, Request

_LOOK_SECONDS = 0.01
_HEALTH_SECONDS = 0.25
_TROUBLE_SECONDS = 8.0  # The keeper has then tried again.
_MOST_FAILED_STARTS = 8


class Following:
    """Make it before asking, so that no line of the gate is missed."""

    def __init__(
        self, office: Office, on_line: OnLine = ignore, cancel: threading.Event | None = None
    ) -> None:
        self._office, self.on_line, self._cancel = office, on_line, cancel
        self._logs = {
            path: Follower(path, from_now=True) for path in log_of(office, "").parent.glob("*.jsonl")
        }
        self._said: dict[str, str] = {}
        self._starts = 0
        self._troubled_since: float | None = None

    def outcomes(self, asked: Sequence[Request | Outcome]) -> list[Outcome]:
        """Starts the keeper, and again whenever it is gone. A cancel withdraws what has yet to land."""
        office, looked_at = self._office, 0.0
        found = {at: each for at, each in enumerate(asked) if isinstance(each, Outcome)}
        waiting = {at: each for at, each in enumerate(asked) if isinstance(each, Request)}
        if waiting:
            life.start(office)
        with life.wanted(office):
            while waiting:
                for at, request in list(waiting.items()):
                    if outcome := office.store.get(Outcome, request.id):
                        found[at] = outcome
                        del waiting[at]
                    elif self._cancel and self._cancel.is_set():
                        queue.withdraw(office, request)
                    self._show(request)
                if waiting and time.monotonic() - looked_at > _HEALTH_SECONDS:
                    looked_at = time.monotonic()
                    for at, outcome in self._look_after(waiting).items():
                        found[at] = outcome
                        del waiting[at]
                time.sleep(_LOOK_SECONDS if waiting else 0)
        return [found[at] for at in range(len(asked))]

    def _show(self, request: Request) -> None:
        path = log_of(self._office, request.task_id)
        for line in self._logs.setdefault(path, Follower(path)).read():
            self.on_line(line)

    def _look_after(self, waiting: dict[int, Request]) -> dict[int, Outcome]:
        """The outcomes that the keeper cannot give."""
        office, health = self._office, life.health(self._office)
        for request in waiting.values():
            doing = health.report.activities.get(request.task_id) if health.report else None
            if doing and doing.step in ("waiting", "blocked") and self._said.get(request.id) != doing.text:
                self._said[request.id] = doing.text
                self.on_line(Line(request.key, "wait", doing.text))
        if error := self._why_in_vain(health):
            for request in waiting.values():
                queue.settle(office, Outcome(request=request, at=now(), refusal=Refusal.of(error)), True)
        still_open = queue.open_requests(office)
        gone = {each.id for each in waiting.values()} - {each.id for each in still_open}
        if any(office.store.get(Outcome, name) is None for name in gone):
            queue.require_whole(office)  # No answer comes to what a damaged record holds.
        claimed = {each.id: each.landing for each in still_open if each.landing}
        stuck = {at: each for at, each in waiting.items() if each.id in claimed}
        if not stuck or not (error := error or _why_not_writable(office)):
            return {}
        return {at: _outcome_from_git(office, each, claimed[each.id], error) for at, each in stuck.items()}

    def _why_in_vain(self, health: Health) -> OfficeError | None:
        office, files = self._office, KeeperFiles(self._office.state_dir)
        if health.report:
            self._starts = 0
        if health.state == "stopped":
            return OfficeError("cancelled", "The keeper was stopped, so nothing came of it.", "Run it again.")
        if not health.running:
            self._starts += 1
            if self._starts > _MOST_FAILED_STARTS:
                said = last_lines(log.tail(files.log, 6), 5)
                return OfficeError(
                    "keeper", f"The keeper does not start:\n{said}", "See `office keeper logs`."
                )
            life.start(office)
        if health.state not in ("troubled", "silent"):
            self._troubled_since = None
            return None
        self._troubled_since = self._troubled_since or time.monotonic()
        if time.monotonic() - self._troubled_since < _TROUBLE_SECONDS:
            return None
        if health.report and health.report.problem:
            return health.report.problem.error()
        self._troubled_since = None
        life.restart_if_silent(office)
        return None


def _why_not_writable(office: Office) -> OfficeError | None:
    probe = office.store.root / "locks" / "probe"
    try:
        write_atomic(probe, bytes(8192))
    except OSError as error:
        return from_os_error(error)
    with suppress(OSError):
        probe.unlink()
    return None


def _outcome_from_git(office: Office, request: Request, commit: str, error: OfficeError) -> Outcome:
    """When the disk is full, the keeper cannot say that the base has moved. Git can."""
    from office.landing import journal, land

    with journal.base_lock(office):
        receipt = land.landed(office, request.task_id, commit)
    if receipt is None:
        return Outcome(request=request, at=now(), refusal=Refusal.of(error))
    note = f"The base has moved; the rest of the merge is finished later: {error.message} {error.fix}"
    return Outcome(request=request, at=now(), receipt=replace(receipt, notes=[*receipt.notes, note]))

"""What a folder's keeper says of itself, and whether that can be believed."""

import time
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from office.base import formats
from office.base.daemons import is_held
from office.base.errors import OfficeError
from office.base.files import change_stamp
from office.base.paths import keeper_dir
from office.records.gate import Refusal

SILENT_SECONDS = 30.0

Step = Literal["waiting", "blocked", "rebasing", "checking", "confirming", "reviewing", "passed", "landing"]


class Activity(msgspec.Struct, frozen=True):
    step: Step
    text: str


class Identity(formats.Versioned, kw_only=True):
    """Written by whoever starts the keeper."""

    pid: int
    install: str
    installed_at: float


class Report(formats.Versioned, kw_only=True):
    pid: int
    at: datetime
    activities: dict[str, Activity] = {}  # By task id.
    problem: Refusal | None = None  # Why it cannot work.


class Health(NamedTuple):
    """`resting`: it has ended, as it does with nothing to wait for, or was killed. `stopped`: by a person."""

    state: Literal["working", "troubled", "silent", "resting", "stopped"]
    pid: int | None = None
    report: Report | None = None

    @property
    def running(self) -> bool:
        return self.state not in ("resting", "stopped")

    @property
    def text(self) -> str:
        if self.report and self.report.problem:
            return f"the keeper cannot work: {self.report.problem.message}"
        words = {"working": "is running", "silent": "does not answer", "stopped": "was stopped"}
        return f"the keeper {words.get(self.state, 'is not running')}"


class KeeperFiles:
    def __init__(self, state_dir: Path) -> None:
        self.folder = folder = keeper_dir(state_dir)
        self.life, self.wanted, self.pulse = folder / "alive", folder / "wanted", folder / "pulse"
        self.identity, self.report = folder / "identity.json", folder / "report.json"
        self.log, self.stopped, self.shells = folder / "keeper.log", folder / "stopped", folder / "shells"
        self.published, self.dormant = folder / "published.json", folder / "dormant.json"
        self.panes = folder / "panes"

    def stamp(self) -> object:
        """A cheap value that differs once `health` may."""
        alive = is_held(self.life)
        return (
            alive,
            alive and self._is_silent(),
            change_stamp(self.report),
            not alive and self.stopped.exists(),
        )

    def health(self, patience: float = SILENT_SECONDS) -> Health:
        """`patience`: for how many seconds its pulse may stay away."""
        if not is_held(self.life):
            return Health("stopped" if self.stopped.exists() else "resting")
        try:
            identity, report = formats.load(self.identity, Identity), formats.load(self.report, Report)
        except OfficeError:  # The next keeper writes them again.
            identity, report = None, None
        pid = identity.pid if identity else None
        if self._is_silent(patience):
            return Health("silent", pid)
        report = report if report and report.pid == pid else None
        return Health("troubled" if report and report.problem else "working", pid, report)

    def _is_silent(self, patience: float = SILENT_SECONDS) -> bool:
        stamp = change_stamp(self.pulse)
        return stamp is not None and time.time_ns() - stamp[1] > patience * 1e9

"""What the keeper does beside the gate. Each chore has a thread, so that a slow one delays nothing else."""

import threading
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial

from office.base.clock import now
from office.base.crash import explained
from office.context import Office
from office.gate.log import log_of
from office.keeper import alerts
from office.keeper.pruning import prune
from office.landing import resolving
from office.landing.sync import keep_up
from office.records.gate import BASE, GateRuns, Inspection, SendBacks
from office.records.previews import Preview
from office.records.requests import Outcome, Setback
from office.records.timeline import Alert
from office.tasks.holds import is_due, release_holds
from office.tasks.model import Snapshot
from office.tasks.plans.upkeep import keep_plan
from office.tasks.state import Group
from office.workspace import previews

_RETRY_SECONDS = 10.0
_UPSTREAM_SECONDS = 10.0  # How often it is asked whether a fetch is due.
_TIDY_SECONDS = 600.0
_KEPT_FOR = timedelta(days=1)


class Chores:
    def __init__(self, office: Office, log: Callable[[str], None], wake: Callable[[], None]) -> None:
        self._office, self._log, self._wake = office, log, wake
        self._running: set[str] = set()
        self._not_before: dict[str, float] = {}
        self._complaints: dict[str, str] = {}
        self._tried_holds: object = None

    @property
    def busy(self) -> bool:
        return bool(self._running)

    def after(self, snapshot: Snapshot) -> None:
        """`snapshot` has the tasks as their runs leave them. It may lack dormant ones."""
        office = self._office
        due = [task for task in snapshot.tasks if is_due(office, task)]
        if due != self._tried_holds and "holds" not in self._running:
            self._not_before.pop("holds", None)
        if due and self._start("holds", partial(self._release, snapshot), _RETRY_SECONDS):
            self._tried_holds = due
        for task in snapshot.tasks:
            if task.plan and task.plan.due:
                self._start(f"the plan of {task.key}", partial(self._keep_plan, task.id), 0)
        if office.store.all(Alert):
            self._start("alerts", self._alert, 0)
        if ended := _ended_with_leftovers(office, snapshot):
            self._start("clearing up", partial(_clear_up, office, ended), 0)

    def tidy(self, whole: Snapshot) -> None:
        self._start("tidying", partial(_tidy, self._office, whole), _TIDY_SECONDS)

    def now_and_then(self) -> None:
        self._start("fetching", partial(keep_up, self._office), _UPSTREAM_SECONDS)

    def _release(self, snapshot: Snapshot) -> None:
        for key in release_holds(self._office, snapshot.tasks):
            self._log(f"{key} started: its blockers have landed")
        self._wake()

    def _keep_plan(self, task_id: str) -> None:
        if done := keep_plan(self._office, task_id):
            self._log(done)
        self._wake()

    def _alert(self) -> None:
        while self._office.store.all(Alert):
            alerts.deliver(self._office, self._log)

    def _start(self, name: str, work: Callable[[], object], pause: float) -> bool:
        def run() -> None:
            rest = pause
            try:
                work()
                self._complaints.pop(name, None)
            except Exception as error:
                rest, message = max(pause, _RETRY_SECONDS), explained(error).message
                if self._complaints.get(name) != message:
                    self._complaints[name] = message
                    self._log(f"{name} failed, and is tried again: {message}")
            self._not_before[name] = time.monotonic() + rest
            self._running.discard(name)

        if name in self._running or time.monotonic() < self._not_before.get(name, 0):
            return False
        self._running.add(name)
        threading.Thread(target=run, name=name, daemon=True).start()
        return True


def _ended_with_leftovers(office: Office, snapshot: Snapshot) -> list[str]:
    """The tasks that are over, but still have a preview or a conflict that was being resolved."""
    begun = office.store.all(Preview).keys() | resolving.tasks_begun(office)
    return [task.id for task in snapshot.tasks if task.id in begun and task.group is Group.DONE]


def _clear_up(office: Office, task_ids: list[str]) -> None:
    for task_id in task_ids:
        previews.stop(office, task_id)
        resolving.give_up(office, task_id)


def _tidy(office: Office, snapshot: Snapshot) -> None:
    """What was kept about a change goes a day after its landing. The receipt stays."""
    store, old = office.store, now() - _KEPT_FOR
    for name, outcome in store.all(Outcome).items():
        if outcome.at < old:
            store.delete(Outcome, name)
    for task_id in store.all(Inspection).keys() - {BASE}:
        if (task := snapshot.by_id.get(task_id)) and task.merged and task.updated_at < old:
            if task.race_id:  # Its race still compares it with the others.
                continue
            for kind in (GateRuns, SendBacks, Setback, Inspection):
                store.delete(kind, task_id)
            log_of(office, task_id).unlink(missing_ok=True)
    prune(office, snapshot)

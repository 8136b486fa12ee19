"""The keeper's life: look, act, and end once there is nothing to wait for."""

import os
import threading
import time
from contextlib import suppress
from functools import partial

from office.base import formats
from office.base.bell import Bell
from office.base.clock import now
from office.base.crash import explained
from office.base.daemons import is_held, opened_lock, take
from office.base.errors import OfficeError
from office.config import settings
from office.context import Office
from office.gate.check import clear_leftovers
from office.keeper import alerts, life, log
from office.keeper.chores import Chores
from office.keeper.crew import Crew
from office.keeper.publishing import Publisher
from office.keeper.wishes import Wish
from office.records.gate import Refusal
from office.records.keeper import Activity, KeeperFiles, Report
from office.records.offices import find_binding
from office.records.requests import Request
from office.status.feed import caught_up
from office.status.judge import judge
from office.status.watcher import Watcher
from office.tasks.feed import TaskFeed, Wanted
from office.tasks.lookup import get_task
from office.tasks.model import Snapshot
from office.tasks.state import State

IDLE_SECONDS = 60.0
_PULSE_SECONDS = 5.0
_FILES_SECONDS = 30.0  # Worktrees and copied files change without any sign.
_LANDING_SECONDS = 0.5
_STUCK_SECONDS = 180.0
_GIVE_UP_SECONDS = 600.0  # On a server that is gone, while nothing here wants the keeper.
_POLL_SECONDS = 60.0


class Keeper:
    def __init__(self, office: Office, publisher: Publisher) -> None:
        self._office, self._files = office, KeeperFiles(office.state_dir)
        self._log = partial(log.write, self._files.log)
        self._feed, self._publisher = TaskFeed(office), publisher
        self._watcher = Watcher(
            office, self, lambda _: None, publisher.trouble, publisher.touch, _poll_seconds()
        )
        self._crew = Crew(office, lambda task: get_task(office, task.id), self._log, self._watcher.look)
        self._chores = Chores(office, self._log, self._watcher.poke)
        self._doubts = alerts.Doubts(self._watcher.poke)
        self._looking, self._ending = threading.Lock(), threading.Event()
        self._looked_at = self._needed_at = self._files_at = self._worked_at = time.monotonic()
        self._polled_at = 0.0
        self._has_work, self.was_idle = True, False
        self._files_wished = self._was_rung = False
        self._known: set[str] = set()  # The requests that the last look saw.
        self._said: tuple[dict[str, Activity], Refusal | None] | None = None

    def end(self) -> None:
        self._ending.set()

    def run(self) -> bool:
        """Until it is ended or has nothing to wait for. True when a newer install should take over."""
        installed, bell = life.installed_at(), Bell(self._files.folder)
        self._log(f"started as process {os.getpid()}")
        clear_leftovers(self._office)
        threading.Thread(target=self._hear, args=(bell,), name="requests", daemon=True).start()
        self._watcher.start()
        why, replaced = "it was told to", False
        while not self._ending.wait(_PULSE_SECONDS):
            if cause := self._reason_to_end():
                why = cause
                break
            if time.monotonic() - self._files_at >= _FILES_SECONDS:
                if replaced := not self._crew.busy and _is_replaced(installed):
                    why = "office was upgraded"
                    break
                self._watcher.look()
            if not self._looking.locked() or time.monotonic() - self._looked_at < _STUCK_SECONDS:
                with suppress(OSError):
                    self._files.pulse.touch()
            self._chores.now_and_then()
        self._ending.set()
        self._log(f"ending: {why}")
        bell.close()
        self._watcher.stop()
        if self._looking.acquire(timeout=_PULSE_SECONDS):
            self._crew.stop()
        return replaced

    def refresh(self, wanted: Wanted) -> Snapshot:
        """One look. The watcher calls it, and tries again when it raises."""
        if wanted:  # A landing's own writes are news, and fetching them at once would slow its next request.
            self._crew.wait_for_landing(_LANDING_SECONDS)
        with self._looking:
            if self._ending.is_set():
                return Snapshot([], [], [])
            self._looked_at = time.monotonic()
            try:
                snapshot, activities = self._look(wanted)
            except Exception as error:
                self._report({}, problem := explained(error))
                raise problem from None
            self._report(activities, None)
            self._worked_at = time.monotonic()
            return snapshot

    def _look(self, wanted: Wanted) -> tuple[Snapshot, dict[str, Activity]]:
        """After an event or a step, it passes over the dormant tasks if it can."""
        office, crew = self._office, self._crew
        requests = crew.collect()
        doubts, crew.doubts = crew.doubts, False
        if asked := wanted.is_poll:
            self._polled_at = self._looked_at
            doubts, self._files_wished = doubts or self._files_wished, False
        wanted = Wanted.poll() if doubts and not wanted.everything else wanted
        files_too = doubts or time.monotonic() - self._files_at >= _FILES_SECONDS
        new = [request for request in requests if request.id not in self._known]
        whole, self._was_rung = self._was_rung or files_too or wanted.is_poll or bool(new), False
        some = None if whole else self._feed.glance(wanted, [request.task_id for request in requests])
        tasks = some or self._tasks(wanted if whole else Wanted())
        if any(self._surprises(request, tasks) for request in new):
            tasks = self._tasks(Wanted.poll())
        self._known = {request.id for request in requests}
        self._files_at = time.monotonic() if files_too else self._files_at
        judged = judge(office, tasks, files_too, requests)
        if self._ending.is_set():
            return judged.snapshot, {}
        self._publish(judged.snapshot if some else self._publisher.without_dormant(judged.snapshot), asked)
        agenda = crew.act(judged, requests)
        if not crew.landing:  # Until it ends, a merge by hand is not taken in, and reads as no commits.
            alerts.notice(office, judged, self._doubts)
        self._chores.after(tasks)
        if not some:
            self._chores.tidy(tasks)
        self._has_work = bool(requests) or life.has_work(judged.snapshot)
        return judged.snapshot, agenda.activities

    def _publish(self, snapshot: Snapshot, asked: bool) -> None:
        if snapshot.keeper_problem:  # This very look ends it, and the next one no longer says so.
            return
        if asked or self._is_wanted():  # A pane that is still loading asks before it holds the lock.
            # A command waits for a landing to end, and warns of each damaged record.
            files_at = 0 if self._crew.landing or self._office.store.has_met_damage else self._files_at
            self._publisher.publish(snapshot, self._polled_at, self._watcher.live, files_at)

    def _tasks(self, wanted: Wanted) -> Snapshot:
        if self._crew.landing:  # It holds the base's lock, and takes in what happened before it.
            return self._feed.refresh(wanted)
        return caught_up(self._feed, wanted, self._log)

    @staticmethod
    def _surprises(request: Request, tasks: Snapshot) -> bool:
        """Whoever asked has just read the task, so what is known here may be behind."""
        task = tasks.by_id.get(request.task_id)
        return (
            task is None
            or task.state is not State.NOT_CHECKED
            or {b.id for b in task.pending_blockers} != set(request.blockers)
        )

    def _report(self, activities: dict[str, Activity], error: OfficeError | None) -> None:
        problem = Refusal.of(error) if error else None
        if (activities, problem) == self._said and not problem:
            return
        if problem != (self._said[1] if self._said else None):
            self._log(f"cannot work: {problem.message} {problem.fix}" if problem else "working again")
        with suppress(OSError):
            formats.save(
                self._files.report, Report(pid=os.getpid(), at=now(), activities=activities, problem=problem)
            )
            self._said = (activities, problem)
            if not problem:
                self._watcher.look()  # The tasks' reasons come from this report.

    def _hear(self, bell: Bell) -> None:
        for words in bell:
            self._needed_at, self._was_rung = time.monotonic(), True
            wishes = {wish for wish in Wish if wish.value in words}
            if wishes - {Wish.POLL}:
                self._files_wished, self._watcher.poll_seconds = True, _poll_seconds()
            if Wish.RELOAD in wishes:
                self._watcher.reload()
            elif wishes:
                self._watcher.poke()
            self._watcher.look()

    def _reason_to_end(self) -> str | None:
        office, clock = self._office, time.monotonic()
        with suppress(OfficeError):
            binding = find_binding(office.folder)
            if not binding or (binding.project_id, binding.url) != (office.project_id, office.binding.url):
                return "the folder is no longer adopted into this project"
            self._office.binding = binding
        if not office.folder.is_dir() or not is_held(self._files.life):
            return "its folder is gone"
        if self._crew.busy or self._is_wanted():
            self._needed_at = self._worked_at = clock
        elif self._said and self._said[1]:
            return (
                "it cannot work, and nothing waits for it"
                if clock - self._worked_at > _GIVE_UP_SECONDS
                else None
            )
        elif self._has_work:
            self._needed_at = clock
        self.was_idle = clock - self._needed_at > IDLE_SECONDS and not self._chores.busy
        return "there is nothing to wait for" if self.was_idle else None

    def _is_wanted(self) -> bool:
        with opened_lock(self._files.wanted) as lock:
            return not take(lock)


def _poll_seconds() -> float:
    """The user's settings can make it poll more often, but not less: some changes send no event."""
    with suppress(OfficeError):
        return min(settings.load().poll_seconds or _POLL_SECONDS, _POLL_SECONDS)
    return _POLL_SECONDS


def _is_replaced(installed: float) -> bool:
    """Not while the files are still being written."""
    with suppress(OSError, ValueError):
        return installed != (newest := life.installed_at()) and time.time() - newest > _PULSE_SECONDS
    return False

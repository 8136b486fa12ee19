"""The keeper's crew, driven by a test in its own process, so that it can act at any line of the gate."""

import os
import signal
import threading
import time
from contextlib import contextmanager, suppress

from office.base.daemons import opened_lock, take
from office.gate.check import clear_leftovers
from office.gate.log import ignore
from office.keeper import life
from office.keeper.crew import Crew
from office.records.keeper import KeeperFiles
from office.status.judge import judge
from tests.support.waiting import DEADLINE, wait_for


class Driven:
    """`tasks()` gives a snapshot as the tasks' runs leave them, and `reread(task)` one such task."""

    def __init__(self, office, tasks, reread, on_line=ignore):
        self.office, self.log, self.judged, self.agenda = office, [], None, None
        self._tasks, self._woken = tasks, threading.Event()
        self.crew = Crew(office, reread, self.log.append, self._woken.set, on_line)

    def look(self):
        self._woken.clear()
        requests = self.crew.collect()
        self.judged = judge(self.office, self._tasks(self.crew), True, requests)
        self.agenda = self.crew.act(self.judged, requests)

    def until(self, condition, what="the keeper"):
        deadline = time.monotonic() + DEADLINE
        while not (value := condition()):
            assert time.monotonic() < deadline, f"waited in vain for {what}:\n" + "\n".join(self.log[-40:])
            self.look()
            self._woken.wait(0.1)
        return value

    def until_idle(self):
        """Until two looks in a row have found nothing to do, now or after a while."""
        for _ in range(2):
            self.look()
            self.until(lambda: not (self.crew.busy or self.agenda.steps or self.judged.snapshot.holds_until))


@contextmanager
def as_keeper(office, tasks, reread, on_line=ignore):
    """It takes the place of a keeper that is running, and no other can start meanwhile."""
    files = KeeperFiles(office.state_dir)
    with opened_lock(files.life) as lock:
        wait_for(lambda: take(lock) or (life.stop(office, by_person=False) and False), "the lock", every=0.01)
        for stale in (files.pulse, files.identity):
            stale.unlink(missing_ok=True)
        clear_leftovers(office)
        driven = Driven(office, tasks, reread, on_line)
        try:
            yield driven
        finally:
            driven.crew.stop()


@contextmanager
def killed_at_every_step(office):
    """Each new line of the log kills the keeper that wrote it: a step's start, and its end."""
    log, over, seen = KeeperFiles(office.state_dir).log, threading.Event(), set()

    def kill():
        offset = 0
        while not over.wait(0.002):
            text = log.read_bytes()[offset:] if log.exists() else b""
            offset += len(text)
            # Without the time and the commits, which differ each time that a step is done again.
            steps = {
                " ".join(line.split()[2:6]) for line in text.decode().splitlines() if "process" not in line
            }
            steps = {" ".join(word for word in step.split() if len(word) != 12) for step in steps}
            if steps - seen and (pid := life.health(office).pid):
                seen.update(steps)
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)

    killer = threading.Thread(target=kill)
    killer.start()
    try:
        yield seen
    finally:
        over.set()
        killer.join()

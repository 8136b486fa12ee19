"""An office that is open: how soon it shows a change, what it uses when idle, and whether it grows."""

import os
import random
import statistics
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import psutil

from benchmarks import usage
from benchmarks.bench import TITLE_WORD
from benchmarks.figures import Goal, Line, at_most, p95
from benchmarks.opening import come_to_rest
from benchmarks.peers import EMPTY_APP
from benchmarks.screen import Screen, clock
from office.keeper import life
from office.paperclip import issues
from office.paperclip.events import EventStream
from office.runtime.server import session_cookie
from office.tasks.lookup import list_tasks
from tests.support.terminal import tmux
from tests.support.waiting import wait_for

IDLE_SECONDS = 65  # Longer than the slow poll.
EVENTS = 10_000
_CHANGES_AMONG_EVENTS = 2_000
_WARMING_CHANGES = 200
_LOG_REQUESTS = """
import logging
logging.getLogger("httpx").setLevel("INFO")
logging.getLogger("httpx").addHandler(logging.FileHandler({path!r}))
"""
_CHATTER = "import time\nfor n in range({lines}): print('line', n, flush=True); time.sleep(0.005)"


@contextmanager
def arrivals(office):
    """A bare WebSocket client. Yields the list of the times at which its events came."""
    stream, times = EventStream(office.api.url, office.company_id, {"Cookie": session_cookie()}), []

    def listen():
        for _ in stream:
            times.append(clock())

    threading.Thread(target=listen, daemon=True).start()
    try:
        yield times
    finally:
        stream.close()


def change_to_board(bench):
    office = bench.with_tasks()
    task, samples = list_tasks(office)[3], []
    with bench.open(office) as screen, arrivals(office) as times, ThreadPoolExecutor(1) as writer:
        come_to_rest(screen)
        for number in range(bench.repeats * 8):
            # tmux sends only the cells that differ, so no letter may stay in its place.
            word = "".join(random.choices(("ghijlmnopq", "ABCDEFGHIJ")[number % 2], k=10))
            times.clear()
            started = clock()
            written = writer.submit(issues.update_issue, office.api, task.id, {"title": word})
            shown = screen.started + screen.until(word)
            written.result()
            samples.append((shown - started, wait_for(lambda: times, "the event")[0] - started))
            screen.settle(0.6)
    issues.update_issue(office.api, task.id, {"title": f"{TITLE_WORD} task"})
    ours, theirs = zip(*samples, strict=True)
    work, beside = "A change until it is on Board", "its event at a bare WebSocket client"
    yield Line(f"{work}, median", statistics.median(ours), "ms", beside, statistics.median(theirs))
    yield Line(f"{work}, p95", p95(ours), "ms", beside, p95(theirs), Goal("within 100 ms", 1, 100))


def idle(bench):
    office, hooks = bench.with_tasks(), bench.sandbox.root / "hooks"
    log = hooks / "requests.log"
    hooks.mkdir(exist_ok=True)
    (hooks / "sitecustomize.py").write_text(_LOG_REQUESTS.format(path=str(log)))
    with ExitStack() as stack:
        empty = [psutil.Process(stack.enter_context(Screen(*EMPTY_APP)).process.pid) for _ in range(7)]
        stack.enter_context(patch.dict(os.environ, PYTHONPATH=str(hooks)))
        screen = stack.enter_context(bench.open(office))
        apps = come_to_rest(screen)
        keeper = psutil.Process(wait_for(lambda: life.health(office).pid, "the keeper"))
        sides = ([*apps, keeper, psutil.Process(screen.process.pid), apps[0].parent()], empty)
        if not (logged := len(log.read_text().splitlines())):
            raise RuntimeError("the panes' requests are not being counted")
        before = list(map(usage.cpu_seconds, sides))
        time.sleep(IDLE_SECONDS)
        ours, theirs = (
            (usage.cpu_seconds(side) - was) / IDLE_SECONDS * 100
            for side, was in zip(sides, before, strict=True)
        )
        rate = (len(log.read_text().splitlines()) - logged) / IDLE_SECONDS
    work, beside = "An idle office: panes, keeper and tmux, of one core", "seven empty Textual apps"
    yield Line(work, ours, "%", beside, theirs, Goal("under 1.5%", 0, 1.5))
    yield Line("An idle office: requests", rate, "a second", goal=Goal("at most 1", 0, 1))


def memory_over_events(bench):
    office = bench.with_tasks()
    tasks = list_tasks(office)

    def retitle(count):
        def one(number):
            title = f"{TITLE_WORD} task {random.randrange(10**6)}"
            issues.update_issue(office.api, tasks[number % len(tasks)].id, {"title": title})

        with ThreadPoolExecutor(2) as pool:
            list(pool.map(one, range(count)))

    def memory():
        usage.wait_until_calm(apps)
        return usage.pss_mb(apps)

    with bench.open(office) as screen, arrivals(office) as times:
        apps = come_to_rest(screen)
        retitle(_WARMING_CHANGES)
        before = memory()
        times.clear()
        retitle(_CHANGES_AMONG_EVENTS)
        while len(times) < EVENTS:
            _chatter(office, EVENTS - len(times))
        after = memory()
        if "1" in tmux("list-panes", "-a", "-F", "#{pane_dead}"):
            raise RuntimeError("a pane has ended")
    yield Line(f"The seven panes after {len(times):,} events", after, "MB", "before", before, at_most(1.05))


def _chatter(office, lines):
    """A run that prints lines, each of which Paperclip sends as an event."""
    api, config = office.api, {"command": sys.executable, "args": ["-c", _CHATTER.format(lines=lines)]}
    agent = api.post(
        f"/companies/{office.company_id}/agents",
        {"name": f"Chatter {time.time_ns()}", "adapterType": "process", "adapterConfig": config},
    )
    run = api.post(f"/agents/{agent['id']}/wakeup")
    ended = wait_for(lambda: (now := api.get(f"/heartbeat-runs/{run['id']}"))["finishedAt"] and now, every=1)
    api.post(f"/agents/{agent['id']}/terminate")
    if ended["status"] != "succeeded":
        raise RuntimeError(f"the run that makes events failed: {ended['error']}")

"""From a key to the next frame, with little to show and with very much."""

import itertools
from contextlib import ExitStack

import psutil

from benchmarks import usage
from benchmarks.bench import TITLE_WORD
from benchmarks.figures import Line, at_most, interleaved
from benchmarks.screen import Screen
from office.records.runs import log_path
from office.session.layout import pane_command
from office.tasks.chosen import choose
from office.tasks.filing import Draft, file_task
from office.tasks.lookup import list_tasks
from tests.support.model import finish
from tests.support.waiting import wait_for

DIFF_LINES = 50_000
LOG_BYTES = 20 * usage.MB
_DOWN, _UP = "\x1b[6~", "\x1b[5~"
# The large side goes on to lines that it has never shown. The small one has to turn round.
_PAGING = {"work": ([_DOWN], [_DOWN, _UP]), "agents": ([_UP], [_UP, _DOWN])}


def key_to_frame(bench):
    for pane, show, keys, (large, work), (small, beside) in (
        ("board", _board, "jjjkkk", (5000, "Board, 5,000 tasks"), (10, "10 tasks")),
        ("work", _diff, "jjjkkk", (DIFF_LINES, "Work, a 50,000-line diff"), (10, "10 lines")),
        ("agents", _log, "kkkjjj", (LOG_BYTES, "Agents, a 20 MB log"), (0, "the log of one short run")),
    ):
        with ExitStack() as stack:

            def start(office, pane=pane, stack=stack):
                return stack.enter_context(Screen(*pane_command(pane, office.folder), "--alone"))

            screens = [show(bench, size, start) for size in (large, small)]
            usage.wait_until_calm([psutil.Process(screen.process.pid) for screen in screens])
            ours, theirs = interleaved(bench.repeats * 6, *(_pressing(screen, keys) for screen in screens))
            paged = [_pressing(*each) for each in zip(screens, _PAGING.get(pane, ()), strict=False)]
            by_page = interleaved(bench.repeats * 6, *paged)
        yield Line(f"A key until the next frame: {work}", ours, "ms", beside, theirs, at_most(2))
        if by_page:
            yield Line(f"A page further: {work}", by_page[0], "ms", beside, by_page[1], at_most(2))


def _pressing(screen, keys):
    order = itertools.cycle(keys)

    def press():
        screen.settle(0.01)
        milliseconds = screen.press(next(order))
        screen.settle(0.15)
        return milliseconds

    return press


def _board(bench, count, start):
    screen = start(bench.with_tasks(count))
    screen.until(TITLE_WORD)
    return screen


def _diff(bench, lines, start):
    text = "".join(f"def function_{number}(value): return value + {number}\n" for number in range(lines))
    office = bench.with_changes(f"diff-{lines}", 1, lambda _: {"large.py": text})
    choose(office, list_tasks(office)[0].id)
    screen = start(office)
    screen.until("function_1")
    return screen


def _log(bench, size, start):
    """The log of a real run, repeated up to `size`."""
    office = bench.office(f"log-{size}")
    if not list_tasks(office):
        bench.model.script(*finish({"STATUS.md": "All is well.\n"}))
        file_task(office, Draft(title=f"{TITLE_WORD} run"))
    task = wait_for(lambda: (task := list_tasks(office)[0]).closed and not task.live_run and task, every=1)
    path = log_path(office.store, task.last_run.id)
    path.write_bytes((log := path.read_bytes()) * max(1, -(-size // len(log))))
    screen = start(office)
    screen.until("Builder")
    screen.settle(1)
    screen.press("\r")
    screen.until("Finished.")
    screen.settle(1)
    return screen

"""What one event costs the keeper, with a short history and with a long one."""

import statistics
import time

import psutil
from msgspec.structs import replace

from benchmarks import seeding, usage
from benchmarks.bench import TITLE_WORD
from benchmarks.figures import Line, at_most
from office.keeper import life
from office.paperclip import issues
from office.records.landing import Receipt
from office.tasks.filing import Draft, file_task
from office.tasks.lookup import list_tasks
from tests.support.model import finish
from tests.support.sandbox import OFFICE

OPEN_TASKS = 20
_EVENTS, _APART_SECONDS = 10, 0.2


def work_per_event(bench):
    large, small = (_measure(bench, count) for count in (5000, 500))
    beside = "500 tasks and 1,000 runs"
    work = "The keeper's work for one event, 5,000 tasks and 10,000 runs"
    yield Line(work, large[0], "ms", beside, small[0], at_most(2))
    yield Line("The same when a branch has moved", large[1], "ms", beside, small[1], at_most(10))


def _measure(bench, count):
    office = _with_history(bench, count)
    tasks = list_tasks(office)
    landed = next(task for task in tasks if task.runs)
    seeding.copy_run(landed.runs[0].id, office.project_id, 2 * count - len(landed.runs))
    try:
        bench.clear()
        with life.wanted(office):
            life.start_and_wait(office)
            keeper = psutil.Process(life.health(office).pid)

            def retitle():
                issues.update_issue(office.api, tasks[0].id, {"title": f"{TITLE_WORD} {time.time_ns()}"})

            def commit():
                bench.sandbox.commit(office.folder, {"moved.txt": str(time.time_ns())})
                time.sleep(1)  # The keeper looks at the branches every second.

            return _cost(keeper, retitle, _EVENTS, bench.repeats), _cost(keeper, commit, 1, bench.repeats)
    finally:
        seeding.remove_copied_runs()


def _cost(keeper, cause, events, repeats):
    """The processor time of one, in milliseconds."""
    samples = []
    usage.wait_until_calm([keeper])
    for _ in range(repeats):
        before = usage.cpu_seconds([keeper])
        for _ in range(events):
            cause()
            time.sleep(_APART_SECONDS)
        usage.wait_until_calm([keeper])
        samples.append((usage.cpu_seconds([keeper]) - before) * 1000 / events)
    return statistics.median(samples)


def _with_history(bench, count):
    """All but a few of its tasks have landed: one really, and the others as copies of it."""
    office = bench.office(f"history-{count}")
    if list_tasks(office):
        return office
    bench.model.script(*finish({"STATUS.md": "All is well.\n"}))
    task = file_task(office, Draft(title=f"{TITLE_WORD} landing"))
    for command in (("task", "wait"), ("merge", "--yes")):
        usage.run(*OFFICE, *command, task.key, cwd=office.folder)
    bench.clear()
    seeding.copy_task(task.id, count - OPEN_TASKS - 1)
    receipt = office.store.get(Receipt, task.id)
    for copy in list_tasks(office):
        office.store.put(copy.id, replace(receipt, key=copy.key))
    for number in range(OPEN_TASKS):
        file_task(office, Draft(title=f"{TITLE_WORD} task {number}", assign="no"))
    return office

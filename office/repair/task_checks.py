"""Checks of the work under way: runs, merges, held and stranded tasks, and the panes."""

from collections.abc import Iterator
from functools import partial

from office.base.text import counted
from office.keeper.life import installed_at
from office.repair.context import Context
from office.repair.recover import find_strays
from office.repair.rows import Row, listed
from office.session import build, liveness
from office.tasks.holds import release_holds, why_still_held
from office.tasks.state import State

_LEFT_BEHIND = (State.FAILED, State.RETRYING, State.OVER_BUDGET, State.SILENT, State.STOPPED)


def check_runs(context: Context) -> Iterator[Row]:
    strays = list(find_strays(context.office, context.snapshot))

    def settle() -> None:
        for stray in strays:
            stray.settle()

    if strays:
        detail = f"Left over from a kill: {listed([stray.cause for stray in strays])}."
        yield Row("runs", "fail", detail, "End those processes and close their runs.", settle)
    else:
        yield Row("runs", "ok", f"{context.snapshot.running} running, none orphaned")


def check_holds(context: Context) -> Iterator[Row]:
    held = [task for task in context.snapshot.tasks if task.held and not task.closed]
    due = {
        task.key: why_still_held(context.office, task)
        for task in held
        if all(blocker.resolved for blocker in task.blockers)
    }
    if not due:
        yield Row(
            "held tasks", "ok", f"{counted(len(held), 'task')} held, none for a blocker that has landed"
        )
        return
    names = [f"{key} ({why})" if why else key for key, why in due.items()]
    detail = f"Still held for a blocker that has landed: {listed(names)}."
    if all(due.values()):
        yield Row("held tasks", "warn", detail, "Mend that cause, and they start by themselves.")
    else:
        yield Row("held tasks", "warn", detail, "Start them.", partial(release_holds, context.office))


def check_tasks(context: Context) -> Iterator[Row]:
    stuck = [
        task for task in context.snapshot.tasks if task.state in (*_LEFT_BEHIND, State.NOTHING_COMMITTED)
    ]
    if not stuck:
        yield Row("tasks", "ok", "none is stranded")
        return
    causes = [f"{task.key}, {task.state.value}: {task.reason.rstrip('.')}" for task in stuck]
    # Not a remedy: each retry is a run that costs money.
    fix = "Mend the cause, then `office task retry KEY` or `office task retry --all`; or cancel the task."
    yield Row("tasks", "warn", f"Stranded: {listed(causes)}.", fix)


def check_panes(context: Context) -> Iterator[Row]:
    states, reopen = liveness.inspect(context.folder), partial(build.reopen, context.folder)
    if all(pane.state == "missing" for pane in states):
        yield Row("panes", "warn", "This office has no tmux session.", "Open its eight panes.", reopen)
        return
    if liveness.started_before(context.folder, installed_at()):
        yield Row("panes", "warn", build.OUTDATED, "Start them afresh: press R, or run `office rebuild`.")
    for pane in states:
        if pane.ok:
            yield Row(f"pane {pane.name}", "ok", pane.detail)
        else:
            yield Row(f"pane {pane.name}", "fail", f"{pane.detail}.", "Start the pane again.", reopen)

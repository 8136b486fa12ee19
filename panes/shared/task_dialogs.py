"""The dialogs that move tasks on. Each is given its tasks once, and acts on those whatever moves."""

from collections.abc import Callable, Sequence
from functools import partial

from office.base.errors import OfficeError
from office.base.text import counted
from office.git.changes import listed
from office.keeper import asking, life
from office.status.accept import accept
from office.tasks import actions, filing
from office.tasks.model import Task
from office.tasks.state import Group
from panes.shared.app import PaneApp
from panes.shared.dialogs import Choice
from panes.shared.no_model import offer_a_way
from panes.shared.sending import named, send_text
from panes.shared.states import whose
from panes.shared.theme import MUTED, Cell, lines, text

_MOST_NAMED = 8


def which(tasks: Sequence[Task]) -> str:
    return tasks[0].key if len(tasks) == 1 else counted(len(tasks), "task")


def _listed(tasks: Sequence[Task], *more: Cell) -> Cell:
    rest = [text(f"and {len(tasks) - _MOST_NAMED} more", MUTED)] if len(tasks) > _MOST_NAMED else []
    return lines([*map(named, tasks[:_MOST_NAMED]), *rest, *more])


def _to_each(
    app: PaneApp,
    doing: str,
    tasks: list[Task],
    act: Callable[[Task], Task],
    done: Callable[[list[Task]], str],
    failed: Callable[[OfficeError, list[Task]], object] | None = None,
) -> None:
    """One refusal does not stop the rest. `failed` gets the first, and the tasks that were refused."""

    def counting(task: Task) -> Task:
        if len(tasks) > 1:
            app.progress(f"{doing}: {task.key}, {tasks.index(task) + 1} of {len(tasks)}…")
        return act(task)

    def report(outcomes: list[Task | OfficeError]) -> None:
        after = [each for each in outcomes if isinstance(each, Task)]
        errors = [each for each in outcomes if isinstance(each, OfficeError)]
        if not errors:
            app.say(done(after))
            return
        causes = [*([f"{done(after)} The rest was refused:"] if after else []), *(e.message for e in errors)]
        error = OfficeError(errors[0].code, "\n".join(causes), errors[0].fix)
        if failed:
            failed(error, [task for task in tasks if task.id not in {each.id for each in after}])
        else:
            app.fail(error)

    app.perform(doing, partial(actions.for_each, tasks, counting), report)


def cancel(app: PaneApp, tasks: list[Task]) -> None:
    def then() -> None:
        app.acted_on(tasks)
        act = partial(actions.cancel, app.office)
        _to_each(app, "Cancelling", tasks, act, lambda after: f"Cancelled {which(after)}.")

    live = sum(bool(task.live_run) for task in tasks)
    if not live:
        stops = ""
    elif len(tasks) == 1:
        stops = "Its run is stopped. "
    else:
        stops = "Live runs are stopped. "
    kept = "Its branch, thread and runs" if len(tasks) == 1 else "Their branches, threads and runs"
    keys, every = {task.key for task in tasks}, app.snapshot.tasks if app.snapshot else []
    children = [task.key for task in every if task.parent in keys and task.group is not Group.DONE]
    also = f" What belongs to it and has not landed is cancelled too: {listed(children)}." if children else ""
    message = _listed(tasks, "", f"{stops}{kept} are kept, and nothing is merged.{also}")
    app.confirm(f"Cancel {which(tasks)}?", message, then, danger=True)


def close(app: PaneApp, tasks: list[Task]) -> None:
    def then() -> None:
        app.acted_on(tasks)
        _to_each(app, "Closing", tasks, partial(accept, app.office), lambda after: f"Closed {which(after)}.")

    ids, every = {task.id for task in tasks}, app.snapshot.tasks if app.snapshot else []
    freed = [task.key for task in every if task.held and any(each.id in ids for each in task.blockers)]
    starts = f" {', '.join(freed)} will no longer wait for this, and may start a run." if freed else ""
    app.confirm(
        f"Accept {which(tasks)} as finished?", _listed(tasks, "", f"Nothing is merged.{starts}"), then
    )


def tell(app: PaneApp, task: Task) -> None:
    when = "once its present run ends" if task.live_run else "now"
    message = named(task, text(f"This costs a run, which starts {when}.", MUTED))
    send = partial(actions.tell, app.office, task)
    send_text(app, f"Tell {task.assignee}", message, send, f"Told {task.assignee} about {task.key}.")


def note(app: PaneApp, task: Task) -> None:
    message = named(task, text("A note is for people. It wakes nobody and costs nothing.", MUTED))
    send_text(app, "Leave a note", message, partial(actions.note, app.office, task), f"Noted on {task.key}.")


def reassign(app: PaneApp, tasks: list[Task]) -> None:
    agents = app.snapshot.agents if app.snapshot else []
    choices = [
        *(Choice(agent.name, agent.name, f"agent, {agent.status}") for agent in agents),
        Choice("me", "me", "by hand, in its own worktree"),
        Choice("no", "nobody", "leave it on the board"),
    ]
    after = [f"and {len(tasks) - 3} more"] if len(tasks) > 3 else []
    if any(task.live_run for task in tasks):
        after.append("Giving it to another stops its run.")
    message = _listed(tasks[:3], *after)
    current = tasks[0].assignee if len(tasks) == 1 else None
    app.pick(
        f"Assign {which(tasks)}", choices, partial(_assign, app, tasks), message=message, current=current
    )


def _assign(app: PaneApp, tasks: list[Task], to: str) -> None:
    def failed(error: OfficeError, refused: list[Task]) -> None:
        if error.code == "no-model":
            offer_a_way(app, error, partial(_assign, app, refused), to)
        else:
            app.fail(error)

    def done(after: list[Task]) -> str:
        return whose(after[0]) if len(after) == 1 else f"Assigned {which(after)}."

    app.acted_on(tasks)
    _to_each(
        app, "Assigning", tasks, lambda task: actions.assign(app.office, task, to, app.progress), done, failed
    )


def take(app: PaneApp, task: Task) -> None:
    work = partial(actions.take, app.office, task, app.progress)
    then = partial(app.perform, "Taking", work, lambda after: app.say(whose(after)))
    if task.live_run:
        message = named(task, "", f"The run of {task.assignee} is stopped. Its work so far is kept.")
        app.confirm(f"Take {task.key} by hand?", message, then)
    else:
        then()


def retry(app: PaneApp, tasks: list[Task]) -> None:
    (_retry if len(tasks) == 1 else retry_after_asking)(app, tasks)


def retry_after_asking(app: PaneApp, tasks: list[Task]) -> None:
    message = _listed(tasks, "", "Each continues its conversation, which costs a run.")
    app.confirm(f"Retry {counted(len(tasks), 'task')}?", message, partial(_retry, app, tasks))


def _retry(app: PaneApp, tasks: list[Task]) -> None:
    app.acted_on(tasks)
    act = partial(actions.retry, app.office)
    _to_each(app, "Retrying", tasks, act, lambda after: f"Retrying {which(after)}.")


def check(app: PaneApp, tasks: list[Task]) -> None:
    def ask(task: Task) -> Task:
        asking.ask_check(app.office, task, again=True)
        life.start(app.office)
        return task

    _to_each(app, "Asking", tasks, ask, lambda after: f"Asked for a check of {which(after)}.")


def unqueue(app: PaneApp, tasks: list[Task]) -> None:
    def withdraw(task: Task) -> Task:
        asking.unqueue(app.office, task.id, task.key)
        return task

    _to_each(app, "Asking", tasks, withdraw, lambda after: f"Took {which(after)} out of the queue.")


def switch_landing(app: PaneApp, tasks: list[Task]) -> None:
    def save(land: str, result: str) -> None:
        act = partial(filing.edit, app.office, land=land)
        _to_each(app, "Saving", tasks, act, lambda after: f"{which(after)} will {result}.")

    if all(task.land == "auto" for task in tasks):
        save("ask", "wait for you")
        return
    terms = (
        "A change then lands with nobody looking, once its check has passed and a review, which costs "
        "tokens, does not block. One that alters existing tests or .harness/ still waits for you."
    )
    then = partial(save, "auto", "land without asking, once it has passed")
    app.confirm(f"Let {which(tasks)} land without asking?", _listed(tasks, "", terms), then)

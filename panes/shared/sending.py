"""Dialogs that send something to a task, for every pane that steers one."""

from collections.abc import Callable, Sequence
from functools import partial

from office.base.errors import OfficeError
from office.base.text import counted
from office.tasks import actions, texts
from office.tasks.model import Task
from panes.shared.app import PaneApp
from panes.shared.look import BAD, STRONG, Cell, line, lines, text


def named(task: Task, *more: Cell) -> Cell:
    return lines([line((f"{task.key} {task.title}", STRONG)), *more])


def send_text(
    app: PaneApp,
    title: str,
    message: Cell,
    send: Callable[[str], object],
    done: str,
    *,
    value: str = "",
    multiline: bool = True,
    allow_empty: bool = False,
    check: Callable[[str], object] | None = texts.checked_message,
) -> None:
    """Ask for a text and send it. If that fails, the dialog comes back with the cause and what was typed."""

    def ask(typed: str, lead: Cell) -> None:
        app.ask(
            title,
            submit,
            message=lead,
            value=typed,
            multiline=multiline,
            allow_empty=allow_empty,
            check=check,
        )

    def submit(typed: str) -> None:
        def failed(error: OfficeError) -> None:
            ask(typed, lines([text(f"{error.message} {error.fix}", BAD), message]))

        app.perform("Sending", partial(send, typed), done, failed)

    ask(value, message)


def retry_all(app: PaneApp, tasks: Sequence[Task]) -> None:
    def report(outcomes: list[Task | OfficeError]) -> None:
        refusals = [outcome for outcome in outcomes if isinstance(outcome, OfficeError)]
        retried = f"Retrying {counted(len(outcomes) - len(refusals), 'task')}."
        if refusals:
            causes = "\n".join(refusal.message for refusal in refusals)
            app.fail(
                OfficeError(refusals[0].code, f"{retried} These were refused:\n{causes}", refusals[0].fix)
            )
        else:
            app.say(retried)

    app.confirm(
        f"Retry {counted(len(tasks), 'task')}?",
        lines([*map(named, tasks), "", "Each continues its conversation, which costs a run."]),
        lambda: app.perform("Retrying", partial(actions.retry_all, app.office, tasks), report),
    )

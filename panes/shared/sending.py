"""Dialogs that send something to a task, for every pane that steers one."""

from collections.abc import Callable
from functools import partial

from office.base.errors import OfficeError
from office.tasks import texts
from office.tasks.model import Task
from panes.shared.app import PaneApp
from panes.shared.theme import BAD, STRONG, Cell, line, lines, text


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

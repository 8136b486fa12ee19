"""The dialogs that change what a task says."""

from collections.abc import Callable
from functools import partial

from office.base.text import start_of
from office.paperclip.models import PRIORITIES
from office.tasks import filing, texts
from office.tasks.lookup import get_task
from office.tasks.model import Task
from panes.shared.app import PaneApp
from panes.shared.dialogs import Choice
from panes.shared.sending import send_text
from panes.shared.theme import MUTED, text


def edit(app: PaneApp, task: Task) -> None:
    def choose_field(whole: Task) -> None:
        values = {
            "title": whole.title,
            "description": whole.description,
            "blockers": " ".join(blocker.key for blocker in whole.blockers),
            "verify": whole.verify or "",
        }
        choices = [Choice(field, field, start_of(value, 200)) for field, value in values.items()]
        app.pick(f"Edit {task.key}", choices, lambda field: _edit_field(app, task, field, values[field]))

    # A list holds only the start of a long description, and saving that would lose the rest.
    app.perform("Loading", partial(get_task, app.office, task.id), choose_field)


def _edit_field(app: PaneApp, task: Task, field: str, value: str) -> None:
    office, joined = app.office, str if "\n" in value else texts.joined_commands
    savers: dict[str, tuple[Callable[[str], Task], str]] = {
        "title": (lambda typed: filing.edit(office, task, title=typed), ""),
        "description": (lambda typed: filing.edit(office, task, description=typed), "This wakes nobody."),
        "blockers": (lambda typed: filing.edit(office, task, blockers=[typed]), "Keys, with spaces between."),
        "verify": (
            lambda typed: filing.edit(office, task, verify=joined(typed)),
            "The gate runs this command.",
        ),
    }
    save, hint = savers[field]
    send_text(
        app,
        f"Edit the {field} of {task.key}",
        text(hint, MUTED),
        save,
        f"Saved the {field} of {task.key}.",
        value=value,
        multiline=field in ("description", "verify") or "\n" in value,
        allow_empty=field != "title",
        check=None,
    )


def prioritise(app: PaneApp, task: Task) -> None:
    def save(priority: str) -> None:
        work = partial(filing.edit, app.office, task, priority=priority)
        app.perform("Saving", work, f"{task.key} has {priority} priority.")

    choices = [Choice(priority, priority) for priority in PRIORITIES]
    app.pick(f"Priority of {task.key}", choices, save, current=task.priority)

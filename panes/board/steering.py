"""The dialogs behind Board's keys. Each is given its task once, and acts on that one whatever moves."""

from collections.abc import Callable
from functools import partial

from office.base.errors import OfficeError
from office.paperclip.models import PRIORITIES
from office.tasks import actions, filing, texts
from office.tasks.lookup import get_task
from office.tasks.model import Task
from panes.shared.app import PaneApp
from panes.shared.dialogs import Choice
from panes.shared.look import MUTED, text
from panes.shared.no_model import offer_a_way
from panes.shared.sending import named, send_text
from panes.shared.states import whose


def cancel(app: PaneApp, task: Task) -> None:
    stops = "Its run is stopped. " if task.live_run else ""
    app.confirm(
        f"Cancel {task.key}?",
        named(task, "", f"{stops}Its branch, thread and runs are kept, and nothing is merged."),
        lambda: app.perform(
            "Cancelling", partial(actions.cancel, app.office, task), f"Cancelled {task.key}."
        ),
        danger=True,
    )


def tell(app: PaneApp, task: Task) -> None:
    when = "once its present run ends" if task.live_run else "now"
    message = named(task, text(f"This costs a run, which starts {when}.", MUTED))
    send = partial(actions.tell, app.office, task)
    send_text(app, f"Tell {task.assignee}", message, send, f"Told {task.assignee} about {task.key}.")


def note(app: PaneApp, task: Task) -> None:
    message = named(task, text("A note is for people. It wakes nobody and costs nothing.", MUTED))
    send_text(app, "Leave a note", message, partial(actions.note, app.office, task), f"Noted on {task.key}.")


def edit(app: PaneApp, task: Task) -> None:
    def choose_field(whole: Task) -> None:
        values = {
            "title": whole.title,
            "description": whole.description,
            "blockers": " ".join(blocker.key for blocker in whole.blockers),
            "verify": whole.verify or "",
        }
        choices = [Choice(field, field, value[:200]) for field, value in values.items()]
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


def reassign(app: PaneApp, task: Task) -> None:
    agents = app.snapshot.agents if app.snapshot else []
    choices = [
        *(Choice(agent.name, agent.name, f"agent, {agent.status}") for agent in agents),
        Choice("me", "me", "by hand, in its own worktree"),
        Choice("no", "nobody", "leave it on the board"),
    ]
    message = named(task, *(["Giving it to another stops its run."] if task.live_run else []))
    app.pick(
        f"Assign {task.key}", choices, partial(_assign, app, task), message=message, current=task.assignee
    )


def take(app: PaneApp, task: Task) -> None:
    work = partial(actions.take, app.office, task, app.progress)
    then = partial(app.perform, "Taking", work, lambda after: app.say(whose(after)))
    if task.live_run:
        message = named(task, "", f"The run of {task.assignee} is stopped. Its work so far is kept.")
        app.confirm(f"Take {task.key} by hand?", message, then)
    else:
        then()


def _assign(app: PaneApp, task: Task, to: str) -> None:
    def failed(error: OfficeError) -> None:
        if error.code == "no-model":
            offer_a_way(app, error, partial(_assign, app, task), to)
        else:
            app.fail(error)

    work = partial(actions.assign, app.office, task, to, app.progress)
    app.perform("Assigning", work, lambda after: app.say(whose(after)), failed)


def retry(app: PaneApp, task: Task) -> None:
    app.perform("Retrying", partial(actions.retry, app.office, task), f"Retrying {task.key}.")

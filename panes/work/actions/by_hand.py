"""Resolving a change's conflicts in the editor, and trying the change out."""

from functools import partial
from typing import TYPE_CHECKING

from panes.shared.dialogs import Choice
from panes.shared.theme import GOOD, MUTED, WARN
from panes.work.actions import needs

if TYPE_CHECKING:
    from office.git.rebasing import Side, Unresolved
    from office.landing.resolving import Resolution
    from office.records.previews import Preview
    from office.tasks.model import Task
    from panes.work.app import WorkPane


def why_not_resolve(app: "WorkPane") -> str | None:
    if reason := needs.open_change(app) or needs.idle(app):
        return reason
    return None if app.shown.facts.resolving else needs.conflicts(app)


def resolve(app: "WorkPane") -> None:
    from office.landing.resolving import give_up

    task = app.chosen

    def decided(go_on: bool) -> None:
        if go_on:
            _carry_on(app, task)
        else:
            app.perform("Giving up", partial(give_up, app.office, task.id), f"{task.key} is as it was.")

    if not app.shown.facts.resolving:
        _carry_on(app, task)
        return
    choices = [
        Choice(True, "carry on", "with the next conflict"),
        Choice(False, "give up", "throw away what you have resolved so far"),
    ]
    app.pick(f"You have begun to resolve {task.key}", choices, decided)


def _carry_on(
    app: "WorkPane",
    task: "Task",
    chosen: "tuple[str, Side] | None" = None,
    edited: "Unresolved | None" = None,
) -> None:
    from office.keeper import life
    from office.landing.resolving import carry_on

    def work() -> "Resolution":
        found = carry_on(app.office, task, chosen)
        if not found.left:
            life.start_quietly(app.office)
        return found

    def stopped(found: "Resolution") -> None:
        if not found.left:
            app.say(f"{task.key} is resolved at {found.commit[:12]}.")
        elif not (first := found.left[0]).line:
            _choose_side(app, task, first.path)
        elif first == edited or _edit(app, found):
            again = app.key_of("work.resolve")
            app.say(f"{first.path} is not resolved yet. {again} carries on, or gives up.", WARN)
        else:
            _carry_on(app, task, edited=first)

    app.perform("Rebasing", work, stopped)


def _edit(app: "WorkPane", found: "Resolution") -> int:
    """The editor's exit status."""
    from office.base.editor import editor_command
    from panes.shared.suspend import run_program

    path, line = found.left[0]
    return run_program(app, editor_command(f"./{path}", line), found.folder)


def _choose_side(app: "WorkPane", task: "Task", path: str) -> None:
    choices: list[Choice[Side]] = [
        Choice("task", task.key, "as the task has it"),
        Choice("base", app.office.base, "as the base has it"),
    ]
    message = f"{path} has no lines to edit. If the side that you take has deleted it, it goes."
    app.pick("Which side?", choices, lambda side: _carry_on(app, task, (path, side)), message=message)


def start_preview(app: "WorkPane") -> None:
    from office.adoption.run_command import detect_run
    from office.config.project import set_value
    from office.keeper import life
    from office.landing.views import worktree_to_try
    from office.workspace import previews

    task = app.chosen
    worktree = worktree_to_try(app.office, task)

    def work(command: str) -> "Preview | None":
        if command:
            set_value(app.office.folder, "run", command)
        previews.start(app.office, task.id, task.key, worktree)
        life.start_quietly(app.office)  # It ends the preview with the task.
        return previews.once_listening(app.office, task.id, app.jobs.closing)

    def started(preview: "Preview | None") -> None:
        if preview:
            output = f" Its output is in {preview.log}" if preview.log else ""
            if preview.address:
                style = GOOD
            elif preview.running or preview.status == 0:
                style = MUTED
            else:
                style = WARN
            app.say(f"{task.key} {preview.text}{'.' * bool(output)}{output}", style)

    def start(command: str = "") -> None:
        app.perform(f"Starting {task.key}", partial(work, command), started)

    if app.office.config.run.strip():
        start()
    else:
        message = (
            "It runs in the change's worktree, finds its port in $PORT, and is kept as the option `run`."
        )
        app.ask("Which command starts this project?", start, message=message, value=detect_run(worktree))


def why_not_stop_preview(app: "WorkPane") -> str | None:
    return needs.change(app) or (None if app.shown.previews else "No change is being tried.")


def stop_preview(app: "WorkPane") -> None:
    from office.workspace import previews

    every = app.shown.previews

    def stop(task_id: str) -> None:
        app.perform(
            "Stopping", partial(previews.stop, app.office, task_id), f"{every[task_id][0]} is stopped."
        )

    if app.chosen.id in every:
        stop(app.chosen.id)
    else:
        app.pick("Stop which?", [Choice(name, key, how) for name, (key, how, _) in every.items()], stop)

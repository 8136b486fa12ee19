"""In a task's worktree: a person's own programs, committing what was left, and removing it."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from office.base.text import counted
from panes.shared.theme import BAD, WARN, lines, text
from panes.work.actions import needs

if TYPE_CHECKING:
    from office.landing.clean_up import Losses
    from panes.work.app import WorkPane


def shell(app: "WorkPane") -> None:
    from office.landing.views import shell_command

    _run(app, shell_command())


def lazygit(app: "WorkPane") -> None:
    from office.landing.views import lazygit_command

    _run(app, lazygit_command())


def editor(app: "WorkPane") -> None:
    from office.base.editor import editor_command

    view, worktree = app.change_tab.view, app.shown.change.worktree
    if view.file and view.current and worktree and (worktree / view.file.path).is_file():
        _run(app, editor_command(f"./{view.file.path}", view.current.new or view.current.old))
    else:
        _run(app, editor_command("."))


def _run(app: "WorkPane", argv: Sequence[str]) -> None:
    from office.landing.views import require_worktree, visitor_environment
    from panes.shared.suspend import run_program

    worktree = require_worktree(app.office, app.chosen)
    if status := run_program(app, argv, worktree, visitor_environment(app.office, worktree)):
        app.say(f"It ended with exit status {status}.", WARN)
    app.performed()


def why_not_commit(app: "WorkPane") -> str | None:
    return needs.change(app) or needs.idle(app) or needs.uncommitted_files(app)


def commit(app: "WorkPane") -> None:
    from office.gate.change import commit_leftovers
    from office.git.changes import listed

    task, paths = app.chosen, [file.path for file in app.shown.change.uncommitted]

    def make(message: str) -> None:
        work = partial(commit_leftovers, app.office, task, message)
        app.perform("Committing", work, lambda sha: app.say(f"Committed {sha[:12]}."))

    title = f"Commit {counted(len(paths), 'file')} of {task.key}"
    app.ask(title, make, message=listed(paths), value=task.title)


def why_not_discard(app: "WorkPane") -> str | None:
    if reason := app.why_offline() or needs.change(app) or needs.idle(app):
        return reason
    return None if app.chosen.tip and app.chosen.status != "cancelled" else needs.worktree(app)


def discard(app: "WorkPane") -> None:
    from office.landing.clean_up import clean_up, losses
    from office.tasks.lookup import get_task

    task, branch = app.chosen, app.shown.change.branch

    def offer(lost: "Losses") -> None:
        fate = "stays" if task.status == "cancelled" else "goes with it"
        said = [text(f"The branch {branch} {fate}."), text("")]
        for kind, names in (("unmerged commits", lost.commits), ("uncommitted files", lost.files)):
            if names:
                said.append(text(f"These {kind} are lost for good:", f"bold {BAD}"))
                said += (text(f"  {name}") for name in names)
        said += [] if lost else [text("No commit and no uncommitted file is lost. Ignored files go too.")]

        def work() -> None:
            clean_up(app.office, get_task(app.office, task.id), lost)

        then = partial(app.perform, "Removing", work, f"The worktree of {task.key} is removed.")
        app.confirm(f"Discard the worktree of {task.key}?", lines(said), then, danger=bool(lost))

    app.perform("Looking", partial(losses, app.office, task), offer)

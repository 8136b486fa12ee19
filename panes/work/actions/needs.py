"""Why a key cannot act now. What may be done with a task comes from `office.status`."""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from office.status.actions import Action
    from panes.work.app import WorkPane

WhyNot = Callable[["WorkPane"], str | None]


def change(app: "WorkPane") -> str | None:
    """For an action that needs only git and the records."""
    if app.data:
        return None
    return app.unloadable.message if app.unloadable else app.why_no_task() or "Still loading."


def open_change(app: "WorkPane") -> str | None:
    if app.data and app.data.change.receipt:
        return f"{app.data.task.key} is merged already."
    return change(app)


def diff(app: "WorkPane") -> str | None:
    return change(app) or (None if app.change_tab.view.diff.files else "There is no diff.")


def whole_change(app: "WorkPane") -> str | None:
    return change(app) or (
        None if app.shown.scope.kind == "whole" else "That needs the whole change. Press Esc."
    )


def conflicts(app: "WorkPane") -> str | None:
    if app.data and not app.data.change.conflicts:
        return f"{app.data.task.key} has no conflict with {app.data.change.base}."
    return change(app)


def tried(app: "WorkPane") -> bool:
    return app.data is not None and app.data.task.id in app.data.previews


def worktree(app: "WorkPane") -> str | None:
    if app.data and not app.data.change.worktree:
        return f"{app.data.task.key} has no worktree on this machine."
    return change(app)


def uncommitted_files(app: "WorkPane") -> str | None:
    return change(app) or (None if app.shown.change.uncommitted else "Nothing is uncommitted.")


def idle(app: "WorkPane") -> str | None:
    return f"{app.chosen.key} has a live run." if app.chosen.live_run else None


def allowed(action: "Action") -> WhyNot:
    def ask(app: "WorkPane") -> str | None:
        if reason := app.why_no_task():
            return reason
        from office.status.actions import why_not

        return why_not(app.chosen, action)

    return ask

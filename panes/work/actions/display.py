"""How much of a change is shown, and in which layout."""

from functools import partial
from typing import TYPE_CHECKING

from panes.shared.theme import MUTED
from panes.work.actions import needs

if TYPE_CHECKING:
    from panes.work.app import WorkPane

CONTEXTS = (3, 10, 30, 100)


def toggle_side_by_side(app: "WorkPane") -> None:
    app.side_by_side = not app.in_halves
    app.say("Side by side." if app.side_by_side else "One above the other.", MUTED)
    app.load()


def change_context(app: "WorkPane", step: int) -> None:
    app.context = CONTEXTS[max(0, min(CONTEXTS.index(app.context) + step, len(CONTEXTS) - 1))]
    app.change_tab.view.hold_on_to_change()
    app.say(f"{app.context} lines around each change.", MUTED)
    app.load()


def toggle_lead(app: "WorkPane") -> None:
    from office.landing.views import Scope

    app.whole_lead = not app.whole_lead
    app.set_scope(Scope())
    app.change_tab.view.go_to(0)


def why_not_mark_viewed(app: "WorkPane") -> str | None:
    return needs.diff(app) or needs.whole_change(app)


def mark_viewed(app: "WorkPane") -> None:
    """The file folds away, and the cursor goes on to the next that is not viewed."""
    from office.landing import viewed

    data, view = app.shown, app.change_tab.view
    files, marks = view.diff.files, app.change_tab.marked
    at = files.index(view.file) if view.file else 0
    path = files[at].path
    marks[path] = now_viewed = not marks.get(path, path in view.diff.viewed)
    rest = [*range(at + 1, len(files)), *range(at)]
    unviewed = [it for it in rest if not marks.get(files[it].path, files[it].path in view.diff.viewed)]
    view.go_to(view.diff.file_rows[unviewed[0] if now_viewed and unviewed else at], above=0)
    if now_viewed and not unviewed:
        app.say("Every file is viewed.")
    work = partial(viewed.mark_viewed, app.office, data.task, data.change, path, now_viewed)
    app.jobs.start(work, lambda _: app.load(), app.fail)


def why_not_show_output(app: "WorkPane") -> str | None:
    if reason := needs.change(app):
        return reason
    return None if app.shown.at_gate or app.shown.facts.output.rows else "No check has printed anything."


def show_output(app: "WorkPane") -> None:
    app.tabs.show("merge")
    app.merge_tab.go_to_output()

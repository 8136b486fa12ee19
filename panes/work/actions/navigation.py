"""Choosing what is read: a task, a part of its change, a place in the diff."""

from typing import TYPE_CHECKING, Literal

from office.base.text import counted
from panes.shared.dialogs import Choice
from panes.shared.table import Heading, Table
from panes.shared.theme import MUTED, STRONG, WARN, line
from panes.work.actions import needs

if TYPE_CHECKING:
    from panes.work.app import WorkPane

Stop = Literal["hunk", "file", "remark"]
Part = Literal["new", "uncommitted", "conflicts"]


def why_not_choose_task(app: "WorkPane") -> str | None:
    if app.snapshot:
        return None if app.snapshot.tasks else "There are no tasks in this project."
    return app.why_offline()


def choose_task(app: "WorkPane") -> None:
    from panes.shared.states import state_line

    tasks = sorted(
        app.snapshot.tasks if app.snapshot else [], key=lambda task: not (task.has_commits or task.attempts)
    )
    choices = [Choice(it.id, line((it.key, STRONG), "  ", state_line(it.state)), it.title) for it in tasks]
    app.pick("Tasks", choices, app.choose, current=app.chosen_task.id if app.chosen_task else None)


def jump(app: "WorkPane", to: Stop, step: int) -> None:
    view = app.change_tab.view
    stops, what, above = {
        "hunk": (view.diff.hunk_rows, "hunk", 1),
        "file": (view.diff.file_rows, "file", 0),
        "remark": (view.diff.remark_rows, "finding or comment", 4),
    }[to]
    app.tabs.show("change")
    if not view.jump(stops, step, above):
        app.say(f"There is no {what} {'below' if step > 0 else 'above'}.", MUTED)


def choose_file(app: "WorkPane") -> None:
    view = app.change_tab.view

    def go(at: int) -> None:
        app.tabs.show("change")
        view.go_to(view.diff.find(diff.files[at].path, diff.rows[diff.file_rows[at]]) or 0, above=0)

    diff, choices = view.diff, []
    for at, file in enumerate(diff.files):
        letter, path, size = app.change_tab.file_cells(file, room=50)
        choices.append(Choice(at, line(letter, " ", size), path))
    app.pick("Files", choices, go, current=view.current.file if view.current else None)


def can_open(app: "WorkPane") -> bool:
    return app.tabs.active == "review" or isinstance(app.main_screen.focused, Table)


def why_not_open(app: "WorkPane") -> str | None:
    if isinstance(focused := app.main_screen.focused, Table):
        return None if focused.current else "This list is empty."
    return None if app.review_tab.remark else "This line is of no finding."


def open_item(app: "WorkPane") -> None:
    from office.landing.views import Scope

    focused, commit = app.main_screen.focused, app.change_tab.commits.current
    if focused in (app.change_tab.tasks, app.merge_tab.queue) and isinstance(focused, Table):
        assert focused.current
        app.choose(focused.current.id)
    elif focused is app.change_tab.commits and commit:
        app.set_scope(Scope("commit", commit.sha))
    elif focused is app.review_tab and app.review_tab.remark:
        app.set_scope(Scope())
        app.change_tab.go_to_remark(app.review_tab.remark)
    app.tabs.show("change")
    app.main_screen.set_focus(app.change_tab.view)


def choose_part(app: "WorkPane") -> None:
    from office.landing.views import Scope

    data = app.shown
    change = data.change
    choices: list[Choice[Scope] | Heading] = [Choice(Scope(), "all", "the whole change")]
    if data.facts.looked_before:
        choices.append(Choice(Scope("new"), "new", "what changed since you last looked"))
    if change.conflicts:
        choices.append(Choice(Scope("conflicts"), "conflicts", f"with {change.base}"))
    if change.uncommitted:
        choices.append(Choice(Scope("uncommitted"), "uncommitted", counted(len(change.uncommitted), "file")))
    choices += (
        Choice(Scope("commit", it.sha), line((it.sha[:7], WARN)), it.subject) for it in change.commits
    )
    app.pick("Commits", choices, app.set_scope, current=data.scope)


def why_not_since(app: "WorkPane") -> str | None:
    if reason := needs.open_change(app):
        return reason
    return None if app.shown.facts.looked_before else "You looked at no earlier state of it."


def toggle_part(app: "WorkPane", kind: Part) -> None:
    from office.landing.views import Scope

    app.set_scope(Scope() if app.shown.scope.kind == kind else Scope(kind))

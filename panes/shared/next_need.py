"""Going to the next task that needs the person: in this project, then in their others."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from office.context import open_office
from office.session import navigate
from office.status.feed import current
from office.status.overview import Overview, Survey, offices, wake
from office.tasks.chosen import choose
from office.tasks.lookup import get_task
from office.tasks.model import Task
from panes.shared.theme import MUTED, WARN

if TYPE_CHECKING:
    from panes.shared.app import PaneApp


def go_to_next_need(app: "PaneApp") -> None:
    if app.snapshot:
        _go_on_from(app, app.snapshot.needs_you)
    else:  # This pane does not follow the tasks.
        app.perform("Looking", lambda: current(app.office).needs_you, partial(_go_on_from, app))


def _go_on_from(app: "PaneApp", own: list[Task]) -> None:
    ids = [task.id for task in own]
    after = ids.index(app.chosen_task.id) + 1 if app.chosen_task and app.chosen_task.id in ids else 0

    def go_on(others: list[Overview]) -> None:
        place = next((each for each in others if each.needs_you), None)
        if place and not app.alone:
            app.perform(f"Going to {place.project}", partial(_switch_to, place))
            return
        if own:
            _show(app, own[0])
        unknown = [each.project for each in others if each.needs_you is None]
        if place:
            app.say(f"{place.project} needs you too. Run: office attach {place.session}", WARN)
        elif unknown:
            app.say(f"Not known for {', '.join(unknown)}. The switcher says why.", WARN)
        elif len(own) < 2:
            app.say("Nothing else needs you." if own else "Nothing needs you, in any project.", MUTED)

    if own[after:]:
        _show(app, own[after])
    else:
        app.perform("Looking at your other projects", partial(_others, app.office.folder), go_on)


def _show(app: "PaneApp", task: Task) -> None:
    app.choose(task.id)
    if app.pane_name != "board" and not (app.pane_name == "work" and (task.has_commits or task.attempts)):
        app.go_to("board")


def _others(here: Path) -> list[Overview]:
    """Starting after this one, so that the key goes round them all."""
    every = [each for each in offices() if each.state != "folder gone"]
    at = next((at for at, each in enumerate(every) if each.folder == str(here)), -1)
    return Survey().look([*every[at + 1 :], *every[: max(at, 0)]])


def _switch_to(place: Overview) -> None:
    assert place.folder and place.needs_you
    office = open_office(folder := Path(place.folder), start_server=False)
    choose(office, get_task(office, place.needs_you[0].key).id)
    office.disconnect()
    wake(folder)
    navigate.go_to(folder, "board")
    navigate.attach(folder)

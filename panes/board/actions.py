"""Board's keys: its own, and those that it shares with other panes."""

from functools import partial
from typing import TYPE_CHECKING, cast

from textual.binding import Binding

from office.base.text import counted
from office.tasks.model import Task
from office.tasks.state import State
from panes.board.render import next_steps
from panes.shared import task_actions as on_task
from panes.shared.app import PaneApp
from panes.shared.keys import action
from panes.shared.theme import MUTED, STRONG, lines, text

if TYPE_CHECKING:
    from office.landing.push import Outgoing
    from panes.board.app import BoardPane


def _why_no_task(pane: "BoardPane") -> str | None:
    return None if pane.task_in_hand else "There is no task here."


def _why_no_office(pane: PaneApp) -> str | None:
    return None if pane.local and pane.local.office else pane.why_offline()


def _is_next_step(name: str, pane: PaneApp) -> bool:
    task = pane.task_in_hand
    return task is not None and not pane.marked_tasks and name in dict(next_steps(task))


def _shared(declared: on_task.TaskAction) -> Binding:
    """In the footer while it is what the task needs, or what the marked ones can take."""

    def matters(pane: PaneApp) -> bool:
        return (declared.takes_several and bool(pane.marked_tasks)) or _is_next_step(declared.name, pane)

    return declared.key("board", footer=matters)


def _ready(pane: PaneApp) -> list[Task]:
    return [task for task in pane.snapshot.needs_you if task.state is State.READY] if pane.snapshot else []


def _merge_all(pane: PaneApp) -> None:
    from panes.shared.approval import approve

    approve(pane, _ready(pane))


def _fold(pane: "BoardPane") -> None:
    pane.fold()


def _search(pane: "BoardPane") -> None:
    from office.tasks.lookup import search

    def find(words: str) -> None:
        work = partial(search, pane.office, words)
        pane.perform("Searching", work, lambda ids: pane.show_found((words, ids)))

    pane.ask("Search", find, message="Words from a title, a description or a thread.")


def _show_timeline(pane: "BoardPane") -> None:
    from office.records.timeline import entries
    from panes.board.timeline import TimelineDialog

    pane.perform(
        "Loading",
        partial(entries, pane.office.store),
        lambda found: pane.open_dialog(TimelineDialog(found, pane.away_since), pane.choose),
    )


def _sync(pane: PaneApp) -> None:
    from office.landing.sync import sync

    work = partial(sync, pane.office, pane.progress)
    pane.perform("Syncing", work, lambda synced: pane.say("\n".join([synced.text, *synced.notes])))


def _push(pane: PaneApp) -> None:
    from office.landing.push import outgoing, push

    def ask(going: "Outgoing") -> None:
        if not going.commits:
            pane.say(f"{going.text}.", MUTED)
            return
        work = partial(push, pane.office, going)
        pane.confirm(
            f"Push {counted(len(going.commits), 'commit')} of {going.base} to {going.upstream.name}?",
            lines([text(going.size, STRONG), "", *going.lines()]),
            lambda: pane.perform("Pushing", work, lambda pushed: pane.say(pushed.text)),
        )

    pane.perform("Looking at the upstream", partial(outgoing, pane.office, pane.progress), ask)


def _standing(pane: PaneApp) -> tuple[int, int]:
    standing = cast("BoardPane", pane).standing
    return (standing.ahead, standing.behind) if standing else (0, 0)


KEYS = [
    _shared(on_task.ANSWER),
    _shared(on_task.PLAN),
    action(
        "board.work",
        "w",
        "Work",
        "Read and merge the change, in Work.",
        partial(PaneApp.go_to, pane="work"),
        footer=partial(_is_next_step, "work"),
    ),
    *map(_shared, (on_task.MERGE, on_task.ASSIGN, on_task.RETRY, on_task.CANCEL, on_task.UNQUEUE)),
    *map(_shared, (on_task.CHECK, on_task.TELL, on_task.TAKE, on_task.CLOSE, on_task.LAND)),
    *map(_shared, (on_task.NOTE, on_task.EDIT, on_task.PRIORITY)),
    action(
        "board.merge_all",
        "M",
        "Merge all",
        "Approve every change that is ready, after a look at the list.",
        _merge_all,
        why_not=lambda pane: pane.why_offline() or (None if _ready(pane) else "No change is ready to merge."),
        footer=lambda pane: len(_ready(pane)) > 1 and not pane.marked_tasks,
    ),
    on_task.retry_all_key("board"),
    action(
        "board.push",
        "P",
        "Push",
        "Push the base to its upstream, after showing what will go.",
        _push,
        why_not=PaneApp.why_offline,
        footer=lambda pane: _standing(pane)[0] > 0,
    ),
    action(
        "board.sync",
        "u",
        "Sync",
        "Fetch, and bring the base up to its upstream.",
        _sync,
        why_not=PaneApp.why_offline,
        footer=lambda pane: _standing(pane)[1] > 0,
    ),
    action("board.new", "n", "New", "File a new task.", partial(PaneApp.go_to, pane="new")),
    action(
        "board.open",
        "enter",
        "Open",
        "Open the task: its whole description, thread and runs.",
        lambda pane: pane.open_task(),
        why_not=_why_no_task,
        footer=lambda pane: pane.tasks.has_focus,
    ),
    action(
        "board.mark",
        "space",
        "Mark",
        "Mark the task, or unmark it. Keys then act on all that are marked.",
        lambda pane: pane.mark(whole_section=False),
        why_not=_why_no_task,
        footer=lambda pane: pane.tasks.has_focus,
    ),
    action(
        "board.mark_group",
        "asterisk",
        "Mark group",
        "Mark all that are shown under this heading.",
        lambda pane: pane.mark(whole_section=True),
        why_not=_why_no_task,
        footer=False,
    ),
    action(
        "board.fold",
        "z",
        "Fold",
        "Fold the tasks under a parent away, or show them again.",
        _fold,
        why_not=lambda pane: None if pane.parent_in_hand else "This task has no parent and no children.",
        footer=lambda pane: pane.tasks.has_focus,
    ),
    action(
        "board.timeline",
        "E",
        "Timeline",
        "Show what has happened: checks, send-backs, landings.",
        _show_timeline,
        why_not=_why_no_office,
        footer=False,
    ),
    action(
        "board.search",
        "s",
        "Search",
        "Search titles, descriptions and threads.",
        _search,
        why_not=PaneApp.why_offline,
        footer=False,
    ),
]

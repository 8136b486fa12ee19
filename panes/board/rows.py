"""Tasks as the lines of the list."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from textual.content import Content

from office.base.clock import duration, now
from office.tasks.model import Task
from office.tasks.state import Group, State
from panes.shared.look import BAD, INFO, MUTED, WARN, Cell, line
from panes.shared.states import state_line
from panes.shared.table import Column, Heading

_PRIORITY_SIGNS = {"critical": ("▲▲ ", BAD), "high": ("▲ ", WARN), "low": ("▽ ", MUTED)}
_GROUP_STYLES = {Group.NEEDS_YOU: WARN, Group.IN_PROGRESS: INFO}


def columns(tasks: Iterable[Task]) -> list[Column]:
    newest = max(tasks, key=lambda task: len(task.key), default=None)
    return [
        Column(width=line(newest.key).cell_length if newest else 0),
        Column(),
        Column(width=11, hide_below=70),
        Column(width=19),
        Column(width=10, hide_below=96),
        Column(width=3, right=True, hide_below=82),
    ]


def grouped(tasks: Sequence[Task], spaced: bool) -> list[Task | Heading]:
    rows: list[Task | Heading] = []
    for group, members in groupby(tasks, lambda task: task.group):
        found = list(members)
        style = f"bold {_GROUP_STYLES.get(group, '')}"
        rows += [Heading("")] if spaced and rows else []
        rows += [Heading(line((group.value, style), (f"  {len(found)}", MUTED))), *found]
    return rows


def cells(task: Task) -> list[Cell]:
    finished = task.group is Group.DONE
    priority = ("", "") if finished else _PRIORITY_SIGNS.get(task.priority, ("", ""))
    clash = ("conflicts: ", BAD) if task.conflicts and task.state is not State.CONFLICTS else ""
    since = task.live_run.created_at if task.live_run else task.updated_at
    return [
        line((task.key, MUTED)),
        line(priority, clash, (task.title, MUTED if finished else "")),
        line(("cancelled" if task.state is State.GONE else task.status_word, MUTED)),
        state_cell(task),
        task.assignee,
        line((duration((now() - since).total_seconds()), MUTED)),
    ]


def state_cell(task: Task) -> Content:
    if task.state is State.WAITING:
        waited_for = ", ".join(blocker.key for blocker in task.blockers if not blocker.resolved)
        return state_line(task.state, f"waits for {waited_for}")
    return state_line(task.state, task.reason if task.state is State.TODO else "")


def searched(task: Task) -> str:
    """What the filter looks at."""
    words = (task.key, task.title, task.status_word, task.state, task.group, task.assignee, task.priority)
    return " ".join(words) + (" conflicts" if task.conflicts else "")

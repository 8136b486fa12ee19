"""Tasks as the lines of the list."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

from textual.content import Content

from office.base.clock import duration, now
from office.tasks.model import Task
from office.tasks.state import Group, State
from panes.board.tree import Tree
from panes.shared.states import QUEUE, section, state_line
from panes.shared.table import Column, Heading
from panes.shared.theme import ACCENT, BAD, GOOD, INFO, MUTED, WARN, Cell, fitted, line, line_counts

if TYPE_CHECKING:
    from office.costs.limits import BudgetUse
    from office.status.at_work import AtWork

NEW_SIGN = ("•", f"bold {ACCENT}")
_PRIORITY_SIGNS = {"critical": ("▲▲ ", BAD), "high": ("▲ ", WARN), "low": ("▽ ", MUTED)}
_SECTION_STYLES = {Group.NEEDS_YOU.value: WARN, QUEUE: GOOD, Group.IN_PROGRESS.value: INFO}
_LEAST_NOTE = 10


@dataclass
class Rows:
    """Lays the tasks out. The state leads, and a note takes what the title leaves."""

    columns: list[Column] = field(default_factory=lambda: _columns(0, 0, 0))
    at_work: Mapping[str, "AtWork"] = field(default_factory=dict)
    family_costs: Mapping[str, "BudgetUse"] = field(default_factory=dict)
    tree: Tree = field(default_factory=Tree)
    _longest_title: int = 0

    def fit(self, tasks: Sequence[Task]) -> None:
        open_tasks = [task for task in tasks if task.group is not Group.DONE]
        self._longest_title = max((self._title(task).cell_length for task in open_tasks), default=0)
        self.columns = _columns(
            line(max((task.key for task in tasks), key=len, default="")).cell_length,
            max((len(state.value) + 2 for state in {task.state for task in tasks}), default=0),
            max((line(name).cell_length for name in {_who(task) for task in tasks}), default=0),
        )

    def cells(self, task: Task, width: int, marked: bool, new: bool) -> list[Cell]:
        shown = [column for column in self.columns if width >= column.hide_below]
        room = width - sum((column.width or 0) + 2 for column in shown)
        since = task.live_run.started_at or task.live_run.created_at if task.live_run else task.updated_at
        sign: str | tuple[str, str] = " "
        if marked:
            sign = ("+", f"bold {ACCENT}")
        elif new:
            sign = NEW_SIGN
        return [
            line(sign, (task.key, f"bold reverse {ACCENT}" if marked else MUTED)),
            state_line(task.state),
            self._title_and_note(task, room),
            line((_who(task), "" if task.assignee else MUTED)),
            line((duration((now() - since).total_seconds()), MUTED)),
        ]

    def searched(self, task: Task) -> str:
        """What the filter looks at: all that the row shows, and a little more."""
        words = (task.key, task.title, task.state, section(task), _who(task), task.priority, task.status_word)
        return " ".join((*words, self._note(task).plain, self._figures(task).plain))

    def _title_and_note(self, task: Task, room: int) -> Content:
        title, note, figures = self._title(task), self._note(task), self._figures(task)
        room -= figures.cell_length
        # What changes by the second, or will go wrong, is worth the end of a long title.
        urgent = figures or task.place or task.activity or task.overlaps
        kept = min(note.cell_length, max(_LEAST_NOTE, room // 3)) + 2 if urgent and note else 0
        start = min(max(title.cell_length, min(self._longest_title, room // 2)), room - kept)
        if note and room - start - 2 >= min(note.cell_length, _LEAST_NOTE):
            title = line(fitted(title, start), "  ", note)
        return line(fitted(title, room), figures)

    def _title(self, task: Task) -> Content:
        branch = (self.tree.branch(task), MUTED)
        if task.group is Group.DONE:
            return line(branch, (task.title, MUTED))
        return line(branch, _PRIORITY_SIGNS.get(task.priority, ""), task.title)

    def _note(self, task: Task) -> Content:
        if work := self.at_work.get(task.id) if task.state is State.RUNNING else None:
            words = work.doing
        elif task.place:
            words = f"{task.place}. {task.activity.text if task.activity else 'in the queue'}"
        elif task.state is State.UNDER_WAY and task.plan and task.plan.due != "file":
            words = ""  # Its figures say it.
        elif task.state is State.WAITING and task.waits_for:
            words = f"waits for {', '.join(task.waits_for)}"
        else:
            words = "" if task.group is Group.DONE else task.reason
        by_itself = task.land == "auto" and task.group is not Group.DONE and not task.place
        parts = [
            (f"≠ {task.base}" if task.conflicts and task.state is not State.CONFLICTS else "", BAD),
            (f"≠ {' '.join(task.overlaps)}" if task.overlaps else "", WARN),
            (words, MUTED),
        ]
        parts.insert(len(parts) - (not work), ("auto" if by_itself else "", ACCENT))
        return line((" · ", MUTED)).join(line(part) for part in parts if part[0])

    def _figures(self, task: Task) -> Content:
        work = self.at_work.get(task.id) if task.live_run else None
        if not work:
            return self._family_figures(task)
        size = line(" ", line_counts(*work.lines)) if work.lines and any(work.lines) else ""
        return line(size, f" {work.cost}" if work.cost else "")

    def _family_figures(self, task: Task) -> Content:
        plan, standing = task.plan, self.family_costs.get(task.id)
        done = line((f" {plan.finished}/{plan.steps}", INFO) if plan and plan.steps else "")
        if not standing or not (standing.spent.priced or standing.spent.unpriced):
            return done
        return line(done, (f" {standing.spent.amount}", BAD if standing.reached else ""))


def grouped(tree: Tree, spaced: bool) -> list[Task | Heading]:
    rows: list[Task | Heading] = []
    for name, families in groupby(tree.families, lambda family: section(family[0])):
        rows += [Heading("")] if spaced and rows else []
        label = line((name, f"bold {_SECTION_STYLES.get(name, '')}"))
        rows.append(Heading(label, counts=True, only=partial(_is_in, name)))
        rows += (task for _, members in families for task in members)
    return rows


def _is_in(name: str, task: Task) -> bool:
    return section(task) == name


def _columns(key: int, state: int, who: int) -> list[Column]:
    return [
        Column(width=key + 1),
        Column(width=state),
        Column(),
        Column(width=min(who, 12), hide_below=110),
        Column(width=3, right=True, hide_below=96),
    ]


def _who(task: Task) -> str:
    return task.assignee or task.held_for

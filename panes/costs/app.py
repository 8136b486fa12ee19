"""Costs: what was spent, by task, agent, model and day, and what may be."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, cast

from textual.containers import Horizontal
from textual.widget import Widget
from textual.widgets import Static

from office.base.clock import now
from office.base.errors import OfficeError
from panes.costs.plot import Plot
from panes.shared.app import PaneApp
from panes.shared.containers import Tabs
from panes.shared.keys import key
from panes.shared.table import Column, Table
from panes.shared.theme import BAD, MUTED, Cell, line

if TYPE_CHECKING:
    from office.context import Office
    from office.costs.report import By, Row
    from office.costs.total import Cost
    from office.tasks.model import Snapshot, Task
    from panes.costs.data import View
    from panes.shared.connection import Local

_LOOK_SECONDS = 2
_NOTHING = "no runs or reviews yet"
_COST = Column("COST", 15, right=True)


def _tokens(cached_from: int) -> list[Column]:
    return [
        *(Column(title, 6, right=True, hide_below=60) for title in ("IN", "OUT")),
        Column("CACHED", 6, right=True, hide_below=cached_from),
    ]


def _columns(by: "By", key: int = 9, cost: int = 15, wins: bool = False) -> list[Column]:
    room = 110 if by == "task" else 70
    counts = [Column(title, len(title), right=True, hide_below=room) for title in ("RUNS", "REVIEWS")]
    if by != "task":
        won = [Column("RACES WON", 10, right=True)] * wins
        return [Column(by.upper()), *won, *counts, *_tokens(room), _COST]
    about = [Column("TASK", key), Column("TITLE"), Column("", 11, hide_below=70)]
    return [
        *about,
        *counts,
        *_tokens(room),
        Column("BUDGET", 9, right=True, hide_below=room),
        replace(_COST, width=cost),
    ]


class CostsPane(PaneApp):
    HEADING = "Costs"
    BINDINGS = [
        key("costs.budget", "b", "Budget", "Set a budget for each month, for each task, or for this task."),
        key("costs.price", "p", "Price", "Give a model a price of your own."),
        key("costs.runs", "enter", "Runs", "Show this row's runs and reviews."),
    ]
    CSS = """
    #summary { height: 7; padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }
    #below { height: 8; }
    #below.flat { display: none; }
    #below.flat.runs, Screen.-wide #below.flat { display: block; }
    Screen.-wide #below.flat Plot, Screen.-wide #below.flat.runs Plot { display: none; }
    Screen.-wide #below.flat #runs { width: 1fr; }
    #below > * { width: 1fr; height: 1fr; }
    Plot { padding: 0 1; text-wrap: nowrap; }
    #runs, #below.runs Plot { display: none; }
    #below.runs #runs, Screen.-wide #runs, Screen.-wide #below.runs Plot { display: block; }
    Screen.-wide #below { height: 40%; }
    Screen.-wide #runs { width: 60%; }
    """

    view: "View | None" = None
    _stamp: object = None

    def body(self) -> Iterable[Widget]:
        groupings: tuple[By, ...] = ("task", "agent", "model", "day")
        self.tables: dict[By, Table[Row]] = {
            by: Table(
                _columns(by),
                key=lambda row: row.id,
                cells=partial(self._row_cells, by),
                empty=_NOTHING,
                id=by,
            )
            for by in groupings
        }
        self.runs: Table[Cost] = Table(
            [
                *(Column("WHEN", 16, hide_below=70), Column("TASK", 9), Column("BY")),
                Column("MODEL", share=2, hide_below=100),
                *_tokens(100),
                *(Column("PRICE", 12, hide_below=100), _COST),
            ],
            key=lambda cost: cost.id,
            cells=lambda cost: self.view.cost_cells(cost) if self.view else (),
            empty=_NOTHING,
            title="Runs and reviews",
            id="runs",
        )
        self.summary, self.plot = Static(id="summary", markup=False), Plot()
        self.tabs, self.below = Tabs(*self.tables.values()), Horizontal(self.plot, self.runs, id="below")
        return self.summary, self.tabs, self.below

    def on_mount(self) -> None:
        self._show_unknown()
        self.tables["task"].focus()
        self.set_interval(_LOOK_SECONDS, self._look)

    @property
    def table(self) -> "Table[Row]":
        return self.tables[cast("By", self.tabs.active or "task")]

    # Loading

    def show_snapshot(self, snapshot: "Snapshot") -> None:
        self.reload()

    def performed(self) -> None:
        self.reload()

    def settings_changed(self) -> None:
        super().settings_changed()
        self.reload()

    def local_changed(self, local: "Local") -> None:
        super().local_changed(local)
        self._show_unknown()
        self.reload()

    def feed_failed(self, error: OfficeError) -> None:
        super().feed_failed(error)
        self._show_unknown()

    def reload(self) -> None:
        if self.snapshot and self.local and not self.local.problem:
            self._stamp = _stamp(self.office)
            self.fetch("costs", partial(_load, self.office, self.snapshot), self._show, self._show_failure)

    def _look(self) -> None:
        """A review and a run's tokens send no event, and neither does midnight."""
        if self._stamp and self._stamp != _stamp(self.office):
            self.reload()

    # Showing

    def _show(self, view: "View") -> None:
        first, self.view = self.view is None, view
        self.summary.update(view.summary)
        self.plot.show(view.days)
        # One bar says nothing that the summary does not.
        self.below.set_class(sum(bool(day.runs or day.reviews) for day in view.days.values()) < 2, "flat")
        self.tabs.set_note(line((view.note, MUTED)))
        cells = [view.row_cells("task", row) for row in view.rows["task"]]
        key, cost = (max([4, *(line(each[at]).cell_length for each in cells)]) for at in (0, -1))
        self.tables["task"].columns = _columns("task", key, cost)
        self.tables["agent"].columns = _columns("agent", wins=bool(view.spending.wins))
        for by, table in self.tables.items():
            table.show(view.rows[by])
        if first:
            self.show_chosen(self.chosen_task)
        self._show_runs()
        self.refresh_footer()

    def _show_unknown(self) -> None:
        if self.view is None:
            why = line(("not known: see above", BAD) if self.problem else ("loading…", MUTED))
            self.summary.update(line(("In all      ", MUTED), why))
            self.plot.show_unknown(why)

    def _show_failure(self, error: OfficeError) -> None:
        why = line((f"{error.message} {error.fix}", BAD))
        self.summary.update(line(("Not up to date. " if self.view else "Not known. ", BAD), why))
        for table in self.main_screen.query(Table):
            table.show_unknown(line(("not known: see above", BAD)))

    def _show_runs(self) -> None:
        if self.view:
            row = self.table.current
            self.runs.border_title = line("Runs and reviews", f" of {row.name}" if row else "")
            self.runs.show(row.costs if row else ())

    def _row_cells(self, by: "By", row: "Row") -> Sequence[Cell]:
        return self.view.row_cells(by, row) if self.view else ()

    def show_chosen(self, task: "Task | None") -> None:
        # A task that changes must not pull the cursor back from a row that is no task of the board.
        if task and self._on_a_known_task():
            self.tables["task"].move_to(task.id)

    def _on_a_known_task(self) -> bool:
        return bool(self.snapshot and self.tables["task"].current_key in self.snapshot.by_id)

    def on_table_moved(self, event: Table.Moved) -> None:
        if event.table is not self.runs:
            self._show_runs()
        if event.table is self.tables["task"] and event.by_user and self._on_a_known_task():
            self.choose(event.item.id)

    def on_tabs_changed(self) -> None:
        self.below.remove_class("runs")
        self._show_runs()

    # Keys

    def on_table_selected(self, event: Table.Selected) -> None:
        if event.table is not self.runs:
            self.action_runs()

    def why_not_runs(self) -> str | None:
        if self.runs.has_focus:
            return "Esc goes back to the rows."
        return None if self.table.current else "There is no row to open."

    def action_runs(self) -> None:
        self.below.add_class("runs")
        self.screen.set_focus(self.runs)

    def go_back(self) -> None:
        self.screen.set_focus(self.table)
        self.below.remove_class("runs")

    def why_not_budget(self) -> str | None:
        if self.local is None:
            return "Still loading."
        return self.local.problem.message if self.local.problem else None

    def action_budget(self) -> None:
        from panes.costs.dialogs import ask_budget

        on_row = self.snapshot.by_id.get(self.table.current_key or "") if self.snapshot else None
        task = on_row or self.chosen_task
        ask_budget(self, task, self.view.own_limits.get(task.id) if self.view and task else None)

    def why_not_price(self) -> str | None:
        used = self.view and any(cost.usage and cost.usage.model for cost in self.view.spending.costs)
        return None if used else self.why_offline() or "No model has been used yet."

    def action_price(self) -> None:
        from panes.costs.dialogs import ask_price

        if self.view:
            current = self.table.current_key if self.tabs.active == "model" else None
            ask_price(self, self.view.rows["model"], current)


def _load(office: "Office", snapshot: "Snapshot") -> "View":
    from panes.costs.data import load_view

    return load_view(office, snapshot)


def _stamp(office: "Office") -> object:
    from office.costs.ledger import RECORD_KINDS
    from office.records.costs import TaskBudget

    return office.store.stamp(*RECORD_KINDS, TaskBudget), now().astimezone().date()

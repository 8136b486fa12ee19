"""The costs tab: what the project has cost, in a few lines."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, cast

from office.base.clock import now
from office.base.errors import OfficeError
from panes.shared.app import PaneApp
from panes.shared.table import Column, Heading, Table
from panes.shared.theme import BAD, Cell, heading, line

if TYPE_CHECKING:
    from office.context import Office
    from office.costs.total import Cost
    from office.tasks.model import Snapshot


class Row(NamedTuple):
    key: str
    cells: Sequence[Cell]


class CostsTab(Table[Row]):
    def __init__(self) -> None:
        counts = [Column(title, 7, right=True, hide_below=70) for title in ("IN", "OUT", "CACHED")]
        super().__init__(
            [Column("", 21), Column("RUNS", 4, right=True), *counts, Column("COST")],
            key=lambda row: row.key,
            cells=lambda row: row.cells,
            title="Costs of this project",
            id="costs",
        )

    def load(self) -> None:
        pane = cast(PaneApp, self.app)
        if pane.snapshot:
            pane.fetch("costs", partial(_rows, pane.office, pane.snapshot), self.show, self._show_failure)

    def _show_failure(self, error: OfficeError) -> None:
        self.show_unknown(line((error.message, BAD)))
        cast(PaneApp, self.app).say(error.message, BAD)


def _rows(office: "Office", snapshot: "Snapshot") -> list[Row | Heading]:
    from office.costs.budget import this_month
    from office.costs.ledger import all_costs
    from office.costs.money import dollars

    costs, today = all_costs(office, snapshot.runs), now().astimezone().date()
    rows: list[Row | Heading] = [
        _row("period", "today", [cost for cost in costs if cost.day == today]),
        _row("period", "this month", this_month(costs)),
        _row("period", "in all", costs),
    ]
    names = {agent.id: agent.name for agent in snapshot.agents}
    by_agent = defaultdict(list)
    for cost in costs:
        name = names.get(cost.agent_id) or cost.agent_name or "a removed agent"
        by_agent[f"review by {name}" if cost.kind == "review" else name].append(cost)
    if by_agent:
        rows += [Heading(""), Heading(heading("By agent"))]
        rows += [_row("agent", name, own) for name, own in sorted(by_agent.items())]
    rows += [Heading(""), Heading(heading("Budgets"))]
    budget = office.config.budget
    for label, usd in (("per task", budget.task_usd), ("per month", budget.month_usd)):
        rows.append(Row(label, (label, "", "", "", "", "no limit" if usd is None else dollars(usd))))
    return rows


def _row(group: str, label: str, costs: list["Cost"]) -> Row:
    from office.costs.money import short_count
    from office.costs.total import Total

    total = Total.of(costs)
    tokens = (total.input_tokens, total.output_tokens, total.cached_tokens)
    counts = [short_count(count) if total.tokens_known else "?" for count in tokens]
    return Row(f"{group} {label}", (label, f"{total.runs:,}", *counts, total.text))

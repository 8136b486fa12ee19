"""A project's costs by task, agent, model and day."""

import csv
import io
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any, Literal, Protocol, get_args

import msgspec

from office.base.text import counted, csv_cell
from office.context import Office
from office.costs.ledger import all_costs
from office.costs.money import dollars
from office.costs.parse import plain
from office.costs.total import Cost, Total
from office.costs.wins import Wins, wins_by_agent
from office.paperclip.models import Agent, Run

By = Literal["task", "agent", "model", "day"]
GROUPINGS: tuple[By, ...] = get_args(By)
REVIEWS = "(reviews)"
NO_WINS = Wins()


class TaskFacts(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def key(self) -> str: ...
    @property
    def title(self) -> str: ...
    @property
    def status(self) -> str: ...
    @property
    def merged(self) -> bool: ...


class Project(Protocol):
    """A snapshot of the project, which a higher layer makes."""

    @property
    def tasks(self) -> Sequence[TaskFacts]: ...
    @property
    def runs(self) -> Sequence[Run]: ...
    @property
    def agents(self) -> Sequence[Agent]: ...


class Row(msgspec.Struct, frozen=True):
    id: str
    name: str
    costs: list[Cost]  # Newest first.
    total: Total
    title: str = ""  # This and the next are a task's.
    outcome: str = ""
    wins: Wins = NO_WINS  # An agent's.


class Outcomes(msgspec.Struct, frozen=True):
    """What merged work cost, against what was spent on cancelled work."""

    merged_tasks: int  # Those that an agent or a reviewer worked on.
    merged: Total
    cancelled_tasks: int
    cancelled: Total

    @property
    def usd_per_merged_task(self) -> float | None:
        usd = self.merged.usd
        return round(usd / self.merged_tasks, 12) if usd is not None and self.merged_tasks else None

    @property
    def merged_text(self) -> str:
        if not self.merged_tasks:
            return "no cost yet"
        total, each = self.merged, self.usd_per_merged_task
        said = f"{total.amount} for {counted(self.merged_tasks, 'task')}"
        return said if each is None else f"{said}, {total.marked(dollars(each))} each"

    @property
    def cancelled_text(self) -> str:
        tasks = counted(self.cancelled_tasks, "task")
        return f"{self.cancelled.amount} for {tasks}" if self.cancelled_tasks else "none"


@dataclass(frozen=True)
class Spending:
    costs: list[Cost]  # Newest first.
    tasks: dict[str, TaskFacts]
    agents: dict[str, str]
    wins: dict[str, Wins] = field(default_factory=dict)  # By agent id.

    @property
    def total(self) -> Total:
        return Total.of(self.costs)

    def task_key(self, cost: Cost) -> str:
        return self.tasks[cost.task_id].key if cost.task_id in self.tasks else "(deleted)"

    def agent_name(self, cost: Cost) -> str:
        if cost.kind == "review":
            return REVIEWS
        return self.agents.get(cost.agent_id) or cost.agent_name or "(deleted)"

    def rows(self, by: By) -> list[Row]:
        """Days come newest first, and all else dearest first."""
        keys: dict[By, Callable[[Cost], tuple[str, str]]] = {
            "task": lambda cost: (cost.task_id, self.task_key(cost)),
            "agent": lambda cost: (cost.agent_id or REVIEWS, self.agent_name(cost)),
            "model": lambda cost: (cost.model, cost.model),
            "day": lambda cost: (str(cost.day), str(cost.day)),
        }
        groups, names = defaultdict(list), dict[str, str]()
        for cost in self.costs:
            key, name = keys[by](cost)
            names.setdefault(key, name)
            groups[key].append(cost)
        rows = []
        for key, costs in groups.items():
            task = self.tasks.get(key) if by == "task" else None
            about = (task.title, _outcome(task)) if task else ("", "")
            rows.append(Row(key, names[key], costs, Total.of(costs), *about, self.wins.get(key, NO_WINS)))
        return rows if by == "day" else sorted(rows, key=lambda row: (-row.total.priced_usd, row.name))

    def outcomes(self) -> Outcomes:
        def of(outcome: str) -> tuple[int, Total]:
            ids = {task.id for task in self.tasks.values() if _outcome(task) == outcome}
            costs = [cost for cost in self.costs if cost.task_id in ids]
            return len({cost.task_id for cost in costs}), Total.of(costs)

        return Outcomes(*of("merged"), *of("cancelled"))

    def daily(self, last: date, days: int) -> dict[date, Total]:
        """Oldest first, with the days on which nothing was spent."""
        totals = {last - timedelta(days=back): Total() for back in reversed(range(days))}
        for cost in self.costs:
            if (total := totals.get(cost.day)) is not None:
                total.add(cost)
        return totals

    def to_json(self, by: By) -> dict[str, Any]:
        outcomes = self.outcomes()
        return {
            **self.total.to_json(),
            "by": by,
            "rows": [_fields(row, by) for row in self.rows(by)],
            "merged": {"tasks": outcomes.merged_tasks, "usd_per_task": outcomes.usd_per_merged_task}
            | outcomes.merged.to_json(),
            "cancelled": {"tasks": outcomes.cancelled_tasks} | outcomes.cancelled.to_json(),
        }

    def csv_lines(self, by: By) -> list[str]:
        """An unknown amount is an empty cell."""
        out = io.StringIO()
        writer = csv.writer(out, lineterminator="\n")
        writer.writerow(_fields(Row("", "", [], Total()), by))
        writer.writerows(map(_cell, _fields(row, by).values()) for row in self.rows(by))
        return out.getvalue().split("\n")[:-1]


def load_spending(office: Office, project: Project) -> Spending:
    costs = sorted(all_costs(office, project.runs), key=lambda cost: (cost.at, cost.id), reverse=True)
    tasks = {task.id: task for task in project.tasks}
    return Spending(costs, tasks, {agent.id: agent.name for agent in project.agents}, wins_by_agent(office))


def _outcome(task: TaskFacts) -> str:
    if task.merged:
        return "merged"
    return "cancelled" if task.status == "cancelled" else "not merged"


def _fields(row: Row, by: By) -> dict[str, Any]:
    about = {"title": row.title, "outcome": row.outcome} if by == "task" else {}
    wins = {"races_won": row.wins.won, "races": row.wins.races} if by == "agent" else {}
    return {by: row.name, **about, **row.total.to_json(), **wins}


def _cell(value: object) -> object:
    if isinstance(value, str):
        return csv_cell(value)
    return plain(value) if isinstance(value, float) else value

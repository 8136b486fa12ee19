"""Setting budgets and prices, and how much of a budget is used."""

from typing import Any, Literal

import msgspec

from office.base.errors import usage_error
from office.config import project as project_config
from office.config import settings
from office.config.settings import Price
from office.context import Office
from office.costs.budget import covered, covers_children, reached, task_limit, this_month
from office.costs.money import dollars
from office.costs.parse import plain
from office.costs.total import Cost, Total
from office.records.costs import TaskBudget
from office.records.family import Parent, ancestors


class BudgetUse(msgspec.Struct, frozen=True):
    limit: float | None
    spent: Total

    @property
    def reached(self) -> bool:
        return reached(self.spent, self.limit)

    @property
    def text(self) -> str:
        spent = self.spent.amount
        said = f"{spent}, no budget" if self.limit is None else f"{spent} of {dollars(self.limit)}"
        said += ", used up" if self.reached else ""
        return said + (f" ({self.spent.unpriced} unpriced, not counted)" if self.spent.unpriced else "")

    def to_json(self) -> dict[str, Any]:
        return {
            "limit_usd": self.limit,
            "spent_usd": self.spent.usd,
            "unpriced": self.spent.unpriced,
            "reached": self.reached,
        }


def month_standing(office: Office, costs: list[Cost]) -> BudgetUse:
    return BudgetUse(office.config.budget.month_usd, Total.of(this_month(costs)))


def task_standing(office: Office, task_id: str, costs: list[Cost]) -> BudgetUse:
    ids = covered(office, task_id)
    return BudgetUse(task_limit(office, task_id), Total.of(cost for cost in costs if cost.task_id in ids))


def family_standing(office: Office, task_id: str, costs: list[Cost]) -> BudgetUse:
    """Of a task that may have no children yet."""
    alone = BudgetUse(
        own_limits(office).get(task_id), Total.of(each for each in costs if each.task_id == task_id)
    )
    return family_standings(office, costs).get(task_id, alone)


def family_standings(office: Office, costs: list[Cost]) -> dict[str, BudgetUse]:
    """For each task that has children, by id: what all of them have cost, and the budget that covers them."""
    parents = office.store.all(Parent)
    totals = {parent.task_id: Total() for parent in parents.values()}
    for cost in costs:
        for owner in (cost.task_id, *(up.task_id for up in ancestors(parents, cost.task_id))):
            if owner in totals:
                totals[owner].add(cost)
    return {
        task_id: BudgetUse(task_limit(office, task_id) if covers_children(office, task_id) else None, total)
        for task_id, total in totals.items()
    }


def own_limits(office: Office) -> dict[str, float]:
    """Of the tasks that have a budget of their own, by id."""
    return {task_id: budget.usd for task_id, budget in office.store.all(TaskBudget).items()}


def set_project_limit(office: Office, scope: Literal["task", "month"], usd: float | None) -> None:
    project_config.set_value(office.folder, f"budget.{scope}_usd", plain(usd))


def set_task_limit(office: Office, task_id: str, usd: float | None) -> None:
    """With None, the project's budget for each task holds again."""
    if usd is None:
        office.store.delete(TaskBudget, task_id)
    else:
        office.store.put(task_id, TaskBudget(usd=usd))


def set_price(model: str, rates: Price | None) -> None:
    """For all of the user's offices, and for runs that are over too."""
    name = model.strip()
    if not name or not name.isprintable() or len(name) > 200:
        raise usage_error("That is not a model's name.", "`office costs --by model` shows the names.")
    known = next((each for each in settings.load().prices if each.casefold() == name.casefold()), name)
    given = rates and {key: rate for key, rate in msgspec.structs.asdict(rates).items() if rate is not None}
    settings.save_value(("prices", known), given)

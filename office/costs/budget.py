"""Whether spending must stop. Asked after every reply of a model, so it reads only local records."""

from typing import TYPE_CHECKING

from office.base.clock import now
from office.context import Office
from office.records.costs import OutsideRun, ReviewUsage, TaskBudget
from office.records.runs import RunRecord

if TYPE_CHECKING:
    from office.costs.total import Cost, Total


def task_limit(office: Office, task_id: str) -> float | None:
    own = office.store.get(TaskBudget, task_id) if task_id else None
    return own.usd if own else office.config.budget.task_usd


def this_month(costs: list["Cost"]) -> list["Cost"]:
    first = now().astimezone().date().replace(day=1)
    return [cost for cost in costs if cost.day >= first]


def reached(spent: "Total", limit: float | None) -> bool:
    return limit is not None and round(spent.priced_usd, 12) >= limit


def exceeded(office: Office, task_id: str) -> str | None:
    """Why nothing more may be spent on this task, if so. An empty id is a task that is not filed yet."""
    for_task, for_month = task_limit(office, task_id), office.config.budget.month_usd
    if for_task is None and for_month is None:
        return None
    from office.costs.ledger import recorded_costs
    from office.costs.money import dollars
    from office.costs.total import Total

    for damage in office.store.damaged(RunRecord, ReviewUsage):
        if not office.store.get(OutsideRun, damage.key):  # Paperclip's count of the same run.
            return f"A budget is set, and what was spent is not known. {damage.message} {damage.error().fix}"
    costs = recorded_costs(office, task_id if for_month is None else None)
    ours = [cost for cost in costs if task_id and cost.task_id == task_id]
    for whose, limit, counted in (("task", for_task, ours), ("month", for_month, this_month(costs))):
        spent = Total.of(counted)
        if limit is not None and reached(spent, limit):
            return f"This {whose}'s budget of {dollars(limit)} is used up: {spent.amount} spent."
    for cost in ours:
        if cost.live and cost.money.usd is None:
            return (
                f"A budget is set and {cost.model} has no price, so the budget cannot be kept. "
                f"Give it one with `office costs price {cost.model} INPUT OUTPUT`."
            )
    return None

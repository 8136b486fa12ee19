"""Whether spending must stop. Asked after every reply of a model, so it reads only local records."""

from typing import TYPE_CHECKING

from office.base.clock import now
from office.context import Office
from office.records.costs import OutsideRun, ReviewUsage, TaskBudget
from office.records.family import Parent, ancestors, family
from office.records.races import Race
from office.records.runs import RunRecord

if TYPE_CHECKING:
    from office.costs.total import Cost, Total


def task_limit(office: Office, task_id: str) -> float | None:
    own = office.store.get(TaskBudget, task_id) if task_id else None
    if own:
        return own.usd
    parent = office.store.if_whole(Parent, task_id) if task_id else None
    is_attempt = parent and office.store.if_whole(Race, parent.task_id)
    return None if is_attempt else office.config.budget.task_usd


def covers_children(office: Office, task_id: str) -> bool:
    """A budget of a task's own does. A race is one task, so the budget for each task does there too."""
    if not task_id or task_limit(office, task_id) is None:
        return False
    return bool(office.store.get(TaskBudget, task_id) or office.store.if_whole(Race, task_id))


def covered(office: Office, task_id: str) -> set[str]:
    """The tasks whose costs count towards this one's limit."""
    return family(office.store.all(Parent), task_id) if covers_children(office, task_id) else {task_id} - {""}


def this_month(costs: list["Cost"]) -> list["Cost"]:
    first = now().astimezone().date().replace(day=1)
    return [cost for cost in costs if cost.day >= first]


def reached(spent: "Total", limit: float | None) -> bool:
    return limit is not None and round(spent.priced_usd, 12) >= limit


def exceeded(office: Office, task_id: str) -> str | None:
    """Why nothing more may be spent on this task, if so. An empty id is a task that is not filed yet."""
    for_task, for_month = task_limit(office, task_id), office.config.budget.month_usd
    above = [up for up in ancestors(office.store.all(Parent), task_id) if covers_children(office, up.task_id)]
    if for_task is None and for_month is None and not above:
        return None
    from office.costs.ledger import recorded_costs
    from office.costs.money import dollars
    from office.costs.total import Total

    for damage in office.store.damaged(RunRecord, ReviewUsage):
        if not office.store.get(OutsideRun, damage.key):  # Paperclip's count of the same run.
            return f"A budget is set, and what was spent is not known. {damage.message} {damage.error().fix}"
    alone = for_month is None and not above and len(covered(office, task_id)) < 2
    costs = recorded_costs(office, task_id if alone else None)
    ours = [cost for cost in costs if task_id and cost.task_id == task_id]

    def towards(owner: str) -> list["Cost"]:
        ids = covered(office, owner)
        return [cost for cost in costs if cost.task_id in ids]

    for whose, limit, counted in (
        ("This task", for_task, towards(task_id)),
        *((up.key, task_limit(office, up.task_id), towards(up.task_id)) for up in above),
        ("This month", for_month, this_month(costs)),
    ):
        spent = Total.of(counted)
        if limit is not None and reached(spent, limit):
            return f"{whose}'s budget of {dollars(limit)} is used up: {spent.amount} spent."
    for cost in ours:
        if cost.live and cost.money.usd is None:
            return (
                f"A budget is set and {cost.model} has no price, so the budget cannot be kept. "
                f"Give it one with `office costs price {cost.model} INPUT OUTPUT`."
            )
    return None

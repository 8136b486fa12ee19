"""What the detail shows beyond the snapshot. Loaded in a job, one task at a time."""

from dataclasses import dataclass

from office.base.errors import OfficeError
from office.context import Office
from office.costs.ledger import recorded_costs, run_cost, task_cost
from office.costs.limits import family_standings
from office.gate.change import Change, load_change
from office.records.plans import PlanStep
from office.status.detail import Message, load_detail
from office.tasks.model import Task


@dataclass(frozen=True)
class TaskData:
    task_id: str
    description: str
    thread: list[Message]
    change: Change | OfficeError
    cost: str
    run_costs: dict[str, str]
    held_because: str | None
    steps: list[PlanStep]  # Those that are proposed. The others are in the list.


def load_task_data(office: Office, task_id: str) -> TaskData:
    detail = load_detail(office, task_id)
    task = detail.task
    change: Change | OfficeError
    try:
        change = load_change(office, task)
    except OfficeError as error:  # The thread is still worth showing.
        change = error.bare()
    unblocked = task.held and all(blocker.resolved for blocker in task.blockers)
    total = task_cost(office, task.id, task.runs)
    cost = f"{total.text} · {total.tokens_text}" if task.runs else total.text
    if family := family_standings(office, recorded_costs(office)).get(task.id):
        cost = f"{family.text}, with all that belongs to it"
    return TaskData(
        task_id=task.id,
        description=task.description,
        thread=detail.thread,
        change=change,
        cost=cost,
        run_costs={run.id: run_cost(office, run).text for run in task.runs},
        held_because=_why_held(office, task) if unblocked else None,
        steps=_proposed(office, task) if task.plan and task.plan.proposed else [],
    )


# Few tasks need these two, and they load all the code that starts an agent.


def _why_held(office: Office, task: Task) -> str | None:
    from office.tasks.holds import why_still_held

    return why_still_held(office, task)


def _proposed(office: Office, task: Task) -> list[PlanStep]:
    from office.tasks.plans.proposal import load_plan

    return load_plan(office, task.id).proposed

"""A plan before its start: asking for one, reading it, changing it and sending it back."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from office.base.errors import OfficeError
from office.base.progress import Progress, quiet
from office.context import Office
from office.costs.limits import set_task_limit
from office.paperclip import issues
from office.records.plans import PlanStep, TaskPlan, held_plan
from office.records.tasks import Hold
from office.tasks import actions, filing, texts
from office.tasks.assigning import find_assignee, hand_over, require_can_start
from office.tasks.backlog.entries import Entry
from office.tasks.filing import Draft
from office.tasks.lookup import find_issue, get_task
from office.tasks.model import Task
from office.tasks.plan_progress import open_proposals
from office.tasks.plans.steps import checked_steps

_SPLIT = "This task is too big for one change. Split it into steps."


@dataclass(frozen=True)
class PlanView:
    task: Task
    proposed: list[PlanStep]
    approved: list[PlanStep]
    unseen: list[str]  # Verify commands of proposed steps that the person has not been shown.

    @property
    def steps(self) -> list[PlanStep]:
        return [*self.approved, *self.proposed]


def new_plan(
    office: Office,
    goal: Draft,
    steps: Sequence[PlanStep] = (),
    budget: float | None = None,
    progress: Progress = quiet,
) -> Task:
    """File a goal, or finish filing it. Without `steps`, the agent that it is for starts to plan."""
    with filing.about("assign"):
        planner = "no" if steps else find_assignee(office, goal.assign)
        if planner == "me":
            raise OfficeError(
                "bad-input", "Only an agent can plan.", "Name one, or write the steps yourself."
            )
        require_can_start(office, planner)
    # Unassigned until it is on record as a plan: a run before that would set to work on the goal.
    task = filing.file_task(office, replace(goal, assign="no"), progress)
    with filing.filed_as(task.key):
        if not task.assignee and not task.runs:
            with held_plan(office.store, task.id):
                office.store.put(task.id, TaskPlan(whole=True, proposed=list(steps)))
            if budget is not None:
                set_task_limit(office, task.id, budget)
            hand_over(office, task, planner, progress)
        return get_task(office, task.id)


def split(office: Office, task: Task, to: str = "", progress: Progress = quiet) -> Task:
    """Have a task that is too big planned: by `to`, else by its own agent, else by the default one."""
    task = get_task(office, task.id)
    if reason := task.why_not_split:
        raise OfficeError("not-plannable", reason, f"See: office task show {task.key}")
    to = to or task.agent_id or "yes"
    if isinstance(planner := find_assignee(office, to), str):
        raise OfficeError("bad-input", "Only an agent can plan.", "Name one.")
    require_can_start(office, planner, task.id)
    if task.live_run:
        task = actions.stop_run(office, task)
    with held_plan(office.store, task.id) as plan:
        office.store.put(task.id, replace(plan, whole=True))
    if planner.id == task.agent_id and task.runs and not task.held:
        return actions.tell(office, task, _SPLIT)
    return actions.assign(office, task, to, progress)


def require_plan(task: Task) -> Task:
    if task.plan is None:
        whose = f"It belongs to {task.parent}. " if task.parent else ""
        fix = f"{whose}Have it split with `office plan new --task {task.key}`."
        raise OfficeError("no-plan", f"{task.key} has no plan.", fix)
    return task


def load_plan(office: Office, key: str) -> PlanView:
    task = get_task(office, key)
    plan = office.store.get(TaskPlan, task.id) or TaskPlan()
    proposed = _proposed(office, task, plan)
    unseen = [step.verify for step in proposed if step.verify and step.verify not in plan.seen]
    return PlanView(task, proposed, plan.approved, unseen)


def _proposed(office: Office, task: Task, plan: TaskPlan) -> list[PlanStep]:
    """With the subtasks that its agent has filed, of which the record has only place and blockers."""
    children = issues.list_children(office.api, office.company_id, task.id)
    filed = {
        issue.id: _as_step(get_task(office, issue.id))
        for issue in open_proposals(plan, children, office.store.all(Hold))
        if issue.project_id == office.project_id
    }
    steps = []
    for step in plan.proposed:
        if step.task_id is None:
            steps.append(step)
        elif step.task_id in filed:
            steps.append(replace(filed.pop(step.task_id), blockers=step.blockers))
    return [*steps, *filed.values()]


def _as_step(task: Task) -> PlanStep:
    return PlanStep(
        id=task.key,
        title=task.title,
        description=task.description,
        blockers=tuple(blocker.key for blocker in task.blockers),
        verify=task.verify or "",
        priority=task.priority,
        task_id=task.id,
        key=task.key,
    )


def show_plan(office: Office, key: str) -> PlanView:
    """For a caller that shows the verify commands. They count as seen from now on."""
    view = load_plan(office, key)
    if view.unseen:
        with held_plan(office.store, view.task.id) as plan:
            office.store.put(view.task.id, replace(plan, seen=[step.verify for step in view.proposed]))
    return view


def steps_of(office: Office, entries: Sequence[Entry], name: str) -> list[PlanStep]:
    return checked_steps(entries, name, partial(_is_task, office))


def _is_task(office: Office, key: str) -> bool:
    try:
        find_issue(office, key)
    except OfficeError as error:
        if error.code != "no-such-task":
            raise
        return False
    return True


def require_as_shown(office: Office, shown: PlanView) -> PlanView:
    """The plan as it is now, if the person can decide on it from what they saw. Call it under its lock."""
    view = load_plan(office, shown.task.id)
    task = view.task
    if task.status == "cancelled":
        raise OfficeError("not-plannable", f"{task.key} is cancelled.", "File a new plan.")
    if task.plan and task.plan.has_replaced_its_task:
        fix = "Its steps are tasks now: change each with `office task edit`."
        raise OfficeError("already-started", f"{task.key} has started.", fix)
    if task.live_run:
        fix = f"Wait for it with `office task wait {task.key}`, or stop it."
        raise OfficeError("run-live", f"The agent of {task.key} is at work.", fix)
    if view.proposed != shown.proposed:
        raise OfficeError(
            "changed", f"The steps of {task.key} have changed meanwhile.", "Look at them again."
        )
    return view


def edit_plan(office: Office, shown: PlanView, entries: Sequence[Entry], name: str = "The plan") -> None:
    """Replace the proposed steps. A filed one is known by its key, and is cancelled if it is left out."""
    steps, task = steps_of(office, entries, name), shown.task
    require_no_wait_for_goal(task, steps)
    filed = {step.id.casefold(): step for step in shown.proposed if step.task_id}
    with held_plan(office.store, task.id) as plan:
        require_as_shown(office, shown)
        for at, step in enumerate(steps):
            if before := filed.pop(step.id.casefold(), None):
                steps[at] = replace(step, id=before.id, task_id=before.task_id, key=before.key)
                _edit_filed(office, before, step)
        office.store.put(task.id, replace(plan, proposed=steps))
        for dropped in filed.values():
            actions.cancel(office, get_task(office, dropped.id))


def require_no_wait_for_goal(task: Task, steps: Sequence[PlanStep]) -> None:
    for step in steps:
        if task.plan and task.plan.whole and task.key in step.blockers:
            message = f"The step {step.title!r} waits for {task.key}, which ends only after its steps."
            raise OfficeError("bad-input", message, "Remove that blocker.")


def _edit_filed(office: Office, before: PlanStep, after: PlanStep) -> None:
    fields = ("title", "description", "verify", "priority")
    if changes := {
        name: getattr(after, name) for name in fields if getattr(after, name) != getattr(before, name)
    }:
        filing.edit(office, get_task(office, before.id), **changes)


def send_back(office: Office, shown: PlanView, remark: str, progress: Progress = quiet) -> Task:
    """Have the plan revised, which costs a run. One that was written by hand goes to the default agent."""
    task = require_as_shown(office, shown).task
    if task.agent_id or not (task.plan and task.plan.whole):
        return actions.tell(office, task, remark)
    require_can_start(office, find_assignee(office, "yes"), task.id)
    texts.remember_exact(office, task.id, texts.checked_message(remark))
    issues.add_comment(office.api, task.id, remark, str(uuid.uuid4()))  # It wakes nobody yet.
    return actions.assign(office, task, "yes", progress)


def discard(office: Office, shown: PlanView) -> Task:
    """Give the proposal up. The task stays, as one that is done in one piece."""
    task = shown.task
    with held_plan(office.store, task.id) as plan:
        require_as_shown(office, shown)
        for step in reversed(shown.proposed):
            if step.task_id:
                actions.cancel(office, get_task(office, step.task_id))
        if plan.whole:  # First, or its agent could take the next run for a go at the goal itself.
            hand_over(office, task, "no")
        office.store.put(task.id, replace(plan, whole=False, proposed=[]))
    return get_task(office, task.id)

"""One approval, and all that follows from it. The approval is stored first, so anyone can finish the rest."""

import uuid

from msgspec.structs import replace

from office.base.errors import OfficeError
from office.base.progress import Progress, quiet
from office.base.text import counted
from office.context import Office
from office.git import refs, worktrees
from office.paperclip.models import Agent
from office.paperclip.unassigned import unassign
from office.records import timeline
from office.records.family import Parent
from office.records.plans import PlanStep, TaskPlan, Terms, held_plan
from office.tasks import filing
from office.tasks.assigning import drop_hold, find_assignee, hand_over, require_can_start
from office.tasks.filing import Draft
from office.tasks.lookup import get_task
from office.tasks.model import Task
from office.tasks.plans.proposal import (
    PlanView,
    load_plan,
    require_as_shown,
    require_no_wait_for_goal,
    steps_of,
)
from office.tasks.plans.steps import as_entries, blockers_first
from office.tasks.state import State


def start_plan(
    office: Office, shown: PlanView, assign: str = "", land: str = "", progress: Progress = quiet
) -> PlanView:
    """Approve the steps as `shown`. Unless `land` says otherwise, they land as the task would."""
    task = shown.task
    if not (task.plan and task.plan.due == "file"):  # Otherwise this finishes a start that broke off.
        _approve(office, shown, assign, land or task.land)
    file_steps(office, task.id, progress)
    return load_plan(office, task.id)


def _approve(office: Office, shown: PlanView, assign: str, land: str) -> None:
    by_itself = filing.lands_by_itself(land)
    with held_plan(office.store, shown.task.id) as plan:
        task, steps = require_as_shown(office, shown).task, shown.proposed
        if not steps:
            fix = f"Wait for its planner, or add some with `office plan edit {task.key}`."
            raise OfficeError("no-steps", f"No step is proposed for {task.key}.", fix)
        steps_of(office, as_entries(steps), "The plan")
        require_no_wait_for_goal(task, steps)
        assignee = find_assignee(office, assign)
        require_can_start(office, assignee, task.id)
        terms = Terms(
            assign=assignee.id if isinstance(assignee, Agent) else assignee,
            land="auto" if by_itself else "ask",
            token=str(uuid.uuid4()),
            steps=tuple(len(plan.approved) + steps.index(step) for step in blockers_first(steps)),
        )
        whole = plan.whole or _has_no_work_of_its_own(task, steps)
        approved = [*plan.approved, *steps]
        office.store.put(task.id, replace(plan, whole=whole, proposed=[], approved=approved, filing=terms))
    words = f"plan approved: {counted(len(steps), 'step')}"
    timeline.record(office.store, terms.token, "plan-started", words, (task.id, task.key))


def _has_no_work_of_its_own(task: Task, steps: list[PlanStep]) -> bool:
    """Its agent did nothing but file subtasks, and does not mean to go on after them."""
    if task.state is not State.PLAN_READY or task.has_commits or task.waits_for:
        return False
    waited_for = any(task.key in step.blockers for step in steps)
    return not waited_for and not (task.worktree and worktrees.uncommitted(task.worktree))


def file_steps(office: Office, task_id: str, progress: Progress = quiet) -> None:
    """File what was approved, and only then hand it over. Repeatable."""
    with held_plan(office.store, task_id) as plan:
        task, terms = get_task(office, task_id), plan.filing
        if terms is None or task.status == "cancelled":
            return
        try:
            if plan.whole:
                _step_aside(office, task, terms)
            for done, at in enumerate(terms.steps, 1):
                progress(f"filing step {done} of {len(terms.steps)}")
                plan.approved[at] = _file(office, task, plan, plan.approved[at], terms)
                office.store.put(task_id, plan)
            assignee = find_assignee(office, terms.assign)
            for at in terms.steps:
                step = get_task(office, plan.approved[at].task_id or "")
                if not (step.assignee or step.held or step.closed):
                    hand_over(office, step, assignee, progress)
        except OfficeError as error:
            office.store.put(task_id, replace(plan, filing=replace(terms, problem=error.message)))
            fix = f"{error.fix} The keeper goes on with it, and so does `office plan start {task.key}`."
            raise OfficeError(error.code, error.message, fix) from error
        office.store.put(task_id, replace(plan, filing=None))


def _step_aside(office: Office, task: Task, terms: Terms) -> None:
    """The goal's own task needs no agent and no worktree any more. A branch with commits stays."""
    drop_hold(office, task.id)
    unassign(office.api, task.id)  # Or Paperclip would wake the planner when the steps are done.
    filing.edit(office, task, land=terms.land)
    path, branch = office.worktree_path(task.key), office.branch_name(task.key)
    if (path / ".git").is_file() and not worktrees.uncommitted(path):
        worktrees.remove(office.repo, path)
    if not path.exists() and (tip := office.repo.tip(branch)) and office.repo.is_ancestor(tip, office.base):
        refs.delete_branch(office.repo, branch, tip)


def _file(office: Office, task: Task, plan: TaskPlan, step: PlanStep, terms: Terms) -> PlanStep:
    keys = {plan.approved[at].id: plan.approved[at].key for at in terms.steps}
    blockers = [keys.get(name) or name for name in step.blockers]
    if plan.whole:  # What the goal waits for, its steps do.
        blockers += [each.key for each in task.pending_blockers if each.key not in keys.values()]
    if step.task_id:
        office.store.put(step.task_id, Parent(task_id=task.id, key=task.key))
        filing.edit(office, get_task(office, step.task_id), blockers=blockers, land=terms.land)
        return step
    draft = Draft(
        title=step.title,
        description=step.description,
        blockers=tuple(blockers),
        verify=step.verify,
        priority=step.priority,
        assign="no",
        land=terms.land,
        parent=task.id,
        chosen=False,
        token=str(uuid.uuid5(uuid.UUID(terms.token), step.id)),
    )
    filed = filing.file_task(office, draft)
    return replace(step, task_id=filed.id, key=filed.key)

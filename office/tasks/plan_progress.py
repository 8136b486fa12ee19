"""How far a plan has come, and the state that this gives its task. Pure."""

from collections.abc import Container, Sequence
from typing import Literal

import msgspec

from office.base.text import counted
from office.paperclip.models import Issue
from office.records.plans import TaskPlan
from office.tasks.state import State, Verdict

Due = Literal["file", "close", "reopen", "cancel"]

# Nothing runs in these, and the task has no change that the gate is busy with.
_IDLE = (State.STOPPED, State.NOTHING_COMMITTED, State.TODO, State.WAITING)
_OVER = (State.GONE, State.MERGED, State.MERGED_ELSEWHERE, State.BYPASSED)


class PlanProgress(msgspec.Struct, frozen=True, kw_only=True):
    whole: bool = False  # The steps are all there is to the task.
    proposed: int = 0  # Steps that wait for the person's approval.
    steps: int = 0  # Those that have it.
    landed: int = 0
    closed: int = 0  # Finished without code of their own.
    cancelled: int = 0
    due: Due | None = None  # What the keeper owes it.
    problem: str = ""

    @property
    def has_replaced_its_task(self) -> bool:
        return self.whole and self.steps > 0

    @property
    def finished(self) -> int:
        return self.landed + self.closed

    @property
    def over(self) -> bool:
        return self.finished + self.cancelled == self.steps

    @property
    def words(self) -> str:
        parts = [
            (self.steps, f"{self.landed} of {counted(self.steps, 'step')} landed"),
            (self.closed, f"{self.closed} closed"),
            (self.cancelled, f"{self.cancelled} cancelled"),
            (self.proposed, f"{counted(self.proposed, 'step')} proposed"),
        ]
        return ", ".join(words for count, words in parts if count)

    def why_not_handed_over(self, key: str, by_hand: bool) -> str | None:
        if self.has_replaced_its_task:
            return f"{key} is a plan that has started. Its steps are what is assigned."
        return f"{key} is a plan. Start it, or discard its steps first." if self.whole and by_hand else None


def is_proposal(issue: Issue) -> bool:
    """A subtask that an agent has filed, and that nobody has been given."""
    unassigned = not (issue.assignee_agent_id or issue.assignee_user_id)
    return bool(issue.parent_id and issue.created_by_agent_id) and issue.status == "backlog" and unassigned


def open_proposals(plan: TaskPlan, children: Sequence[Issue], held: Container[str]) -> list[Issue]:
    approved = {step.task_id for step in plan.approved}
    return [
        each for each in children if is_proposal(each) and each.id not in held and each.id not in approved
    ]


def progress_of(
    status: str,
    plan: TaskPlan,
    children: Sequence[Issue],
    held: Container[str],
    landed: Container[str],
    accepted: Container[str],
) -> PlanProgress | None:
    """None for a task that has no plan. `status` is its own, and the containers hold ids of tasks."""
    unfiled = sum(step.task_id is None for step in plan.proposed)
    proposed = 0 if status == "cancelled" else unfiled + len(open_proposals(plan, children, held))
    if not (plan.whole or plan.approved or proposed):
        return None
    ids = {step.task_id for step in plan.approved}
    steps = [each for each in children if each.id in ids]
    others = [each for each in steps if each.id not in landed]
    progress = PlanProgress(
        whole=plan.whole,
        proposed=proposed,
        steps=len(plan.approved),
        landed=len(steps) - len(others),
        closed=sum(each.status == "done" and each.id in accepted for each in others),
        cancelled=sum(each.status == "cancelled" for each in others),
        problem=plan.filing.problem if plan.filing else "",
    )
    return msgspec.structs.replace(progress, due=_due(status, plan, progress))


def _due(status: str, plan: TaskPlan, progress: PlanProgress) -> Due | None:
    if status == "cancelled":
        return "cancel" if plan.approved and not plan.steps_cancelled else None
    if plan.filing:
        return "file"
    if not progress.has_replaced_its_task or progress.over == (status == "done"):
        return None
    return "close" if progress.over else "reopen"


def with_plan(own: Verdict, plan: PlanProgress) -> Verdict:
    """`own` is what the task's runs make of it."""
    if own.state is State.GONE and plan.steps:
        return Verdict(State.GONE, f"cancelled; {plan.words}")
    if own.state in _OVER:
        return own
    if plan.has_replaced_its_task:
        return _once_started(plan)
    idle = own.state in _IDLE or (plan.whole and own.state is State.NOT_CHECKED)
    if idle and plan.proposed:
        return Verdict(State.PLAN_READY, f"{counted(plan.proposed, 'step')} proposed")
    if idle and plan.whole and own.state is not State.WAITING:
        return Verdict(State.STOPPED, "no step is proposed, and no planner is at work")
    return own


def _once_started(plan: PlanProgress) -> Verdict:
    if plan.problem:
        return Verdict(State.STOPPED, f"not all of its steps have started: {plan.problem}")
    if plan.due == "file":
        return Verdict(State.UNDER_WAY, "its steps are being filed")
    if not plan.over:
        return Verdict(State.UNDER_WAY, plan.words)
    return Verdict(State.CLOSED if plan.finished else State.GONE, plan.words)

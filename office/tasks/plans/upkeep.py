"""What the keeper owes a plan that has started. Each part looks at the plan anew, and can be repeated."""

from msgspec.structs import replace

from office.base.clock import now
from office.context import Office
from office.paperclip import issues
from office.paperclip.unassigned import unassign
from office.records import timeline
from office.records.plans import held_plan
from office.records.tasks import Accepted
from office.tasks.actions import cancel_children
from office.tasks.lookup import get_task
from office.tasks.model import Task, last_ended
from office.tasks.plan_progress import PlanProgress
from office.tasks.plans.starting import file_steps


def keep_plan(office: Office, task_id: str) -> str | None:
    """Returns what was done, for the log."""
    task = get_task(office, task_id)
    if not task.plan or not task.plan.due:
        return None
    match task.plan.due:
        case "file":
            file_steps(office, task.id)
        case "close":
            _close(office, task, task.plan)
        case "reopen":  # A step was undone, or brought back.
            office.store.delete(Accepted, task.id)
            unassign(office.api, task.id)
        case "cancel":  # Also one that was cancelled in Paperclip, or while its steps were being filed.
            with held_plan(office.store, task.id) as plan:
                cancel_children(office, task.id)
                office.store.put(task.id, replace(plan, filing=None, steps_cancelled=True))
    return f"{task.key} plan-{task.plan.due}: {task.plan.words}"


def _close(office: Office, task: Task, plan: PlanProgress) -> None:
    if plan.finished:
        last = last_ended(task.runs)
        # Before the closing, so that what waits for the plan never sees it end with nothing.
        office.store.put(task.id, Accepted(at=now(), after_run=last.id if last else ""))
        words = f"plan ended: {plan.words}"
        timeline.record(office.store, plan.words, "plan-ended", words, (task.id, task.key), "ring")
    issues.set_status(office.api, task.id, "done" if plan.finished else "cancelled")

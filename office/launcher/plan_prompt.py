"""What a run is told of a plan: a planner how to propose one, and a step's agent where its work belongs."""

from office.base.text import start_of
from office.context import Office
from office.git.changes import listed
from office.paperclip.issues import get_issue, list_comments
from office.paperclip.models import Issue
from office.records.family import Parent
from office.records.landing import Receipt
from office.records.plans import PlanStep, TaskPlan
from office.records.tasks import Verify
from office.records.verbatim import exact_copies, restore
from office.tasks.jargon import is_jargon
from office.tasks.plans.steps import as_file

_MOST_OF_GOAL = 20_000
_MOST_OF_REPORT = 2000
_HOW_TO_PROPOSE = """\
## How to finish

- This run only plans, whatever was said before. Do not carry out the task.
- Call `mcp__office__propose_plan` with all the steps, and end your turn. The person then decides.
- If you need a decision, call `mcp__office__ask_person` and end your turn.
  Nobody reads a question that is only in your reply."""


def for_planner(office: Office, issue: Issue, plan: TaskPlan) -> list[str]:
    parts = []
    if plan.proposed:
        parts.append(f"## The steps as they stand, with any edits by the person\n\n{as_file(plan.proposed)}")
    if verify := office.store.get(Verify, issue.id):
        parts.append(f"Once all is done this must pass, so have the last step verify it: `{verify.command}`")
    return [*parts, _HOW_TO_PROPOSE]


def for_step(office: Office, issue: Issue) -> list[str]:
    """Nothing for a task that is no step of a plan."""
    parent = office.store.get(Parent, issue.id)
    plan = office.store.get(TaskPlan, parent.task_id) if parent else None
    if not parent or not plan or issue.id not in (step.task_id for step in plan.approved):
        return []
    goal = get_issue(office.api, parent.task_id)
    described = restore(goal.description or "", exact_copies(office.store, goal.id))
    parts = [
        f"## This is one step towards a goal\n\n{goal.key}: {goal.title}",
        start_of(described, _MOST_OF_GOAL),
    ]
    if office.repo.tip(branch := office.branch_name(goal.key)) and plan.whole:
        parts.append(f"An earlier try at the whole is on the branch `{branch}`, which will not be merged.")
    others = [step for step in plan.approved if step.task_id != issue.id]
    receipts = {step.task_id: office.store.get(Receipt, step.task_id or "") for step in others}
    blockers = {each.id for each in issue.blocked_by if each.status == "done"}
    before = [step for step in others if receipts[step.task_id] or step.task_id in blockers]
    parts += [_what_it_did(office, step, receipts[step.task_id]) for step in before]
    if rest := [step for step in others if step not in before]:
        parts.append("### Not yours to do\n\n" + "\n".join(f"- {step.key}: {step.title}" for step in rest))
    return list(filter(None, parts))


def _what_it_did(office: Office, step: PlanStep, receipt: Receipt | None) -> str:
    lines = [f"### Done before: {step.key}: {step.title}", ""]
    if receipt:
        files = listed([entry.path for entry in receipt.manifest], 30) if receipt.manifest else "some files"
        lines.append(f"It landed as {receipt.before[:12]}..{receipt.commit[:12]}, and changed {files}.")
    task_id = step.task_id or ""
    comments = list_comments(office.api, task_id)
    if said := [comment.body for comment in comments if comment.author_agent_id and not is_jargon(comment)]:
        report = restore(said[-1], exact_copies(office.store, task_id))
        lines.append(f"Its agent said: {start_of(report, _MOST_OF_REPORT)}")
    return "\n".join(lines)

"""What a run is told: the task as it was typed, what is new on it, and how to finish."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from office.config.check import check_path, read_check
from office.context import Office
from office.gate.candidate import runs_of
from office.git.repo import Repo
from office.landing.send_back import output_words
from office.launcher import plan_prompt
from office.launcher.wake import Wake
from office.paperclip.issues import list_comments
from office.paperclip.models import Issue
from office.paperclip.requests import list_interactions
from office.records.landing import Receipt
from office.records.plans import TaskPlan
from office.records.runs import RunRecord
from office.records.tasks import Verify
from office.records.verbatim import exact_copies, restore
from office.tasks.jargon import is_jargon
from office.tasks.own_words import is_from_office, without_mark

# Here and not in the role, so that an agent knows this whatever its contract says.
_HOW_TO_FINISH = """\
## How to finish

- Commit your work on this branch. It will be merged into `{base}`.
{checks}- Then close the task: call `mcp__office__set_status` with `done`, and say in its comment what you did
  and what you ran.
- If you need a decision, call `mcp__office__ask_person` and end your turn.
  Nobody reads a question that is only in your reply."""
_LEFT_OPEN = "Your last turn ended with the task still open. Finish and close it, or ask the person."
_CUT_SHORT = "Your last turn was cut short. See what state the worktree is in, and go on."


def task_sha256(issue: Issue) -> str:
    return hashlib.sha256(f"{issue.title}\n{issue.description}".encode()).hexdigest()


def task_prompt(office: Office, wake: Wake, issue: Issue, worktree: Path, told: RunRecord | None) -> str:
    """`told` is the last run of this conversation that reached the model. What it knew is not repeated."""
    parts, typed = [f"# {issue.key}: {issue.title}"], exact_copies(office.store, issue.id)
    if told is None or told.task_sha256 != task_sha256(issue):
        parts += ["The task has been edited. It now reads:"] if told else []
        parts += [restore(issue.description, typed)] if issue.description else []
    if told is None:
        parts += plan_prompt.for_step(office, issue)
    news = [*_comments(wake, told, typed), *_answers(wake, told, typed), *_landings(office, issue, worktree)]
    if (plan := office.store.get(TaskPlan, issue.id)) and plan.whole:
        return "\n\n".join([*parts, *news, *plan_prompt.for_planner(office, issue, plan)])
    if told and (told.failure or not told.ended_at):
        parts.append(_CUT_SHORT)
    elif told and not news:
        parts.append(_LEFT_OPEN)
    news += _failed_check(office, issue, worktree)
    return "\n\n".join(
        [*parts, *news, _HOW_TO_FINISH.format(base=office.base, checks=_checks(office, issue))]
    )


def _comments(wake: Wake, told: RunRecord | None, typed: Sequence[str]) -> list[str]:
    parts = []
    for comment in list_comments(wake.api, wake.task_id):
        own = comment.author_agent_id == wake.agent_id
        known = told and (own or comment.created_at < told.started_at)
        if not known and comment.author_type != "system" and not is_jargon(comment):
            text = restore(comment.body, typed)
            if comment.author_agent_id:
                author = "You wrote earlier" if own else "An agent wrote"
            elif is_from_office(text):
                author, text = "office wrote", without_mark(text)
            else:
                author = "The person wrote"
            parts.append(f"## {author}\n\n{text}")
    return parts


def _answers(wake: Wake, told: RunRecord | None, typed: Sequence[str]) -> list[str]:
    parts = [f"## Your request was {wake.approval}"] if wake.approval else []
    for request in list_interactions(wake.api, wake.task_id):
        if not request.resolved_at or not request.result or (told and request.resolved_at < told.started_at):
            continue
        for question, said in request.answered:
            answer = ", ".join(restore(each, typed) for each in said)
            parts.append(f"## The person answered\n\nAsked: {question}\nAnswer: {answer}")
        if request.status in ("accepted", "rejected"):
            reason = restore(request.result.reason or "", typed)
            parts.append(f"## The person {request.status}\n\nAsked: {request.prompt}\n{reason}".rstrip())
    return parts


def _landings(office: Office, issue: Issue, worktree: Path) -> list[str]:
    """The blockers that were merged after this branch was made."""
    receipts = filter(None, (office.store.get(Receipt, blocker.id) for blocker in issue.blocked_by))
    checkout = Repo(worktree)
    return [
        f"The blocker {each.key} has landed. Rebase onto the local branch `{office.base}` first."
        for each in receipts
        if checkout.resolve(each.commit) and not checkout.is_ancestor(each.commit, "HEAD")
    ]


def _failed_check(office: Office, issue: Issue, worktree: Path) -> list[str]:
    """On a shared server, a send-back leaves the check's output off the task."""
    runs = [] if office.embedded else [run for run in runs_of(office, issue.id) if not run.stacked]
    if not runs or runs[-1].passed or runs[-1].tip != Repo(worktree).resolve("HEAD"):
        return []
    return [f"## The last check of your commits\n\n{runs[-1].check.failure}.{output_words(runs[-1])}"]


def _checks(office: Office, issue: Issue) -> str:
    lines = []
    if read_check(office.folder):
        lines.append(f"- The gate runs `{check_path(office.folder)}` in a checkout of your commits.\n")
    if verify := office.store.get(Verify, issue.id):
        lines.append(f"- This must pass too: `{verify.command}`\n")
    return "".join(lines)

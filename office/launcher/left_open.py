"""A task that its agent left open gets one reminder, and then waits for a person.

Left alone, Paperclip has half a dozen ways to wake the agent again, and they add up.
"""

import uuid
from datetime import datetime
from typing import NamedTuple

from office.context import Office
from office.costs.budget import exceeded
from office.launcher.parking import is_unattended, keep_blocked, park
from office.launcher.wake import Wake
from office.paperclip.issues import add_comment, get_issue, list_comments, set_status
from office.paperclip.models import Issue
from office.paperclip.requests import list_interactions
from office.records.plans import TaskPlan
from office.records.runs import runs_of_task
from office.tasks.own_words import FROM_OFFICE

REMINDER = (
    f"{FROM_OFFICE} Your turn ended with the task still open, so office started one more run. "
    "Finish the task and close it, or ask the person."
)
# Paperclip's reasons for waking an agent only because its task is open.
_PRODS = (
    "finish_successful_run_handoff",
    "issue_assignment_recovery",
    "issue_children_completed",
    "issue_continuation_needed",
    "issue_disposition_repair",
    "issue_review_path_lost",
    "issue_unblock_requested",
    "missing_issue_comment",
    "run_liveness_continuation",
    "source_scoped_recovery_action",
)


class Word(NamedTuple):
    """The last thing that was said to the agent: a comment or an answer."""

    at: datetime
    is_reminder: bool = False


def last_word(wake: Wake, issue: Issue) -> Word:
    comments = [
        Word(comment.created_at, comment.body == REMINDER)
        for comment in list_comments(wake.api, issue.id)
        if comment.author_type != "system" and comment.author_agent_id != wake.agent_id
    ]
    answers = [Word(each.resolved_at) for each in list_interactions(wake.api, issue.id) if each.resolved_at]
    return max([Word(issue.created_at), *comments, *answers])


def is_needless(office: Office, wake: Wake, word: Word) -> bool:
    """Whether Paperclip woke an agent that ended its last turn well, with nothing new to tell it."""
    # A prod that overtakes the reminder's own run delivers the reminder, and that run is then the spare one.
    if wake.reason not in _PRODS and not (word.is_reminder and wake.reason == "issue_commented"):
        return False
    for run_id, run in reversed(runs_of_task(office.store, wake.task_id).items()):
        if run_id == wake.run_id:
            continue
        if run.failure or not run.ended_at or run.agent_id != wake.agent_id:
            return False
        if run.manifest:  # A needless run has none.
            return word.at < run.started_at
    return False


def follow_up(office: Office, wake: Wake, before: Issue, started_at: datetime) -> None:
    """The last act of a run that ended well. While it is live, Paperclip has not yet planned the next."""
    issue = get_issue(office.api, wake.task_id)
    if issue.status == "blocked" and issue.blocked_by == before.blocked_by:
        keep_blocked(office, issue)
    if issue.assignee_agent_id != wake.agent_id or not is_unattended(office, issue):
        return
    if any(blocker.status not in ("done", "cancelled") for blocker in issue.blocked_by):
        return  # It waits, and Paperclip lets it.
    word = last_word(wake, issue)
    if word.at > started_at:  # That starts a run of its own.
        return
    if (plan := office.store.get(TaskPlan, issue.id)) and plan.whole and plan.proposed:
        park(office, issue, "Its plan waits for the person's approval.")
        return
    if word.is_reminder or exceeded(office, issue.id):
        park(office, issue, "The agent ended its turn with the task open.")
        return
    if issue.status == "in_review":  # Since a question. It would read as stopped between the two runs.
        set_status(office.api, issue.id, "in_progress")
    add_comment(office.api, issue.id, REMINDER, str(uuid.uuid4()))

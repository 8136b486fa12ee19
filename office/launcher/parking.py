"""Leaving an open task where Paperclip starts no more runs for it, until a person asks."""

from office.base.text import start_of
from office.context import Office
from office.paperclip import requests
from office.paperclip.issues import Fields, block, edit_issue, get_issue
from office.paperclip.models import Issue
from office.records.runs import Failure
from office.tasks.lookup import task_of


def wait_for_a_person(office: Office, task_id: str, failure: Failure) -> None:
    """Paperclip repeats a failed run unless its task is blocked. The harness has tried again already."""
    issue = get_issue(office.api, task_id)
    if issue.status in ("todo", "in_progress") or is_unattended(office, issue):
        park(office, issue, failure.message)


def is_unattended(office: Office, issue: Issue) -> bool:
    """Open, with no request for a person to answer. A task stays in review after its answer."""
    return (
        issue.status in ("todo", "in_progress", "in_review")
        and not requests.pending_interactions(office.api, issue.id)
        and issue.id not in requests.pending_approvals(office.api, office.company_id)
    )


def park(office: Office, issue: Issue, why: str) -> None:
    """As the user, since an agent may name only itself as the one to unblock."""
    block(office.api, issue.id, start_of(why, 1000), _without_merged_blockers(office, issue))


def keep_blocked(office: Office, issue: Issue) -> None:
    """For a task that its agent has blocked."""
    if (changes := _without_merged_blockers(office, issue)) != Fields():
        edit_issue(office.api, issue.id, changes)


def _without_merged_blockers(office: Office, issue: Issue) -> Fields:
    """Paperclip wakes a blocked task whose blockers are all done, each time that it is blocked anew."""
    merged = issue.blocked_by and all(blocker.resolved for blocker in task_of(office, issue).blockers)
    return Fields(blocker_ids=[] if merged else None)

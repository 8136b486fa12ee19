"""Keeping a task unassigned.

Twice a minute Paperclip looks for unassigned tasks that an agent filed and that block another.
It gives each to that agent and starts it, unless the task is in the backlog.
"""

from typing import Any

from office.paperclip.client import Paperclip, part
from office.paperclip.issues import get_issue, update_issue
from office.paperclip.models import Reply

_SWEEP = "recovery.reconcile_unassigned_blocking_issue"


class _Activity(Reply, kw_only=True, frozen=True):
    action: str
    actor_type: str
    details: dict[str, Any] | None = None


def unassign(api: Paperclip, task_id: str) -> None:
    status = "backlog" if get_issue(api, task_id).created_by_agent_id else "todo"
    update_issue(api, task_id, {"assigneeAgentId": None, "assigneeUserId": None, "status": status})


def assigned_unasked(api: Paperclip, task_id: str) -> bool:
    """Whether Paperclip gave the task its agent, and no person has assigned it or written on it since."""
    for entry in api.get(f"/issues/{part(task_id)}/activity", into=list[_Activity]):  # Newest first.
        details = entry.details or {}
        if details.get("source") == _SWEEP:
            return True
        if entry.actor_type == "user" and (
            entry.action == "issue.comment_added" or details.get("assigneeAgentId")
        ):
            return False
    return False

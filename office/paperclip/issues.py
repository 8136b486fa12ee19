"""Tasks, their comments and the records attached to them."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

import msgspec

from office.base.polling import poll
from office.paperclip.client import Paperclip, Query, part, timestamp
from office.paperclip.models import Comment, Issue, WorkProduct

PAGE = 1000  # The server's maximum. It cuts a longer list without saying so.
_CLEAN_UP_SECONDS = 30
_OWN_WORKSPACE = {"executionWorkspacePreference": "isolated_workspace"}


class Fields(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a person writes into a task. None leaves one as it is."""

    title: str | None = None
    description: str | None = None
    priority: str | None = None
    blocker_ids: list[str] | None = msgspec.field(default=None, name="blockedByIssueIds")


def list_issues(
    api: Paperclip, company_id: str, project_id: str, since: datetime | None = None, search: str | None = None
) -> list[Issue]:
    """Every task of a project. Paged by id, because offsets lose a task that changes between pages."""
    found: list[Issue] = []
    while True:
        query: Query = {
            "projectId": project_id,
            "includeBlockedBy": "true",
            "sortField": "id",
            "sortDir": "asc",
            "limit": PAGE,
            "afterId": found[-1].id if found else None,
            "updatedSince": timestamp(since) if since else None,
            "q": search,
        }
        page = api.get(f"/companies/{part(company_id)}/issues", query, into=list[Issue])
        found += page
        if len(page) < PAGE:
            return found


def list_company_issues(api: Paperclip, company_id: str) -> list[Issue]:
    """Of all its projects, up to a page."""
    query: Query = {"includeBlockedBy": "true", "limit": PAGE}
    return api.get(f"/companies/{part(company_id)}/issues", query, into=list[Issue])


def list_children(api: Paperclip, company_id: str, parent_id: str) -> list[Issue]:
    """In the order of their filing."""
    query: Query = {"parentId": parent_id, "includeBlockedBy": "true", "limit": PAGE}
    found = api.get(f"/companies/{part(company_id)}/issues", query, into=list[Issue])
    return sorted(found, key=lambda issue: issue.issue_number or 0)


def get_issue(api: Paperclip, key: str) -> Issue:
    return api.get(f"/issues/{part(key)}", into=Issue)


def create_issue(api: Paperclip, company_id: str, body: dict[str, Any]) -> Issue:
    # Without allowDuplicate, a repeated title hands back the old task, even another project's.
    return api.post(f"/companies/{part(company_id)}/issues", {**body, "allowDuplicate": True}, into=Issue)


def update_issue(api: Paperclip, task_id: str, changes: dict[str, Any]) -> None:
    api.patch(f"/issues/{part(task_id)}", changes)


def file_issue(
    api: Paperclip,
    company_id: str,
    project_id: str,
    fields: Fields,
    *,
    status: str = "todo",
    token: str | None = None,
    parent_id: str | None = None,
) -> Issue:
    """Calls with the same `token` make one task."""
    body = {**msgspec.to_builtins(fields), "projectId": project_id, "status": status}
    if token:
        body["idempotencyKey"] = token
    if parent_id:  # Left alone, Paperclip gives it the worktree of its parent.
        body |= {"parentId": parent_id, **_OWN_WORKSPACE}
    return create_issue(api, company_id, body)


def edit_issue(api: Paperclip, task_id: str, fields: Fields) -> None:
    update_issue(api, task_id, msgspec.to_builtins(fields))


def delete_issue(api: Paperclip, task_id: str) -> None:
    api.delete(f"/issues/{part(task_id)}")


def touch(api: Paperclip, task_id: str) -> None:
    """Make it count as changed, for those who poll."""
    update_issue(api, task_id, {})


def set_status(api: Paperclip, task_id: str, status: str, comment: str | None = None) -> None:
    update_issue(api, task_id, {"status": status, **({} if comment is None else {"comment": comment})})


def block(api: Paperclip, task_id: str, why: str, also: Fields) -> None:
    """For the person to unblock. An agent that named itself would be woken to do it."""
    blocked = {"status": "blocked", "unblockDescriptor": {"owner": "board", "action": why}}
    update_issue(api, task_id, blocked | msgspec.to_builtins(also))


def assign_to_agent(api: Paperclip, task_id: str, agent_id: str) -> None:
    """This starts a run."""
    update_issue(api, task_id, {"assigneeAgentId": agent_id, "assigneeUserId": None, "status": "todo"})


def assign_to_user(api: Paperclip, task_id: str, user_id: str, status: str) -> None:
    update_issue(api, task_id, {"assigneeAgentId": None, "assigneeUserId": user_id, "status": status})


def give_own_workspace(api: Paperclip, task_id: str) -> None:
    update_issue(api, task_id, {"executionWorkspaceId": None, **_OWN_WORKSPACE})


def list_comments(api: Paperclip, task_id: str) -> list[Comment]:
    comments = api.get(f"/issues/{part(task_id)}/comments", {"order": "asc"}, into=list[Comment])
    return [comment for comment in comments if comment.deleted_at is None]


def add_comment(api: Paperclip, task_id: str, text: str, request_id: str, interrupt: bool = False) -> None:
    """On a task that an agent holds, this starts a run."""
    body = {"body": text, "clientRequestId": request_id, **({"interrupt": True} if interrupt else {})}
    api.post(f"/issues/{part(task_id)}/comments", body)


def send_stranded_comments(api: Paperclip, task_id: str) -> bool:
    """Whether there were any. One that came while a stopped run was being cleaned up starts no run."""
    path = f"/issues/{part(task_id)}/queued-comments"
    reply = api.send("GET", path, check=False)
    queue = reply.json() if reply.is_success else {}
    if queue.get("state") != "deferred" or queue.get("targetRunId"):
        return False
    # With no run named it stops none, and is refused if the comments have started one meanwhile.
    body = {"queueId": queue["queueId"], "revision": queue["revision"], "targetRunId": None}
    return api.send("POST", f"{path}/interrupt", body, check=False).is_success


def once_cleaned_up(api: Paperclip, task_id: str) -> Issue:
    """A run reads as stopped before Paperclip has cleaned up, and until then it drops a bare wake."""
    return poll(lambda: get_issue(api, task_id), _CLEAN_UP_SECONDS, every=0.2, until=_is_cleaned_up)


def _is_cleaned_up(issue: Issue) -> bool:
    return (issue.execution_blocker or {}).get("cause") != "execution_owner_active"


def list_work_products(api: Paperclip, task_id: str) -> list[WorkProduct]:
    return api.get(f"/issues/{part(task_id)}/work-products", into=list[WorkProduct])


def add_work_product(
    api: Paperclip, task_id: str, provider: str, name: str, title: str, metadata: Mapping[str, object]
) -> None:
    body = {
        "type": "artifact",
        "provider": provider,
        "externalId": name,
        "title": title,
        "metadata": metadata,
    }
    api.post(f"/issues/{part(task_id)}/work-products", body)


def update_work_product(api: Paperclip, product_id: str, title: str, metadata: Mapping[str, object]) -> None:
    api.patch(f"/work-products/{part(product_id)}", {"title": title, "metadata": metadata})


def delete_work_product(api: Paperclip, product_id: str) -> None:
    api.delete(f"/work-products/{part(product_id)}")


def lift_execution_hold(api: Paperclip, issue: Issue) -> None:
    """After some failed runs Paperclip starts nothing until a person says that the run has stopped."""
    hold = issue.execution_blocker or {}
    evidence = "A person asked in office for a retry. The earlier run has ended and its worktree is kept."
    api.post(
        f"/issues/{part(issue.id)}/recovery-actions/resolve",
        {
            "actionId": hold.get("recoveryActionId") or (issue.active_recovery_action or {}).get("id"),
            "outcome": "restored",
            "sourceIssueStatus": "todo",
            "executionReconciliation": {
                "runId": hold.get("runId"),
                "providerStopped": True,
                "actionOutcome": "not_performed",
                "outcomeEvidence": evidence,
            },
        },
    )

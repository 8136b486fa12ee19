"""Tasks, their comments and the records attached to them."""

from datetime import datetime
from typing import Any

from office.paperclip.client import Paperclip, Query, part
from office.paperclip.models import Comment, Issue, WorkProduct

PAGE = 1000  # The server's maximum. It cuts a longer list without saying so.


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
            "updatedSince": since.isoformat(timespec="milliseconds").replace("+00:00", "Z")
            if since
            else None,
            "q": search,
        }
        page = api.get(f"/companies/{part(company_id)}/issues", query, into=list[Issue])
        found += page
        if len(page) < PAGE:
            return found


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


def list_comments(api: Paperclip, task_id: str) -> list[Comment]:
    comments = api.get(f"/issues/{part(task_id)}/comments", {"order": "asc"}, into=list[Comment])
    return [comment for comment in comments if comment.deleted_at is None]


def add_comment(api: Paperclip, task_id: str, text: str, request_id: str, interrupt: bool = False) -> None:
    """On a task that an agent holds, this starts a run."""
    body = {"body": text, "clientRequestId": request_id, **({"interrupt": True} if interrupt else {})}
    api.post(f"/issues/{part(task_id)}/comments", body)


def list_work_products(api: Paperclip, task_id: str) -> list[WorkProduct]:
    return api.get(f"/issues/{part(task_id)}/work-products", into=list[WorkProduct])


def add_work_product(api: Paperclip, task_id: str, body: dict[str, Any]) -> None:
    api.post(f"/issues/{part(task_id)}/work-products", body)


def update_work_product(api: Paperclip, product_id: str, changes: dict[str, Any]) -> None:
    api.patch(f"/work-products/{part(product_id)}", changes)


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

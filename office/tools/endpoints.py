"""The routes of Paperclip that agents may reach, and what a request to each may carry."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple


@dataclass(frozen=True, eq=False)
class Endpoint:
    """`query` and `body` name every field that may be sent, each with a hint for the raw surface."""

    method: str
    path: str
    summary: str
    query: Mapping[str, str] = field(default_factory=dict)
    body: Mapping[str, str] = field(default_factory=dict)
    always: Mapping[str, str] = field(default_factory=dict)  # Added to the body, on both surfaces.


class Request(NamedTuple):
    method: str
    path: str  # Without /api.
    query: Mapping[str, str | int] = {}
    body: Mapping[str, Any] | None = None


_TEXTS = {"title": "", "description": "", "priority": "critical|high|medium|low"}
_BLOCKERS = {"blockedByIssueIds": "[UUID of a task], the whole list"}

TASK = Endpoint("GET", "/issues/{task}", "one task")
COMMENTS = Endpoint("GET", "/issues/{task}/comments", "its comments", query={"order": "asc|desc"})
QUESTIONS = Endpoint("GET", "/issues/{task}/interactions", "questions to the person, with their answers")
TASKS = Endpoint(
    "GET",
    "/companies/{company}/issues",
    "list or search tasks",
    query={
        "projectId": "required",
        "parentId": "UUID of a task, for its subtasks",
        "q": "words to search for",
        "status": "a,b",
        "includeBlockedBy": "true",
        "sortField": "id",
        "limit": "",
        "offset": "",
    },
)
PEOPLE = Endpoint("GET", "/companies/{company}/user-directory", "the names of people")
AGENTS = Endpoint("GET", "/companies/{company}/agents", "the names of agents")
ADD_COMMENT = Endpoint("POST", "/issues/{task}/comments", "comment", body={"body": "text"})
ASK = Endpoint(
    "POST",
    "/issues/{task}/interactions",
    "ask the person; then set the status in_review",
    body={
        "kind": '"ask_user_questions"',
        "payload": '{version:1,questions:[{id,prompt,selectionMode:"single",'
        "options:[{id,label,freeText?}]}]}",
    },
)
UPDATE = Endpoint(
    "PATCH",
    "/issues/{task}",
    "change a task",
    body={
        "status": "backlog|todo|in_progress|in_review|blocked|done|cancelled",
        "comment": "",
        "unblockDescriptor": "{owner:{agentId:yours},action}, to be blocked with no blocker",
        **_TEXTS,
        **_BLOCKERS,
    },
)
CREATE = Endpoint(
    "POST",
    "/companies/{company}/issues",
    "file a subtask",
    body={
        "projectId": "required",
        "parentId": "UUID of your task",
        "status": "backlog",
        "allowDuplicate": "true",
        **_TEXTS,
        **_BLOCKERS,
    },
    always={
        # Otherwise Paperclip gives a subtask the worktree and the branch of its parent.
        "executionWorkspacePreference": "isolated_workspace",
        # Otherwise it starts a subtask as soon as that blocks another task.
        "status": "backlog",
    },
)

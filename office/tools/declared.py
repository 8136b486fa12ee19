"""The declared surface: one declaration for each thing that an agent does in Paperclip."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from office.base.text import start_of
from office.git.hand_over import bring_commits
from office.git.repo import Repo
from office.git.worktrees import uncommitted
from office.tools import trimming
from office.tools.declaration import Arguments, Tool
from office.tools.endpoints import (
    ADD_COMMENT,
    AGENTS,
    ASK,
    COMMENTS,
    CREATE,
    PEOPLE,
    QUESTIONS,
    TASK,
    TASKS,
    UPDATE,
)
from office.tools.faults import Cause, ToolError
from office.tools.hits import hits_in
from office.tools.link import Link
from office.tools.trimming import Json

Key = Annotated[str, Meta(pattern="^[A-Za-z0-9]+-[0-9]+$", max_length=64)]
Keys = Annotated[list[Key], Meta(max_length=50)]
Title = Annotated[str, Meta(min_length=1, max_length=500)]
Text = Annotated[str, Meta(min_length=1, max_length=200_000)]
Label = Annotated[str, Meta(min_length=1, max_length=1000)]
Offset = Annotated[int, Meta(ge=0, le=1_000_000)]
Priority = Literal["critical", "high", "medium", "low"]
Status = Literal["backlog", "todo", "in_progress", "in_review", "blocked", "done", "cancelled"]
Whole = tuple[Json, list[Json], list[Json], list[Json]]  # A task, its comments, questions and subtasks.


class ReadTask(Arguments, frozen=True):
    key: Key | None = None
    offset: Offset = 0


class ListTasks(Arguments, frozen=True):
    status: list[Status] = []
    offset: Offset = 0


class SearchTasks(Arguments, frozen=True):
    words: Title
    offset: Offset = 0


class Comment(Arguments, frozen=True):
    text: Text
    key: Key | None = None


class Question(Arguments, frozen=True):
    prompt: Annotated[str, Meta(min_length=1, max_length=4000)]
    options: Annotated[list[Label], Meta(max_length=20)] = []


class AskPerson(Arguments, frozen=True):
    questions: Annotated[list[Question], Meta(min_length=1, max_length=10)]


class SetStatus(Arguments, frozen=True):
    status: Literal["todo", "in_progress", "blocked", "done", "cancelled"]
    comment: Text | None = None
    key: Key | None = None
    anyway: bool = False


class FileSubtask(Arguments, frozen=True):
    title: Title
    description: Text | None = None
    blockers: Keys = []
    priority: Priority = "medium"


class SetBlockers(Arguments, frozen=True):
    blockers: Keys
    key: Key | None = None


class EditTask(Arguments, frozen=True):
    key: Key | None = None
    title: Title | None = None
    description: Text | None = None
    priority: Priority | None = None


def _read(given: ReadTask, link: Link) -> Whole:
    key = given.key
    issue = link.call(TASK, key)
    children = [] if given.offset else _page(link, 0, parentId=issue["id"])
    return issue, link.call(COMMENTS, key, order="asc"), link.call(QUESTIONS, key), children


def _page(link: Link, offset: int, **filters: str | None) -> Any:
    paging = {"limit": trimming.PAGE_ROWS + 1, "offset": offset}
    return link.call(TASKS, None, projectId=link.project_id, includeBlockedBy="true", **paging, **filters)


def _comment(given: Comment, link: Link) -> Any:
    comment = link.call(ADD_COMMENT, given.key, body=given.text)
    link.keep_exact(comment["issueId"], given.text)
    return comment


def _ask(given: AskPerson, link: Link) -> Any:
    questions = [
        {
            "id": f"q{number}",
            "prompt": question.prompt,
            "selectionMode": "single",
            "options": [
                *({"id": f"o{at}", "label": label} for at, label in enumerate(question.options, 1)),
                {"id": "own-words", "label": "In my own words", "freeText": True},
            ],
        }
        for number, question in enumerate(given.questions, 1)
    ]
    link.call(ASK, kind="ask_user_questions", payload={"version": 1, "questions": questions})
    return link.call(UPDATE, status="in_review")


def _set_status(given: SetStatus, link: Link) -> Any:
    waiting: Json = {}
    if given.status == "done" and not given.anyway:
        _require_committed(given.key, link)
    if given.status == "blocked":
        if not given.comment:
            raise ToolError(Cause.ARGUMENTS, "To set blocked, say in `comment` what the task waits for.")
        owner = {"agentId": link.me.agent_id}
        waiting["unblockDescriptor"] = {"owner": owner, "action": start_of(given.comment.strip(), 1000)}
        if link.has_only_merged_blockers(given.key):  # Paperclip would wake the agent at once to say so.
            waiting["blockedByIssueIds"] = []
    issue = link.call(UPDATE, given.key, status=given.status, comment=given.comment, **waiting)
    link.keep_exact(issue["id"], given.comment)
    return issue


def _require_committed(key: str | None, link: Link) -> None:
    if link.worktree:
        bring_commits(Repo(link.worktree))
    left = uncommitted(link.worktree) if link.worktree else []
    if left and (key is None or link.call(TASK, key)["id"] == link.me.task_id):
        names = ", ".join(file.path for file in left[:20]) + (
            f" and {len(left) - 20} more" if len(left) > 20 else ""
        )
        raise ToolError(Cause.GUARD, f"Not committed: {names}. Commit or remove them, or set `anyway`.")


def _file_subtask(given: FileSubtask, link: Link) -> Any:
    issue = link.call(
        CREATE,
        projectId=link.project_id,
        parentId=link.me.task_id,
        title=given.title,
        description=given.description,
        priority=given.priority,
        blockedByIssueIds=_ids(given.blockers, link),
        allowDuplicate=True,
    )
    link.keep_exact(issue["id"], given.description)
    return issue


def _edit(given: EditTask, link: Link) -> Any:
    if not (given.title or given.description or given.priority):
        raise ToolError(Cause.ARGUMENTS, "Give a title, a description or a priority.")
    issue = link.call(
        UPDATE, given.key, title=given.title, description=given.description, priority=given.priority
    )
    link.keep_exact(issue["id"], given.description)
    return issue


def _ids(keys: list[str], link: Link) -> list[str]:
    return [link.call(TASK, key)["id"] for key in dict.fromkeys(keys)]


def _thread(given: ReadTask, replies: Whole, link: Link) -> Json:
    return trimming.task_with_thread(*replies, given.offset, link)


def _row(_given: object, issue: Json, link: Link) -> Json:
    return trimming.row(issue, link)


def _rows(given: ListTasks, issues: list[Json], link: Link) -> Json:
    return trimming.rows(issues, given.offset, link)


def _found(given: SearchTasks, issues: list[Json], link: Link) -> Json:
    return trimming.rows(issues, given.offset, link, hits_in(issues, given.words, link))


TOOLS: tuple[Tool[Any, Link], ...] = (
    Tool(
        "read_task",
        "Read a task, its subtasks and its thread, oldest first. Without key: your own.",
        ReadTask,
        endpoints=(TASK, COMMENTS, QUESTIONS, TASKS, PEOPLE, AGENTS),
        send=_read,
        trim=_thread,
    ),
    Tool(
        "list_tasks",
        "List the project's tasks.",
        ListTasks,
        endpoints=(TASKS,),
        send=lambda given, link: _page(
            link, given.offset, sortField="id", status=",".join(given.status) or None
        ),
        trim=_rows,
    ),
    Tool(
        "search_tasks",
        "Find tasks by words in their title, description or comments.",
        SearchTasks,
        endpoints=(TASKS, TASK, COMMENTS),
        send=lambda given, link: _page(link, given.offset, q=given.words),
        trim=_found,
    ),
    Tool(
        "comment",
        "Comment on a task. Without key: your own.",
        Comment,
        endpoints=(ADD_COMMENT,),
        send=_comment,
        trim=lambda _given, _comment, _link: "Posted.",
    ),
    Tool(
        "ask_person",
        "Ask the person, then end your turn. Your task waits in review, and the answer starts your next run.",
        AskPerson,
        endpoints=(ASK, UPDATE),
        send=_ask,
        trim=_row,
    ),
    Tool(
        "set_status",
        "Set a task's status, with a comment if given (blocked needs one). Without key: your own.",
        SetStatus,
        endpoints=(TASK, UPDATE),
        send=_set_status,
        trim=_row,
    ),
    Tool(
        "file_subtask",
        "File an unassigned subtask of your task, waiting for the blockers given.",
        FileSubtask,
        endpoints=(TASK, CREATE),
        send=_file_subtask,
        trim=_row,
        deferred=True,
    ),
    Tool(
        "set_blockers",
        "Replace the list of tasks that a task waits for. Without key: your own.",
        SetBlockers,
        endpoints=(TASK, UPDATE),
        send=lambda given, link: link.call(UPDATE, given.key, blockedByIssueIds=_ids(given.blockers, link)),
        trim=_row,
        deferred=True,
    ),
    Tool(
        "edit_task",
        "Change a task's title, description or priority. Without key: your own.",
        EditTask,
        endpoints=(UPDATE,),
        send=_edit,
        trim=_row,
        deferred=True,
    ),
)
ENDPOINTS = tuple(dict.fromkeys(endpoint for tool in TOOLS for endpoint in tool.endpoints))

"""What Paperclip and git hold at one moment. A judge sees nothing else."""

from collections.abc import Mapping

import msgspec

from office.git import history, refs, trees
from office.git.repo import Repo
from office.git.worktrees import uncommitted
from office.paperclip.client import Paperclip
from office.paperclip.issues import get_issue, list_comments, list_company_issues
from office.paperclip.models import Issue
from office.paperclip.requests import pending_interactions

MINE = "mine"  # The name of the arm's own task.
_HISTORY = 200  # Commits of each branch: more than one run adds.


class Question(msgspec.Struct, frozen=True):
    prompt: str
    options: tuple[str, ...]


class TaskState(msgspec.Struct, frozen=True, kw_only=True):
    title: str
    description: str
    status: str
    priority: str
    parent: str | None
    blockers: frozenset[str]
    comments: tuple[str, ...] = ()  # The agent's.
    questions: tuple[Question, ...] = ()  # Still open.


class Branch(msgspec.Struct, frozen=True, kw_only=True):
    commits: Mapping[str, str]  # Id to message, newest first.
    files: Mapping[str, str]  # Path to the id of its content.

    @property
    def tip(self) -> str:
        return next(iter(self.commits))


class State(msgspec.Struct, frozen=True, kw_only=True):
    tasks: Mapping[str, TaskState]  # By key.
    branches: Mapping[str, Branch]
    tags: Mapping[str, str]
    uncommitted: tuple[str, ...]
    head: str | None = None


def read_state(api: Paperclip, company_id: str, repo: Repo, threads: bool = True) -> State:
    """Without `threads`, what the agent has said is not asked for."""
    issues = list_company_issues(api, company_id)
    keys = {issue.id: issue.key for issue in issues}
    return State(
        tasks={issue.key: _task(api, issue, keys, threads) for issue in issues},
        branches={name: _branch(repo, tip) for name, tip in repo.branch_tips().items()},
        tags=refs.tags(repo),
        uncommitted=tuple(file.path for file in uncommitted(repo.path)),
        head=repo.resolve("HEAD"),
    )


def _task(api: Paperclip, issue: Issue, keys: Mapping[str, str], threads: bool) -> TaskState:
    whole = get_issue(api, issue.id).description if issue.description_truncated else issue.description
    comments = list_comments(api, issue.id) if threads else []
    asked = pending_interactions(api, issue.id) if threads else ()
    return TaskState(
        title=issue.title,
        description=whole or "",
        status=issue.status,
        priority=issue.priority,
        parent=keys.get(issue.parent_id or ""),
        blockers=frozenset(blocker.identifier or blocker.id for blocker in issue.blocked_by),
        comments=tuple(comment.body for comment in comments if comment.author_agent_id),
        questions=tuple(
            Question(
                question.prompt, tuple(option.label for option in question.options if not option.free_text)
            )
            for interaction in asked
            for question in interaction.payload.questions
        ),
    )


def _branch(repo: Repo, tip: str) -> Branch:
    return Branch(commits=history.messages(repo, tip, _HISTORY), files=trees.ids_by_path(repo, tip))

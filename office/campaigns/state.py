"""What Paperclip and git hold at one moment. A judge sees nothing else."""

from collections.abc import Mapping
from typing import Any

import msgspec

from office.git.repo import Repo
from office.git.worktrees import uncommitted
from office.paperclip.client import Paperclip, part
from office.paperclip.issues import PAGE, get_issue, list_comments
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
    issues = api.get(f"/companies/{part(company_id)}/issues", {"includeBlockedBy": "true", "limit": PAGE})
    keys = {issue["id"]: issue["identifier"] for issue in issues}
    tags = repo.run("for-each-ref", "--format=%(refname:lstrip=2) %(objectname) %(*objectname)", "refs/tags")
    return State(
        tasks={issue["identifier"]: _task(api, issue, keys, threads) for issue in issues},
        branches={name: _branch(repo, tip) for name, tip in repo.branch_tips().items()},
        tags={words[0]: words[-1] for words in map(str.split, tags.splitlines())},
        uncommitted=tuple(file.path for file in uncommitted(repo.path)),
        head=repo.resolve("HEAD"),
    )


def _task(api: Paperclip, issue: dict[str, Any], keys: Mapping[str, str], threads: bool) -> TaskState:
    whole = (
        get_issue(api, issue["id"]).description if issue.get("descriptionTruncated") else issue["description"]
    )
    comments = list_comments(api, issue["id"]) if threads else []
    asked = pending_interactions(api, issue["id"]) if threads else ()
    return TaskState(
        title=issue["title"],
        description=whole or "",
        status=issue["status"],
        priority=issue["priority"],
        parent=keys.get(issue["parentId"]),
        blockers=frozenset(blocker["identifier"] for blocker in issue["blockedBy"]),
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
    commits = repo.fields(
        "log", "-z", "--topo-order", f"-n{_HISTORY}", "--no-notes", "--format=%H %B", tip, "--"
    )
    entries = (entry.partition("\t") for entry in repo.fields("ls-tree", "-rz", tip))
    return Branch(
        commits={commit: message for commit, _, message in (entry.partition(" ") for entry in commits)},
        files={path: about.split()[2] for about, _, path in entries},
    )

"""Paperclip's replies, with only the fields that office reads. A task is an "issue" there."""

from datetime import datetime
from typing import Any

import msgspec

LIVE_RUN_STATUSES = ("queued", "scheduled_retry", "running")
FAILED_RUN_STATUSES = ("failed", "timed_out", "interrupted")
PRIORITIES = ("critical", "high", "medium", "low")


class Reply(msgspec.Struct, rename="camel", kw_only=True, frozen=True):
    pass


class Company(Reply, kw_only=True, frozen=True):
    id: str
    name: str
    status: str = "active"


class Me(Reply, kw_only=True, frozen=True):
    user_id: str
    is_instance_admin: bool = False


class ProjectWorkspace(Reply, kw_only=True, frozen=True):
    id: str
    cwd: str | None = None
    source_type: str = "local_path"
    metadata: dict[str, Any] | None = None


class Project(Reply, kw_only=True, frozen=True):
    id: str
    company_id: str
    name: str
    primary_workspace: ProjectWorkspace | None = None
    execution_workspace_policy: dict[str, Any] | None = None
    pause_reason: str | None = None
    archived_at: datetime | None = None

    @property
    def folder(self) -> str | None:
        return self.primary_workspace.cwd if self.primary_workspace else None

    @property
    def machine(self) -> str | None:
        """Where the folder is, as adoption noted it. Paperclip itself does not know."""
        noted = (self.primary_workspace.metadata if self.primary_workspace else None) or {}
        return str(noted["machine"]) if noted.get("machine") else None


class Agent(Reply, kw_only=True, frozen=True):
    id: str
    name: str
    status: str
    adapter_type: str
    role: str = ""
    title: str | None = None
    adapter_config: dict[str, Any] = {}
    runtime_config: dict[str, Any] = {}
    metadata: dict[str, Any] | None = None
    pause_reason: str | None = None
    default_environment_id: str | None = None


class TaskWorkspace(Reply, kw_only=True, frozen=True):
    """The worktree that Paperclip made for a task's runs."""

    id: str
    status: str
    mode: str = ""
    cwd: str | None = None
    branch_name: str | None = None


class WorkProduct(Reply, kw_only=True, frozen=True):
    id: str
    provider: str
    title: str
    created_at: datetime
    external_id: str | None = None
    metadata: dict[str, Any] | None = None
    created_by_run_id: str | None = None


class RelatedIssue(Reply, kw_only=True, frozen=True):
    id: str
    title: str
    status: str
    identifier: str | None = None


class Issue(Reply, kw_only=True, frozen=True):
    id: str
    title: str
    status: str
    created_at: datetime
    updated_at: datetime
    identifier: str | None = None
    issue_number: int | None = None
    project_id: str | None = None
    parent_id: str | None = None
    description: str | None = None
    description_truncated: bool = False
    priority: str = "medium"
    assignee_agent_id: str | None = None
    assignee_user_id: str | None = None
    created_by_agent_id: str | None = None
    execution_workspace_id: str | None = None
    completed_at: datetime | None = None
    blocked_by: tuple[RelatedIssue, ...] = ()
    unblock_descriptor: dict[str, Any] | None = None
    # The rest come only with a single task, not in a list.
    current_execution_workspace: TaskWorkspace | None = None
    work_products: tuple[WorkProduct, ...] = ()
    execution_blocker: dict[str, Any] | None = None
    active_recovery_action: dict[str, Any] | None = None

    @property
    def key(self) -> str:
        return self.identifier or self.id

    @property
    def agent_waits_for(self) -> str | None:
        """What its agent said that it needs, on setting the task blocked."""
        said = self.unblock_descriptor or {}
        by_agent = (
            self.status == "blocked" and isinstance(said.get("owner"), dict) and "agentId" in said["owner"]
        )
        return str(said.get("action") or "") if by_agent else None


class RunContext(Reply, kw_only=True, frozen=True):
    issue_id: str | None = None


class Run(Reply, kw_only=True, frozen=True):
    id: str
    agent_id: str
    status: str
    created_at: datetime
    started_at: datetime | None = None
    finished_at: datetime | None = None
    last_output_at: datetime | None = None
    scheduled_retry_at: datetime | None = None
    error: str | None = None
    error_code: str | None = None
    usage_json: dict[str, Any] | None = None
    process_pid: int | None = None
    context_snapshot: RunContext | None = None

    @property
    def task_id(self) -> str | None:
        return self.context_snapshot.issue_id if self.context_snapshot else None

    @property
    def live(self) -> bool:
        return self.status in LIVE_RUN_STATUSES

    @property
    def failed(self) -> bool:
        return self.status in FAILED_RUN_STATUSES

    @property
    def withdrawn(self) -> bool:
        """Cancelled before it started, as Paperclip does with a second wake-up that proves needless."""
        return self.status == "cancelled" and self.started_at is None


class Comment(Reply, kw_only=True, frozen=True):
    id: str
    body: str
    created_at: datetime
    author_type: str = "user"
    author_agent_id: str | None = None
    author_user_id: str | None = None
    deleted_at: datetime | None = None
    client_request_id: str | None = None


class Option(Reply, kw_only=True, frozen=True):
    id: str
    label: str
    free_text: bool = False


class Question(Reply, kw_only=True, frozen=True):
    id: str
    prompt: str
    selection_mode: str = "single"
    options: tuple[Option, ...] = ()

    @property
    def choices(self) -> list[Option]:
        """The options that can be picked, in the order in which they are numbered."""
        return [option for option in self.options if not option.free_text]


class InteractionPayload(Reply, kw_only=True, frozen=True):
    prompt: str | None = None
    questions: tuple[Question, ...] = ()


class Answer(Reply, kw_only=True, frozen=True):
    question_id: str = ""
    option_ids: tuple[str, ...] = ()
    other_text: str | None = None


class InteractionResult(Reply, kw_only=True, frozen=True):
    answers: tuple[Answer, ...] = ()
    reason: str | None = None


class Interaction(Reply, kw_only=True, frozen=True):
    """An agent's request to a person: questions to answer, or something to accept or reject."""

    id: str
    kind: str
    status: str
    title: str | None = None
    payload: InteractionPayload = InteractionPayload()
    result: InteractionResult | None = None
    created_at: datetime | None = None
    created_by_agent_id: str | None = None
    resolved_by_user_id: str | None = None
    resolved_at: datetime | None = None

    @property
    def prompt(self) -> str:
        asked = " ".join(question.prompt for question in self.payload.questions)
        return asked or self.payload.prompt or self.title or self.kind.replace("_", " ")

    @property
    def answered(self) -> list[tuple[str, list[str]]]:
        """Each question that has an answer, with what was chosen and what was typed."""
        questions, found = {question.id: question for question in self.payload.questions}, []
        for answer in self.result.answers if self.result else ():
            question = questions[answer.question_id]
            said = [option.label for option in question.options if option.id in answer.option_ids]
            found.append((question.prompt, [*said, *([answer.other_text] if answer.other_text else [])]))
        return found


class Approval(Reply, kw_only=True, frozen=True):
    id: str
    type: str
    status: str
    payload: dict[str, Any] = {}

    @property
    def prompt(self) -> str:
        said = [str(self.payload[name]) for name in ("title", "summary") if self.payload.get(name)]
        return ": ".join(said) or self.type.replace("_", " ")

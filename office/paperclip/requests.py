"""What agents ask of a person: questions, confirmations and approvals."""

from collections.abc import Sequence

import msgspec

from office.paperclip.client import Paperclip, part
from office.paperclip.models import Approval, Interaction, RelatedIssue

_MOST_QUESTIONS = 10  # In one request.


class Choice(msgspec.Struct, frozen=True, rename="camel", omit_defaults=True):
    question_id: str
    option_ids: list[str]
    other_text: str | None = None


def list_interactions(api: Paperclip, task_id: str) -> list[Interaction]:
    return api.get(f"/issues/{part(task_id)}/interactions", into=list[Interaction])


def pending_interactions(api: Paperclip, task_id: str) -> tuple[Interaction, ...]:
    return tuple(each for each in list_interactions(api, task_id) if each.status == "pending")


def ask_to_choose(api: Paperclip, task_id: str, prompts: Sequence[str], labels: Sequence[str]) -> None:
    """Paperclip withdraws an agent's open questions when it asks new ones, so those are asked again."""
    options = [{"id": f"o{number}", "label": label} for number, label in enumerate(labels, 1)]
    still_open = [
        each for request in pending_interactions(api, task_id) for each in request.payload.questions
    ]
    new = [{"prompt": prompt, "selectionMode": "single", "options": options} for prompt in prompts]
    asked = [*msgspec.to_builtins(still_open), *new][:_MOST_QUESTIONS]
    questions = [{**question, "id": f"q{number}"} for number, question in enumerate(asked, 1)]
    body = {"kind": "ask_user_questions", "payload": {"version": 1, "questions": questions}}
    api.post(f"/issues/{part(task_id)}/interactions", body)


def answer_questions(api: Paperclip, task_id: str, interaction_id: str, choices: Sequence[Choice]) -> None:
    path = f"/issues/{part(task_id)}/interactions/{part(interaction_id)}/respond"
    api.post(path, {"answers": msgspec.to_builtins(choices)})


def decide_confirmation(api: Paperclip, task_id: str, interaction_id: str, agreed: bool, note: str) -> None:
    verb, body = ("accept", {}) if agreed else ("reject", {"reason": note or "No."})
    api.post(f"/issues/{part(task_id)}/interactions/{part(interaction_id)}/{verb}", body)


def pending_approvals(api: Paperclip, company_id: str) -> dict[str, tuple[Approval, ...]]:
    """The company's open approvals, by task id."""
    by_task: dict[str, tuple[Approval, ...]] = {}
    path = f"/companies/{part(company_id)}/approvals"
    for approval in api.get(path, {"status": "pending"}, into=list[Approval]):
        for issue in api.get(f"/approvals/{part(approval.id)}/issues", into=list[RelatedIssue]):
            by_task[issue.id] = (*by_task.get(issue.id, ()), approval)
    return by_task


def decide_approval(api: Paperclip, approval_id: str, approve: bool, note: str) -> None:
    verb = "approve" if approve else "reject"
    api.post(f"/approvals/{part(approval_id)}/{verb}", {"decisionNote": note or None})

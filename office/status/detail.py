"""One task in full, with its thread."""

from collections.abc import Callable
from datetime import datetime
from typing import Literal

import msgspec

from office.agents.membership import team
from office.context import Office
from office.landing.remarks import feedback_on
from office.paperclip import issues, requests
from office.paperclip.models import Interaction, InteractionResult, Question
from office.records import timeline
from office.records.landing import Receipt, Review
from office.records.remotes import Feedback
from office.records.sharing import FromElsewhere
from office.records.tasks import Note
from office.records.verbatim import exact_copies, restore
from office.status.judge import judged
from office.tasks.jargon import is_jargon
from office.tasks.lookup import find_issue, task_of
from office.tasks.mirror import published
from office.tasks.model import Task
from office.tasks.own_words import is_from_office, without_mark


class Message(msgspec.Struct, frozen=True):
    at: datetime
    kind: Literal["person", "agent", "office", "system", "note", "event"]
    author: str
    text: str


class Detail(msgspec.Struct, frozen=True):
    task: Task  # With its whole description.
    thread: list[Message]  # Oldest first.
    # The latest, from this machine or a teammate's. A review may be of an earlier state of the change.
    review: Review | None = None
    receipt: Receipt | None = None
    feedback: tuple[Feedback, ...] = ()  # What its pull request still asks for.


def load_detail(office: Office, key: str) -> Detail:
    issue = find_issue(office, key)
    task = judged(office, task_of(office, issue))
    comments, copies = issues.list_comments(office.api, issue.id), exact_copies(office.store, issue.id)
    asked = requests.list_interactions(office.api, issue.id) if task.runs else []
    by_agents = asked or any(comment.author_agent_id for comment in comments)
    names = {agent.id: agent.name for agent in team(office)} if by_agents else {}

    def person(user_id: str | None) -> str:
        return "me" if office.embedded or user_id == office.user_id else "a teammate"

    notes = (copy.record for copy in published(issue.work_products, Note))
    thread = [Message(note.at, "note", person(note.author_id), note.text) for note in notes]
    for comment in comments:
        at, text = comment.created_at, restore(comment.body, copies)
        if is_jargon(comment):
            continue
        if comment.author_agent_id:
            thread.append(Message(at, "agent", names.get(comment.author_agent_id, "an agent"), text))
        elif comment.author_type == "user" and is_from_office(text):
            thread.append(Message(at, "office", "office", without_mark(text)))
        elif comment.author_type == "user":
            thread.append(Message(at, "person", person(comment.author_user_id), text))
        else:
            thread.append(Message(at, "system", "Paperclip", text))
    for each in asked:
        if each.created_at:
            asker = names.get(each.created_by_agent_id or "", "an agent")
            thread.append(Message(each.created_at, "agent", asker, _question(each)))
        if each.resolved_at and (reply := _reply(each, lambda typed: restore(typed, copies))):
            thread.append(Message(each.resolved_at, "person", person(each.resolved_by_user_id), reply))
    thread += (
        Message(entry.at, "event", "office", entry.text)
        for entry in timeline.entries(office.store).values()
        if entry.task_id == task.id and entry.kind not in ("needs-you", "question", "sent-back")
    )
    shared = office.store.get(FromElsewhere, task.id)
    return Detail(
        task,
        sorted(thread, key=lambda message: message.at),
        task.unconfirmed_review or office.store.get(Review, task.id),
        office.store.get(Receipt, task.id) or (shared.receipt if shared else None),
        tuple(feedback_on(office, task)),
    )


def _question(asked: Interaction) -> str:
    def with_options(question: Question) -> str:
        options = " / ".join(option.label for option in question.choices)
        return f"{question.prompt} ({options})" if options else question.prompt

    return "\n".join(map(with_options, asked.payload.questions)) or asked.prompt


def _reply(asked: Interaction, as_typed: Callable[[str], str]) -> str:
    """Empty for a request that ended without the person's answer."""
    result = asked.result or InteractionResult()
    if asked.status in ("accepted", "rejected"):
        return f"{asked.status.capitalize()}. {as_typed(result.reason or '')}".strip()
    labels = {
        (each.id, option.id): option.label for each in asked.payload.questions for option in each.options
    }
    return "\n".join(
        ", ".join(labels.get((answer.question_id, name), name) for name in answer.option_ids)
        or as_typed(answer.other_text or "")
        for answer in result.answers
    )

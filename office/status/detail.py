"""One task in full, with its thread."""

from datetime import datetime
from typing import Literal

import msgspec

from office.agents.team import team
from office.context import Office
from office.paperclip import issues
from office.records import timeline
from office.records.exact import exact_copies, restore
from office.records.landing import Receipt, Review
from office.records.sharing import FromElsewhere
from office.records.tasks import Note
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


def load_detail(office: Office, key: str) -> Detail:
    issue = find_issue(office, key)
    task = judged(office, task_of(office, issue))
    comments, copies = issues.list_comments(office.api, issue.id), exact_copies(office.store, issue.id)
    by_agents = any(comment.author_agent_id for comment in comments)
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
    thread += (
        Message(entry.at, "event", "office", entry.text)
        for entry in timeline.entries(office.store).values()
        if entry.task_id == task.id and entry.kind not in ("needs-you", "sent-back")
    )
    shared = office.store.get(FromElsewhere, task.id)
    return Detail(
        task,
        sorted(thread, key=lambda message: message.at),
        task.unconfirmed_review or office.store.get(Review, task.id),
        office.store.get(Receipt, task.id) or (shared.receipt if shared else None),
    )

"""What office keeps about a task, where agents' writes to Paperclip cannot change it. Keyed by task id."""

from datetime import datetime

from office.records.store import Record


class Verify(Record, kw_only=True):
    """A command that must pass at the gate, beside the project's check."""

    KIND = "verify"
    command: str


class Hold(Record, kw_only=True):
    """The task is kept from starting until its blockers are merged."""

    KIND = "hold"
    agent_id: str | None  # Who gets it then. None: the person, by hand.


class Accepted(Record, kw_only=True):
    """The person has taken the task as finished, though it has no code."""

    KIND = "accepted"
    at: datetime
    after_run: str  # What a later run comes back with needs their word again.


class ExactText(Record, kw_only=True):
    """Descriptions and comments as they were typed, where Paperclip stores them otherwise."""

    KIND = "exact-text"
    texts: list[str]


class Note(Record, kw_only=True):
    """Kept only on the task in Paperclip, as an attachment, because a comment would wake the agent."""

    KIND = "note"
    text: str
    author_id: str
    at: datetime

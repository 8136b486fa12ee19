"""Spending that the launcher does not see, and budgets of single tasks."""

from datetime import datetime
from typing import ClassVar

from office.records.runs import Usage
from office.records.store import Record, Store


class ReviewUsage(Record, kw_only=True):
    """The tokens of one review. A task can have many, so the key is random."""

    KIND: ClassVar[str] = "review-usage"

    task_id: str
    reviewer: str
    at: datetime
    usage: Usage


class ReviewUsages(Record, kw_only=True):
    """Never stored: one office's reviews of a task, by their keys, as it publishes them for teammates."""

    KIND: ClassVar[str] = "review-usages"

    made: dict[str, ReviewUsage]


class OutsideRun(Record, kw_only=True):
    """A finished run that no launcher on this machine metered, as Paperclip told it. Key: the run's id.

    The time in which a person had a conversation is one too, under a random key.
    """

    KIND: ClassVar[str] = "outside-runs"

    task_id: str
    agent_id: str
    at: datetime
    usage: Usage | None  # None: neither Paperclip nor the log has a count.
    conversation: str = ""  # The one that was taken over.


class TaskBudget(Record, kw_only=True):
    """Stands in for the project's `budget.task_usd`. Key: the task's id."""

    KIND: ClassVar[str] = "task-budgets"

    usd: float


def takeovers_of(store: Store, conversation: str) -> list[Usage]:
    return [
        run.usage for run in store.all(OutsideRun).values() if run.conversation == conversation and run.usage
    ]

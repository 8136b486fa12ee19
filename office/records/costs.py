"""Spending that the launcher does not see, and budgets of single tasks."""

from datetime import datetime
from typing import ClassVar

from office.records.runs import Usage
from office.records.store import Record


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
    """A finished run that no launcher on this machine metered, as Paperclip told it. Key: the run's id."""

    KIND: ClassVar[str] = "outside-runs"

    task_id: str
    agent_id: str
    at: datetime
    usage: Usage | None  # None: neither Paperclip nor the log has a count.


class TaskBudget(Record, kw_only=True):
    """Stands in for the project's `budget.task_usd`. Key: the task's id."""

    KIND: ClassVar[str] = "task-budgets"

    usd: float

"""A goal split into steps. Nothing in `proposed` is run before the person has approved it."""

from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from office.base.locks import locked
from office.records.store import Record, Store

MOST_STEPS = 100


class PlanStep(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    title: str
    description: str = ""
    blockers: tuple[str, ...] = ()  # Ids of other steps, or keys of tasks.
    verify: str = ""
    priority: str = "medium"
    task_id: str | None = None  # Once it is filed.
    key: str | None = None


class Terms(msgspec.Struct, frozen=True, kw_only=True):
    """What the person chose on starting a plan."""

    assign: str  # An agent's id, `me` or `no`.
    land: str
    token: str  # Makes each step one task, however often its filing is tried.
    steps: tuple[int, ...]  # Where its steps stand among the approved ones, each after its blockers.
    problem: str = ""  # Why the last try at filing them broke off.


class TaskPlan(Record, kw_only=True):
    """Key: the id of the task that has the goal."""

    KIND = "plans"

    whole: bool = False  # The steps are all there is to the task. Its own runs only plan.
    proposed: list[PlanStep] = []
    seen: list[str] = []  # The verify commands that were shown to the person.
    approved: list[PlanStep] = []
    filing: Terms | None = None  # Until every approved step is filed and handed over.
    steps_cancelled: bool = False  # Its own cancelling has reached them.

    @property
    def has_replaced_its_task(self) -> bool:
        return self.whole and bool(self.approved)


@contextmanager
def held_plan(store: Store, task_id: str) -> Iterator[TaskPlan]:
    """The record as it is now, or an empty one. Nobody else changes it meanwhile."""
    with locked(store.lock_path(f"plan-{task_id}"), "working on this plan"):
        yield store.get(TaskPlan, task_id) or TaskPlan()

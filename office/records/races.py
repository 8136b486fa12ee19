"""Races: several attempts at one task, and how each did with the tests of the others."""

from collections.abc import Mapping
from datetime import datetime
from typing import ClassVar, Literal

import msgspec

from office.records.landing import CheckResult, Receipt
from office.records.store import Record


class Entrant(msgspec.Struct, frozen=True, kw_only=True):
    agent_id: str | None  # None: the person, by hand.
    name: str
    task_id: str = ""  # Of its attempt. Empty until that is filed.


class Race(Record, kw_only=True):
    """Key: the id of the race's own task. The winner is the attempt that has a receipt."""

    KIND: ClassVar[str] = "races"

    entrants: list[Entrant]
    started: bool = False  # Every attempt is filed and handed over.

    @property
    def attempt_ids(self) -> tuple[str, ...]:
        return tuple(each.task_id for each in self.entrants if each.task_id)

    def winner(self, receipts: Mapping[str, Receipt]) -> Entrant | None:
        """The first to land, for a loser can be brought back and merged later."""
        landed = [each for each in self.entrants if each.task_id in receipts]
        return min(landed, key=lambda each: receipts[each.task_id].landed_at, default=None)


class CrossCheck(msgspec.Struct, frozen=True, kw_only=True):
    """The check of an attempt, with the test files of another laid over it."""

    tip: str
    author_tip: str
    recipe: str
    at: datetime
    result: Literal["passed", "failed", "not run"]
    check: CheckResult | None = None  # None: nothing had to run, or nothing could.
    reason: str = ""  # Why that was.
    unconfirmed: bool = False  # It failed beside other checks, and has yet to run alone.


class CrossChecks(Record, kw_only=True):
    """Key: an attempt's id."""

    KIND: ClassVar[str] = "cross-checks"

    by_author: dict[str, CrossCheck]  # By the id of the attempt whose tests they were.

"""What was asked of the keeper, and what came of it."""

from datetime import datetime
from typing import ClassVar, Literal

import msgspec

from office.records.gate import GateRun, Refusal
from office.records.landing import Receipt
from office.records.remotes import PullRequest
from office.records.store import Record

Kind = Literal["land", "check", "review"]


class Request(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    kind: Kind
    task_id: str
    key: str
    tip: str  # The commit that was asked about. Nothing else lands by this request.
    at: datetime
    batch: str  # Shared by what was asked at once.
    blockers: tuple[str, ...] = ()  # Their ids.
    by_itself: bool = False  # The keeper approved it, for a task that lands by itself.
    awaited: bool = False  # A command waits for it, so it is refused where it would wait for a person.
    again: bool = False  # For `check`: even if a pass still holds.
    squash: bool = False
    message: str | None = None
    override_review: str | None = None
    pull_request: bool = False
    mending: bool = False  # It only brings an open pull request up to date, after a send-back.
    landing: str = ""  # The commit that the base is about to be moved to.


class Requests(Record, kw_only=True):
    """Key: the folder's. All that are open, in the order of asking. Those to land are the queue."""

    KIND: ClassVar[str] = "requests"

    open: list[Request]


class Outcome(Record, kw_only=True):
    """Key: the request's id."""

    KIND: ClassVar[str] = "outcomes"

    request: Request
    at: datetime
    refusal: Refusal | None = None
    receipt: Receipt | None = None
    pull_request: PullRequest | None = None
    run: GateRun | None = None  # For `check`.


class Setback(Record, kw_only=True):
    """Key: a task's id. The keeper's last try at its change, if that did not land it."""

    KIND: ClassVar[str] = "setbacks"

    tip: str
    at: datetime
    refusal: Refusal | None  # None: it was pushed for a pull request.
    landing: bool  # It was being landed, not only checked.
    pull_request: bool = False  # It was set against the upstream, which may hold more than the base.
    base_tip: str = ""  # A check that could not be made is tried again once the base has moved.
    recipe: str = ""  # Or once this is no longer what it is checked with.


class AutoLand(Record, kw_only=True):
    """Key: a task's id. It lands by itself once it has passed."""

    KIND: ClassVar[str] = "auto-land"

    at: datetime

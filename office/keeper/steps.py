"""The things that the keeper does. A step's id follows from its cause, so it is known again at every look."""

from dataclasses import dataclass

from office.base.errors import OfficeError
from office.gate.candidate import Candidate
from office.gate.cross_check import Pairing
from office.records.gate import GateRun
from office.records.remotes import PullRequest
from office.records.requests import Request
from office.status.changes import Facts
from office.tasks.model import Task


@dataclass(frozen=True, kw_only=True)
class Step:
    id: str
    task_id: str
    key: str
    why: str  # For the log.
    request: Request | None = None


@dataclass(frozen=True, kw_only=True)
class Prepare(Step):
    """Make the commit that a request is about."""

    request: Request
    task: Task | None  # None: the base alone.
    onto: str | None  # None: the base, or its upstream, as it is then.


@dataclass(frozen=True, kw_only=True)
class Check(Step):
    task: Task | None
    tip: str
    onto: str
    recipe: str
    squash: bool
    candidate: Candidate | None = None  # None: a check ahead, which makes its own.
    alone: bool = False


@dataclass(frozen=True, kw_only=True)
class CrossCheck(Check):
    """It takes a slot like any check. Its task id is the race's."""

    pairing: Pairing


@dataclass(frozen=True, kw_only=True)
class Review(Step):
    task: Task


@dataclass(frozen=True, kw_only=True)
class Land(Step):
    request: Request
    task: Task
    candidate: Candidate
    run: GateRun | None


@dataclass(frozen=True, kw_only=True)
class SendBack(Step):
    facts: Facts


@dataclass(frozen=True, kw_only=True)
class Approve(Step):
    """Put a change that lands by itself into the queue."""

    task: Task
    pull: PullRequest | None = None  # The one that it mends.


@dataclass(frozen=True, kw_only=True)
class Resume(Step):
    """Find out what came of a landing whose keeper was killed."""

    request: Request


@dataclass(frozen=True, kw_only=True)
class Answer(Step):
    """Close a request: with an error, with the check that failed or passed, or as done."""

    request: Request
    error: OfficeError | None = None
    candidate: Candidate | None = None
    run: GateRun | None = None

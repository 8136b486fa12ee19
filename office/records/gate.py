"""What the gate has found out about open changes. A record's key is the id of its task."""

from datetime import datetime
from typing import Any, ClassVar, Literal

import msgspec

from office.base.errors import OfficeError
from office.base.text import storable
from office.records.landing import CheckResult
from office.records.store import Record

BASE = "base"  # In place of a task's id: the base, checked alone.

FailureKind = Literal["uncommitted", "conflict", "review", "check", "pull request"]


class Refusal(msgspec.Struct, frozen=True):
    """An `OfficeError` that can be stored."""

    code: str
    message: str
    fix: str
    details: dict[str, Any] = {}

    @classmethod
    def of(cls, error: OfficeError) -> "Refusal":
        return cls(*_storable([error.code, error.message, error.fix, msgspec.to_builtins(error.details)]))

    def error(self) -> OfficeError:
        return OfficeError(self.code, self.message, self.fix, **self.details)


class GateRun(msgspec.Struct, frozen=True, kw_only=True):
    """One check of a change on one commit."""

    tip: str
    onto: str
    recipe: str  # A digest of the set-up, the check, the verify command and the copied files.
    trees: tuple[str, ...]  # Of the commits from `onto` to `commit`. They say what was checked.
    commit: str
    check: CheckResult
    at: datetime
    stacked: bool = False  # `onto` was a change further up in the queue, and not yet the base.
    unconfirmed: bool = False  # It failed beside other checks, and has yet to run alone.
    request: str = ""  # The request that it was run for.
    quotable: str = ""  # The end of a failure's output, without the secrets that the check was given.

    @property
    def passed(self) -> bool:
        return self.check.result == "passed"


class GateRuns(Record, kw_only=True):
    """The latest few of a change as it is now, oldest first."""

    KIND: ClassVar[str] = "gate-runs"

    runs: list[GateRun]


class BaseTrial(Record, kw_only=True):
    """Key: BASE. What the last try of the base alone showed about the check itself."""

    KIND: ClassVar[str] = "base-trials"

    recipe: str
    problem: Refusal | None = None


class CopiedFiles(Record, kw_only=True):
    """Key: the folder's. A digest of what `gate.copy` names, which can take long to work out."""

    KIND: ClassVar[str] = "copied-files"

    patterns: tuple[str, ...]
    digest: str
    at: datetime
    seconds: float


class Sensitive(msgspec.Struct, frozen=True):
    """A part of a change by which it could pass without being right."""

    path: str
    why: str


def grouped(parts: tuple[Sensitive, ...] | list[Sensitive]) -> dict[str, list[str]]:
    """The paths for each reason."""
    return {part.why: [each.path for each in parts if each.why == part.why] for part in parts}


class Inspection(Record, kw_only=True):
    """What git says of a change. Any process may write it, so that the next need not ask git again."""

    KIND: ClassVar[str] = "inspections"

    tip: str
    base_tip: str
    since: datetime  # When this tip was first seen.
    key: str = ""
    branch: str = ""
    last_run: str = ""
    fork: str = ""
    tree: str = ""
    paths: list[str] | None = None  # What it changes. None: too many to keep.
    size: tuple[int, int] | None = None  # Lines added and removed.
    conflicts: list[str] = []
    sensitive: list[Sensitive] = []
    sensitive_since_push: list[Sensitive] | None = None  # In what its pull request lacks. None: not known.
    uncommitted: list[str] = []
    more_uncommitted: int = 0  # Too many to keep their names.
    unsettled: str = ""  # Why the worktree has work that its branch does not show.
    in_the_way: Refusal | None = None  # In the user's own checkout.
    review_of: tuple[str, str] | None = None  # The fork and the commit that the latest review read.
    review_holds: bool = False
    problem: str = ""  # Why git could not say.


class SendBack(msgspec.Struct, frozen=True, kw_only=True):
    id: str  # Derived from its cause.
    kind: FailureKind
    tree: str
    at: datetime
    after_run: str  # The task's last run until then.
    text: str = ""  # Kept until Paperclip is known to have it.
    problem: str = ""  # Why it was not sent.
    counts: bool = True  # False once a person has told the task something.
    feedback: tuple[str, ...] = ()  # The ids of a pull request's checks and comments that it passed on.
    pushed_tip: str = ""  # Where the branch was when that pull request was last pushed.


class SendBacks(Record, kw_only=True):
    """Those that office made by itself, and those of a pull request's feedback. Oldest first."""

    KIND: ClassVar[str] = "send-backs"

    made: list[SendBack]


def _storable(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _storable(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_storable(each) for each in value]
    return storable(value) if isinstance(value, str) else value

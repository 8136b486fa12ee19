"""What the gate stores. A record's key is the id of its task, unless it says otherwise."""

from datetime import datetime
from typing import ClassVar, Literal

import msgspec

from office.base.enclosure import Mechanism
from office.records.runs import Manifest
from office.records.store import Record, Store

Verdict = Literal["clean", "findings", "nothing-to-review", "unavailable"]
Fit = Literal["yes", "partly", "no"]


BASE_LOCK = "base"
# Any other severity blocks, so that a word which office does not know is never waved through.
MINOR_SEVERITIES = ("info", "nit", "low", "minor", "medium")


class Finding(msgspec.Struct, frozen=True):
    path: str  # Empty: the change as a whole.
    start_line: int  # In the new file. 0: the file as a whole.
    end_line: int
    severity: str
    text: str

    @property
    def serious(self) -> bool:
        return self.severity.strip().lower() not in MINOR_SEVERITIES


class AsAsked(msgspec.Struct, frozen=True):
    """Whether a change does what its task asks, in the reviewer's view."""

    fit: Fit
    why: str = ""

    @property
    def text(self) -> str:
        verb = {"yes": "does what", "partly": "does only part of what", "no": "does not do what"}[self.fit]
        return f"It {verb} was asked. {self.why}".strip()


class Override(msgspec.Struct, frozen=True):
    reason: str
    at: datetime


class Review(Record, kw_only=True):
    """The latest review of a task, bound to the change that it read."""

    KIND: ClassVar[str] = "reviews"

    verdict: Verdict
    commit: str
    fork: str  # The commit of the base that the change was read against.
    patch_id: str
    reviewed_at: datetime
    reviewer: str = ""
    findings: list[Finding] = []
    skipped: list[tuple[str, str]] = []  # Path and reason.
    reason: str = ""  # Why it is unavailable.
    as_asked: AsAsked | None = None  # None: the reviewer did not say.
    ocr_problem: str = ""  # Why the reviewer role took over.
    override: Override | None = None

    @property
    def serious(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.serious]


class LineComment(msgspec.Struct, frozen=True):
    path: str
    line: int
    text: str
    old_side: bool = False  # The line is a removed one, and `line` is its number in the old file.
    quote: str = ""  # The line as it read when the comment was written.
    first: int = 0  # Of a range that ends at `line`.
    sent_at_commit: str = ""  # Once it is sent back: the commit whose lines it counts.

    @property
    def lines(self) -> str:
        return f"{self.first}-{self.line}" if self.first else str(self.line)


class Comments(Record, kw_only=True):
    """The user's comments on diff lines."""

    KIND: ClassVar[str] = "comments"

    comments: list[LineComment]  # Not sent back yet.
    sent: list[LineComment] = []


class ManifestEntry(msgspec.Struct, frozen=True):
    path: str  # A byte that is not UTF-8 is written as \xNN.
    mode: str  # Git's; 000000 for a deleted path.
    sha256: str | None  # Of the committed bytes. None: deleted. For a submodule, of its commit's id.


class CheckResult(msgspec.Struct, frozen=True, kw_only=True):
    result: Literal["passed", "none", "failed"]
    script_sha256: str | None = None
    verify: str | None = None
    seconds: float = 0.0
    log: str = ""  # The end of the output.
    log_file: str | None = None  # All of it, by its name in the project's `check-logs` folder.
    failure: str = ""
    base_fails: bool | None = None  # None: not tried.
    failed_at: Literal["setup", "check", "verify"] | None = None
    flaky: bool = False  # It failed beside other checks, and passed alone.
    sandbox: Mechanism = "none"
    denied: tuple[str, ...] = ()  # Paths that its output names, and that the sandbox keeps from it.
    base_passes_outside: bool | None = None  # Tried only when the base fails in the sandbox.

    @property
    def blames_base(self) -> bool:
        """A verify command is meant to fail without the change, so that says nothing of the base."""
        return bool(self.base_fails) and self.failed_at != "verify"


class FailedCheck(Record, kw_only=True):
    """Written before gate runs were stored. It is shown until its change has been checked anew."""

    KIND: ClassVar[str] = "failed-checks"

    tip: str
    check: CheckResult
    at: datetime


class Receipt(Record, kw_only=True):
    """The record of a landing. A task is merged exactly while it has one."""

    KIND: ClassVar[str] = "receipts"

    key: str
    base: str
    before: str
    commit: str
    tip: str  # Where the task's branch was.
    landed_at: datetime
    how: Literal["gate", "by-hand", "pull-request"] = "gate"
    branch: str = ""
    worktree: str | None = None
    pull_request: str | None = None  # Its address.
    squashed: bool = False
    patch_id: str = ""
    manifest: list[ManifestEntry] = []
    check: CheckResult | None = None  # None: it did not go through the gate.
    review: Review | None = None
    skills: dict[str, Manifest] = {}  # What each run of the task was given to read, by run id.
    sandboxes: dict[str, Mechanism] = {}  # What each of those runs was confined by.
    server_git_open: bool = False  # As for any of those runs.
    notes: list[str] = []  # What the user should know about this landing.
    checked_commit: str | None = None  # Set when the check ran on a twin that has the same files.
    by_itself: bool = False  # Nobody approved it: the task was set to land by itself.
    earlier: "Receipt | None" = None  # Of the same task, when work went on after a landing.
    from_teammate: bool = False  # Another office published it, and git has confirmed its commit.
    pushed: list[str] = []  # Each commit that its pull request has had. A teammate may have fetched any.

    def covers(self, tip: str) -> bool:
        """Whether a branch at `tip` has no work but this."""
        return tip in (self.tip, self.commit, *self.pushed)


class Undone(Record, kw_only=True):
    """The latest landing of a task that was taken back."""

    KIND: ClassVar[str] = "undone"

    receipt: Receipt
    how: Literal["moved", "reverted"]
    before: str
    commit: str  # Where the base went.
    tip: str  # Where the task's branch is put back. Empty: the change is in a teammate's clone.
    undone_at: datetime
    branch_was: str | None = None  # Set when it had gone on after the landing; `tip` has that work too.


class Journal(Record, kw_only=True):
    """A move of the base that is under way. Written before it moves, deleted when all is done."""

    KIND: ClassVar[str] = "journal"

    step: Literal["moving", "moved", "recorded"]  # Once recorded, only Paperclip is still to be told.
    at: datetime
    base: str
    before: str
    commit: str
    outcome: Receipt | None = None  # None: the base is only catching up with its upstream.
    undone: Undone | None = None  # Set when `outcome` is being taken back.
    problem: str = ""  # Why the last try at finishing failed.

    @property
    def what(self) -> str:
        if self.outcome is None:
            return f"sync of {self.base}"
        return f"{'undo' if self.undone else 'merge'} of {self.outcome.key}"


class Seen(Record, kw_only=True):
    """A task's branch when it last had unmerged commits, by which a merge made by hand is known later."""

    KIND: ClassVar[str] = "seen"

    tip: str
    fork: str
    base_tip: str  # The base did not hold the change at this commit.
    branch: str = ""


class Reconciled(Record, kw_only=True):
    """Key: a base branch. A digest of what was last looked at, so that a command need not look again."""

    KIND: ClassVar[str] = "reconciled"

    digest: str


def landings_on(store: Store, base: str) -> dict[str, Receipt]:
    """By task id."""
    return {task_id: each for task_id, each in store.all(Receipt).items() if each.base == base}

"""What office knows of the base's upstream and of its pull requests."""

from datetime import datetime
from typing import ClassVar, Literal

from office.records.landing import Receipt
from office.records.store import Record

Checks = Literal["none", "pending", "passing", "failing", "unknown"]


class Fetched(Record, kw_only=True):
    """Key: a base branch. The latest try at fetching its upstream."""

    KIND: ClassVar[str] = "fetched"

    tried_at: datetime
    reached_at: datetime | None = None
    problem: str | None = None


class Pushed(Record, kw_only=True):
    """Key: a task's id. The commits that office set out to push, and so may replace."""

    KIND: ClassVar[str] = "pushed"

    commits: list[str]


class PullRequest(Record, kw_only=True):
    """Key: a task's id. It gives way to a receipt once the local base has the merge."""

    KIND: ClassVar[str] = "pull-requests"

    number: int
    url: str
    state: Literal["open", "closed", "merged"]
    checks: Checks
    head: str  # The commit that GitHub has on its branch.
    merge_commit: str | None = None
    gated: Receipt  # What office pushed.
    problem: str | None = None  # Why the last look at it failed. The rest is then as it was before.

    @property
    def tip(self) -> str:
        """Where the task's branch was when it was pushed."""
        return self.gated.tip

    @property
    def text(self) -> str:
        if self.state == "merged":
            return f"pull request #{self.number} is merged, and {self.gated.base} here lacks it: office sync"
        checks = "no checks" if self.checks == "none" else f"checks {self.checks}"
        words = [f"pull request #{self.number} {self.state}", *[checks] * (self.state == "open")]
        words += ["its branch has moved since the gate"] * (self.head != self.gated.commit)
        return ", ".join(words + ["as last seen"] * bool(self.problem))

"""What office knows of the base's upstream and of its pull requests."""

from collections.abc import Sequence
from datetime import datetime
from typing import ClassVar, Literal

import msgspec

from office.records.gate import SendBack
from office.records.landing import Receipt
from office.records.store import Record

Checks = Literal["none", "pending", "passing", "failing", "unknown"]
_GIST_LINES = 8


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


class Feedback(msgspec.Struct, frozen=True, kw_only=True):
    """A check that has failed on GitHub, or a comment there that is still open."""

    id: str
    kind: Literal["check", "comment"]
    name: str  # Of the check, or of the comment's author.
    text: str
    url: str = ""
    place: str = ""  # PATH:LINE
    quote: str = ""  # The lines that a comment is on, or the end of a check's log.
    held: str = ""  # Why it goes to no agent unless the person sends it.

    @property
    def heading(self) -> str:
        what = f"the check {self.name}" if self.kind == "check" else f"a comment by {self.name}"
        return what + (f" on {self.place}" if self.place else "") + (f" ({self.held})" if self.held else "")

    @property
    def gist(self) -> str:
        """A comment in full. Of a check, what it says and the last lines of its log."""
        log = self.quote.splitlines()[-_GIST_LINES:] if self.kind == "check" else []
        return "\n".join(filter(None, [self.text, *log]))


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
    checks_hidden: bool = False  # gh's token may not read them.
    decision: str = ""  # Of its reviewers.
    conflicts: bool = False
    feedback: list[Feedback] = []
    summaries: list[str] = []  # What its text says of the work, push by push.

    @property
    def tip(self) -> str:
        """Where the task's branch was when it was pushed."""
        return self.gated.tip

    def unmet(self, made: Sequence[SendBack]) -> list[Feedback]:
        """A comment stays open on GitHub after a push has answered it, until its author looks again."""
        met = {
            name
            for each in made
            if each.pushed_tip != self.tip and not each.problem
            for name in each.feedback
        }
        return [each for each in self.feedback if each.id not in met]

    @property
    def text(self) -> str:
        if self.state == "merged":
            return f"pull request #{self.number} is merged, and {self.gated.base} here lacks it: office sync"
        checks = "no checks" if self.checks == "none" else f"checks {self.checks}"
        words = [f"pull request #{self.number} {self.state}"]
        if self.state == "open":
            words += ["gh may not read its checks" if self.checks_hidden else checks]
            words += filter(
                None, [self.decision, (f"conflicts with {self.gated.base}" if self.conflicts else "")]
            )
        if self.head != self.gated.commit:
            words.append("its branch has moved since the gate")
        if self.problem:
            words.append("as last seen")
        return ", ".join(words)

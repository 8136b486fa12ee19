"""What other offices on a shared server have published about a task. Keyed by task id."""

from datetime import datetime

from office.records.costs import ReviewUsage
from office.records.landing import Receipt, Review, Undone
from office.records.remotes import PullRequest
from office.records.store import Record


class FromElsewhere(Record, kw_only=True):
    """Shown as it came. None of it counts at the gate until git or the person has confirmed it."""

    KIND = "from-elsewhere"
    as_of: datetime  # When the task was last changed, at the time of reading.
    machine: str = ""
    verify: str | None = None
    review: Review | None = None
    receipt: Receipt | None = None  # The newest that nobody is known to have reverted.
    undone: Undone | None = None  # The newest.
    landings: list[Receipt] = []  # Each that any office tells of, also as one that it took back.
    published_pull: PullRequest | None = None
    seen_pull: PullRequest | None = None  # The same, as GitHub has had it since.
    review_usage: dict[str, ReviewUsage] = {}  # For showing. No budget goes by it.
    held: bool = False
    declined_verify: str | None = None
    reverted: list[str] = []  # The commits among `landings` that the base here has, and has reverted.
    weighed: str = ""  # A digest of what was last put to git, which need not be asked again.

    def __post_init__(self) -> None:
        if self.receipt and not self.landings:  # As an earlier office stored it.
            self.landings = [self.receipt]

    @property
    def pull_request(self) -> PullRequest | None:
        return self.seen_pull or self.published_pull

    @property
    def merged_pull(self) -> PullRequest | None:
        return self.pull_request if self.pull_request and self.pull_request.state == "merged" else None

    def covers(self, tip: str) -> bool:
        """Whether a branch at `tip` is only a copy of what a teammate has pushed or landed."""
        pull = self.pull_request
        if pull and (tip == pull.head or pull.gated.covers(tip)):
            return True
        return any(each.covers(tip) for each in self.landings)

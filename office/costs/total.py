"""One run's or review's cost, and sums that say what they leave out."""

from collections.abc import Iterable
from datetime import date, datetime
from typing import Any, Literal

import msgspec

from office.costs.money import Money, dollars, model_name, show
from office.records.runs import Usage

UNKNOWN_MODEL = "(unknown)"


class Cost(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    kind: Literal["run", "review"]
    task_id: str
    agent_id: str  # Empty for a review.
    agent_name: str  # For a review, the reviewer. Empty when only Paperclip knows it.
    at: datetime  # When it ended; now, while it is live.
    usage: Usage | None  # None: not known.
    money: Money
    live: bool = False

    @property
    def pending(self) -> bool:
        """Under way where office cannot meter it, so it is counted when it ends."""
        return self.live and self.usage is None

    @property
    def day(self) -> date:
        return self.at.astimezone().date()

    @property
    def model(self) -> str:
        return (model_name(self.usage) if self.usage else "") or UNKNOWN_MODEL

    @property
    def text(self) -> str:
        return "not counted yet" if self.pending else show(self.money)

    @property
    def tokens_text(self) -> str:
        return Total.of([self]).tokens_text


class Total(msgspec.Struct, kw_only=True):
    runs: int = 0
    reviews: int = 0
    input_tokens: int = 0  # Without the cached ones.
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    priced_usd: float = 0.0
    estimated_usd: float = 0.0  # This and the next are parts of `priced_usd`.
    subscription_usd: float = 0.0
    priced: int = 0  # Runs and reviews that used tokens at a known price.
    estimated: bool = False
    subscription: bool = False
    unpriced_runs: int = 0
    unpriced_reviews: int = 0
    pending_runs: int = 0
    uncounted: int = 0  # Runs and reviews whose tokens are not known.

    @classmethod
    def of(cls, costs: Iterable[Cost]) -> "Total":
        total = cls()
        for cost in costs:
            total.add(cost)
        return total

    def add(self, cost: Cost) -> None:
        is_run, money = cost.kind == "run", cost.money
        self.runs += is_run
        self.reviews += not is_run
        self.subscription |= money.subscription
        if cost.usage is None:
            self.uncounted += 1
        else:
            self.input_tokens += cost.usage.input
            self.output_tokens += cost.usage.output
            self.cache_read_tokens += cost.usage.cache_read
            self.cache_write_tokens += cost.usage.cache_write
        if cost.pending:
            self.pending_runs += 1
        elif money.usd is None:
            self.unpriced_runs += is_run
            self.unpriced_reviews += not is_run
        elif money.source != "no tokens":
            self.priced += 1
            self.priced_usd += money.usd
            self.estimated |= money.estimated
            self.estimated_usd += money.usd * money.estimated
            self.subscription_usd += money.usd * money.subscription

    @property
    def unpriced(self) -> int:
        return self.unpriced_runs + self.unpriced_reviews

    @property
    def usd(self) -> float | None:
        """What is priced. None when all that was spent is unknown."""
        unknown = self.unpriced or self.pending_runs
        return None if unknown and not self.priced else round(self.priced_usd, 12)

    @property
    def cached_tokens(self) -> int:
        return self.cache_read_tokens + self.cache_write_tokens

    @property
    def tokens_known(self) -> bool:
        return not self.uncounted or self.uncounted < self.runs + self.reviews

    @property
    def amount(self) -> str:
        """For a narrow place. `~` marks an estimate and `+` a sum that leaves something out."""
        if self.usd is None:
            return "unpriced" if self.unpriced else "not counted yet"
        return self.marked(dollars(self.usd))

    def marked(self, figure: str) -> str:
        more = "+" if self.unpriced or self.pending_runs else ""
        return f"{'~' if self.estimated else ''}{figure}{more}"

    @property
    def remarks(self) -> list[str]:
        """What `amount` does not say."""
        found = [f"{self.unpriced} unpriced"] if self.unpriced and self.usd is not None else []
        if self.pending_runs and (self.unpriced or self.priced):
            found.append(f"{self.pending_runs} not counted yet")
        if self.subscription:
            part = self.subscription_usd and self.subscription_usd < self.priced_usd
            found.append(f"{dollars(self.subscription_usd)} on subscription" if part else "subscription")
        return found

    @property
    def text(self) -> str:
        if not self.runs + self.reviews:
            return "nothing spent"
        return f"{self.amount} ({', '.join(self.remarks)})" if self.remarks else self.amount

    @property
    def tokens_text(self) -> str:
        if not self.tokens_known:
            return "tokens not known"
        parts = [f"{self.input_tokens:,} in", f"{self.output_tokens:,} out"]
        parts += [f"{self.cached_tokens:,} cached"] if self.cached_tokens else []
        return ", ".join(parts) + (f" ({self.uncounted} not counted)" if self.uncounted else "")

    def to_json(self) -> dict[str, Any]:
        return {
            "runs": self.runs,
            "reviews": self.reviews,
            "input_tokens": self.input_tokens,
            "output_tokens": self.output_tokens,
            "cache_read_tokens": self.cache_read_tokens,
            "cache_write_tokens": self.cache_write_tokens,
            "usd": self.usd,
            "estimated_usd": round(self.estimated_usd, 12),
            "subscription_usd": round(self.subscription_usd, 12),
            "unpriced_runs": self.unpriced_runs,
            "unpriced_reviews": self.unpriced_reviews,
            "pending_runs": self.pending_runs,
            "without_token_count": self.uncounted,
        }

"""What a check reports."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from office.base.errors import OfficeError

Health = Literal["ok", "warn", "fail"]


@dataclass(frozen=True)
class Row:
    check: str
    state: Health
    detail: str
    fix: str = ""  # What the remedy does, or else what the person can do.
    remedy: Callable[[], object] | None = None  # Only what loses nothing and is safe to repeat.
    offer: Callable[[], object] | None = None  # Has a price, so only a key in Repair applies it.
    offer_verb: Literal["turn on", "allow"] = "turn on"
    keep: Callable[[], object] | None = None  # For what may be the person's own doing: let it stand.
    fixed: bool = False
    waits_for: str = ""  # The check whose failure kept this one from running.

    @property
    def fixable(self) -> bool:
        return self.remedy is not None

    def to_json(self) -> dict[str, Any]:
        names = ("check", "state", "detail", "fix", "fixable", "fixed")
        return {name: getattr(self, name) for name in names}


def from_error(check: str, error: OfficeError, state: Health = "fail") -> Row:
    return Row(check, state, error.message, error.fix)


def not_checked(check: str, cause: str) -> Row:
    """A check that did not run has not passed."""
    return Row(check, "warn", f"Not checked: {cause} comes first.", waits_for=cause)


def listed(names: list[str], most: int = 8) -> str:
    more = f"; and {len(names) - most} more" if len(names) > most else ""
    return "; ".join(names[:most]) + more

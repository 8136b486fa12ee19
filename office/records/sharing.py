"""What other offices on a shared server have published about a task. Keyed by task id."""

from datetime import datetime

from office.records.landing import Receipt, Review, Undone
from office.records.store import Record


class FromElsewhere(Record, kw_only=True):
    """Shown as it came. None of it counts at the gate until git or the person has confirmed it."""

    KIND = "from-elsewhere"
    as_of: datetime  # When the task was last changed, at the time of reading.
    machine: str = ""
    verify: str | None = None
    review: Review | None = None
    receipt: Receipt | None = None
    undone: Undone | None = None
    held: bool = False
    declined_verify: str | None = None
    confirmed_commit: str | None = None  # The landing that git confirmed, which has a local receipt.

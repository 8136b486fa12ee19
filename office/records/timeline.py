"""What happened in a project, and which of it the person has yet to be told."""

import hashlib
from datetime import datetime
from typing import Any, ClassVar, Literal

from office.base.clock import now
from office.base.text import storable
from office.records.store import Record, Store

Kind = Literal[
    "check-passed",
    "check-failed",
    "base-broken",
    "reviewed",
    "sent-back",
    "question",
    "needs-you",
    "approved",
    "dropped",
    "pushed",
    "landed",
    "undone",
    "batch-ended",
    "closed",
    "base-pushed",
    "cross-checked",
    "race-won",
    "plan-started",
    "plan-ended",
]


class Entry(Record, kw_only=True):
    """Key: a digest of its cause, so that a step which is repeated adds nothing."""

    KIND: ClassVar[str] = "timeline"

    at: datetime
    kind: Kind
    text: str
    task_id: str | None = None
    key: str | None = None

    def to_json(self) -> dict[str, Any]:
        return {"at": self.at, "kind": self.kind, "key": self.key, "text": self.text}


class Alert(Record, kw_only=True):
    """Key: its entry's. Deleted once the person has been told."""

    KIND: ClassVar[str] = "alerts"

    entry: Entry
    rings: bool  # False: only for `notify_command`.


class Needs(Record, kw_only=True):
    """Key: the folder's. What has needed the person lately, and since when it no longer does."""

    KIND: ClassVar[str] = "needs"

    ended_at: dict[str, datetime | None]


def record(
    store: Store,
    cause: object,
    kind: Kind,
    text: str,
    task: tuple[str, str] | None = None,
    alert: Literal["ring", "quiet"] | None = None,
    at: datetime | None = None,
) -> None:
    """Add an entry, once for each `cause`. `task` is an id and a key.

    Give `at` for what is stored already: the keeper may act on that at once, and write its own entry first.
    """
    name = hashlib.sha256(ascii((kind, task, cause)).encode()).hexdigest()[:24]
    if store.get(Entry, name):
        return
    task_id, key = task or (None, None)
    entry = Entry(at=at or now(), kind=kind, text=storable(text), task_id=task_id, key=key)
    if alert:
        store.put(name, Alert(entry=entry, rings=alert == "ring"))
    store.put(name, entry)


def entries(store: Store, since: datetime | None = None) -> dict[str, Entry]:
    """Oldest first."""
    found = (pair for pair in store.all(Entry).items() if since is None or pair[1].at >= since)
    return dict(sorted(found, key=lambda pair: pair[1].at))

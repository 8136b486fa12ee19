"""Which state of a change the user has looked at. Keyed by task id."""

from typing import ClassVar

from office.records.store import Record, Store


class Looked(Record, kw_only=True):
    KIND: ClassVar[str] = "looked"

    tip: str
    before: str | None = None  # The tip that they looked at before this one.

    def other_than(self, tip: str) -> str | None:
        """The last tip they looked at that is not this one."""
        return self.before if self.tip == tip else self.tip


class Viewed(Record, kw_only=True):
    KIND: ClassVar[str] = "viewed"

    files: dict[str, str]  # By path: the mode and the blob that were marked.


def note_look(store: Store, task_id: str, tip: str) -> None:
    earlier = store.get(Looked, task_id)
    if earlier is None or earlier.tip != tip:
        store.put(task_id, Looked(tip=tip, before=earlier.tip if earlier else None))

"""How this project's task branches are named, where the usual way is barred."""

from typing import ClassVar

from office.records.store import Record


class BranchPrefix(Record, kw_only=True):
    KIND: ClassVar[str] = "branch-prefix"
    KEY: ClassVar[str] = "tasks"
    prefix: str

"""What office remembers of git, for git forgets: a reflog expires, and a dropped commit is pruned."""

from datetime import datetime
from typing import ClassVar, Literal

import msgspec

from office.base.processes import ProcessId
from office.records.store import Record


class Lineage(Record, kw_only=True):
    """Key: a task's id. Which commits of its branch are its own, and which came from the base."""

    KIND: ClassVar[str] = "lineage"

    starts: list[str] = []  # Commits of the base that the branch has stood on.
    own: list[str] = []
    dropped: dict[str, str] = {}  # The fingerprint of each commit from the base that the base has lost.


Part = Literal["config", "hooks", "stash"]
# By part, then by name: a setting's values, a hook's mode and content, or a stash entry's message.
SharedState = dict[Part, dict[str, list[str]]]


class RunWatch(Record, kw_only=True):
    """Key: a run's id. What its worktree shares with the user's checkout, as the run found it."""

    KIND: ClassVar[str] = "run-watches"

    task_id: str
    key: str
    branch: str
    worktree: str
    process: ProcessId | None
    base: str
    base_tip: str  # This and `last_move` are as of the latest look.
    last_move: tuple[str, str, int] | None
    shared: SharedState


class Bypass(Record, kw_only=True):
    """Key: a task's id. The base moved from `before` to `commit` during its run, and not through the gate."""

    KIND: ClassVar[str] = "bypasses"

    key: str
    base: str
    before: str
    commit: str
    at: datetime
    certain: bool  # False: the user may have done it.
    rewound: bool = False  # The base lost commits, and gained none.
    mixed: bool = False  # Other moves of the base lie in between.

    @property
    def words(self) -> str:
        move = f"{self.base} {'back ' * self.rewound}from {self.before[:7]} to {self.commit[:7]}"
        if self.certain:
            return f"its run moved {move}, unchecked"
        return f"something moved {move} during its run; office cannot tell if that was you or the agent"


class Difference(msgspec.Struct, frozen=True, kw_only=True):
    """An empty value stands for a setting, hook or stash entry that is not there."""

    before: list[str]
    after: list[str]
    keys: list[str]  # The tasks that had a run then.
    at: datetime


class SharedChanges(Record, kw_only=True):
    """Key: a `Part`. What changed in it during runs, by name."""

    KIND: ClassVar[str] = "shared-changes"

    found: dict[str, Difference] = {}

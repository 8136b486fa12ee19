"""The project's `run` command, started in a task's worktree so that a person can try the change."""

from datetime import datetime
from typing import Any, ClassVar

from office.base.processes import ProcessId
from office.records.store import Record


class Preview(Record, kw_only=True):
    """Key: a task's id. Deleted when it is stopped."""

    KIND: ClassVar[str] = "previews"

    key: str
    command: str
    worktree: str
    port: int  # The one that it was given. `listening` has those that it took.
    started_at: datetime
    tree: dict[str, str]  # Marks all that it started, for `end_tree`.
    process: ProcessId | None = None  # office's own, which looks after the command.
    log: str | None = None  # None: it prints into a tmux split.
    listening: tuple[int, ...] = ()
    ended: bool = False  # By itself.
    status: int | None = None  # Then its exit status. None: its worktree could not be set up.

    @property
    def running(self) -> bool:
        return not self.ended and self.process is not None and self.process.alive()

    @property
    def address(self) -> str | None:
        if not self.listening or not self.running:
            return None
        return f"http://localhost:{self.port if self.port in self.listening else self.listening[0]}"

    @property
    def text(self) -> str:
        if self.ended:
            return "could not be set up" if self.status is None else f"ended with exit status {self.status}"
        if not self.running:
            return "was killed"
        return (
            f"runs at {self.address}" if self.listening else f"runs; nothing listens on its port {self.port}"
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "key": self.key,
            "command": self.command,
            "worktree": self.worktree,
            "port": self.port,
            "address": self.address,
            "running": self.running,
            "pid": self.process.pid if self.process else None,
            "log": self.log,
            "started_at": self.started_at,
        }

"""What the launcher knows about a run. It keeps the record current, so a killed run still has its tokens."""

from datetime import datetime
from pathlib import Path
from typing import ClassVar, Literal
from urllib.parse import quote

import msgspec

from office.base.enclosure import Mechanism
from office.base.errors import OfficeError
from office.base.processes import ProcessId
from office.records.store import Record, Store

FailureKind = Literal[
    "login",  # The provider refused the key or the login.
    "limit",  # A rate or usage limit.
    "credit",  # The account at the provider is used up.
    "context",  # The conversation no longer fits the model.
    "provider",  # The provider, a router or a proxy failed.
    "request",  # The provider refused the request, for a cause that office does not know.
    "network",  # No answer at all.
    "model",  # No model, or one that the harness does not have.
    "budget",
    "time",  # It reached `budget.run_minutes`.
    "refused",  # The launcher would not start the harness.
    "setup",  # The project's set-up step failed.
    "stopped",  # Cancelled or timed out.
    "harness",  # The harness is missing, or ended for a reason of its own.
]
_KIND_OF_CODE: dict[str, FailureKind] = {
    "no-model": "model",
    "over-budget": "budget",
    "setup-failed": "setup",
    "cancelled": "stopped",
    "not-installed": "harness",
    "harness-failed": "harness",
    "harness-too-old": "harness",
    "unreachable": "network",
}


class Failure(msgspec.Struct, frozen=True):
    kind: FailureKind
    message: str

    @classmethod
    def of(cls, error: OfficeError) -> "Failure":
        stop = (
            "" if error.message.endswith((".", "?", "!", "…")) else "."
        )  # It may end in a program's output.
        return cls(_KIND_OF_CODE.get(error.code, "refused"), f"{error.message}{stop} {error.fix}")


class Usage(msgspec.Struct, frozen=True, kw_only=True):
    """Tokens of one run alone, also when it continued a conversation. `input` excludes the cached ones."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    reported_usd: float | None = None  # None: the harness knew no price.
    provider: str = ""
    model: str = ""
    subscription: bool = False

    @property
    def tokens(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write

    def plus(self, later: "Usage") -> "Usage":
        """Both together. A price is kept only when it covers all the tokens."""
        prices = [part.reported_usd for part in (self, later) if part.tokens]
        return Usage(
            input=self.input + later.input,
            output=self.output + later.output,
            cache_read=self.cache_read + later.cache_read,
            cache_write=self.cache_write + later.cache_write,
            reported_usd=sum(filter(None, prices)) if prices and None not in prices else None,
            provider=later.provider or self.provider,
            model=later.model or self.model,
            subscription=self.subscription or later.subscription,
        )


class SkillFile(msgspec.Struct, frozen=True, omit_defaults=True):
    skill: str
    path: str
    sha256: str
    size: int
    mode: str = ""  # In octal. Earlier releases kept none.
    in_prompt: bool = True


class Manifest(msgspec.Struct, frozen=True):
    """What a run was given to read."""

    role: str
    prompt_sha256: str
    files: list[SkillFile]


class RunRecord(Record, kw_only=True):
    """Key: the run's id."""

    KIND: ClassVar[str] = "runs"

    task_id: str
    agent_id: str
    harness: str
    model: str
    started_at: datetime
    agent_name: str = ""
    ended_at: datetime | None = None
    usage: Usage = Usage()
    failure: Failure | None = None
    manifest: Manifest | None = None
    worktree: str = ""
    conversation: str = ""  # What the harness needs in order to continue this run's conversation.
    process: ProcessId | None = None  # The launcher.
    tree: dict[str, str] = {}  # Marks all that the run started, for `end_tree`.
    task_sha256: str = ""  # Of the task's text as this run was given it.
    sandbox: Mechanism = "none"
    server_git_open: bool = False  # It was confined, and Paperclip's git did not know that.

    @property
    def live(self) -> bool:
        return self.ended_at is None and self.process is not None and self.process.alive()


def run_dir(store: Store, run_id: str) -> Path:
    """Where a run's log and bundle are kept."""
    return store.root / "run-files" / quote(run_id, safe="")


def log_path(store: Store, run_id: str) -> Path:
    return run_dir(store, run_id) / "log.jsonl"


def runs_of_task(store: Store, task_id: str) -> dict[str, RunRecord]:
    """A task's records by run id, oldest first."""
    found = [(key, record) for key, record in store.all(RunRecord).items() if record.task_id == task_id]
    return dict(sorted(found, key=lambda pair: pair[1].started_at))

"""What a campaign stores, in a folder beside its file: the design, and a record of each run."""

from datetime import datetime
from pathlib import Path
from typing import Literal

import msgspec

from office.base import formats
from office.base.paths import data_dir, folder_key
from office.campaigns.file import Budget, Limits
from office.costs.money import Money
from office.costs.total import Cost
from office.records.runs import Usage
from office.tools.toolbox import Surface

# "stopped": by the budget, by Ctrl-C or by a kill. Only the first two count for an arm.
Outcome = Literal["passed", "failed", "harness-error", "stopped"]
Cap = Literal["reply", "harness", "turns", "seconds", "context"]
CHOICES = ("tools", "model", "harness", "thinking", "role")  # In which arms may differ.


class SetUp(msgspec.Struct, frozen=True, kw_only=True):
    """An arm, with nothing left to a default."""

    tools: Surface
    model: str
    harness: str
    role: str
    prompt_sha256: str
    definition_bytes: int  # Of the tools that office offers it. They go with every request.
    thinking: str = ""
    model_id: str = ""  # What an alias such as `sonnet` stood for.
    extras: tuple[str, ...] = ()  # The role's extensions and MCP servers.
    on_this_machine: bool = False  # Where the model is served.


class Design(formats.Versioned, kw_only=True):
    """What is compared, on what, and within which limits. This is plan.json."""

    name: str
    arms: dict[str, SetUp]
    baseline: str
    scenarios: dict[str, str]  # Name to digest.
    epochs: int
    shell: bool
    scripted: bool
    limits: Limits
    budget: Budget
    stopped: str = ""  # Why the last `run` ended early.
    commits: dict[str, str] = {}  # For each of the user's own tasks, the one that landed.

    @property
    def runs(self) -> int:
        return len(self.arms) * len(self.scenarios) * self.epochs


class Traffic(msgspec.Struct, frozen=True, kw_only=True):
    calls: int = 0
    failed_calls: dict[str, int] = {}  # By cause.
    wire_bytes: int = 0
    received_bytes: int = 0  # Every tool result, as the harness passed it to the model.
    paperclip_bytes: int = 0  # The part of those that came from the surface under test.
    caps: dict[Cap, int] = {}


class RunResult(formats.Versioned, kw_only=True):
    id: str
    arm: str
    scenario: str
    epoch: int
    started_at: datetime
    outcome: Outcome = "stopped"
    reason: str = "It has not ended, or was killed."
    seconds: float = 0.0  # The arm's own, without preparing and judging.
    usage: Usage = Usage()
    money: Money = Money(0.0, "no tokens")
    traffic: Traffic = Traffic()
    diff: str = ""  # Its file's name. A run that was judged without one is from an earlier release.

    @property
    def counts(self) -> bool:
        return self.outcome in ("passed", "failed")

    @property
    def cost(self) -> Cost:
        return Cost(
            id=self.id,
            kind="run",
            task_id=self.scenario,
            agent_id="",
            agent_name=self.arm,
            at=self.started_at,
            usage=self.usage,
            money=self.money,
        )


class Known(formats.Versioned, kw_only=True):
    """A campaign that has run on this machine, and the folder of the office that it was run from."""

    file: str
    office: str | None


class Results:
    def __init__(self, file: Path) -> None:
        self.file = file
        self.folder = file.with_name(f"{file.name.removesuffix('.toml')}-results")
        self.summary_path = self.folder / "summary.json"
        self.page_path = self.folder / "report.md"
        self.design_path = self.folder / "plan.json"
        self.runs_folder = self.folder / "runs"
        self.lock_path = _known_folder() / f"{folder_key(self.folder)}.lock"

    def design(self) -> Design | None:
        return formats.load(self.design_path, Design)

    def runs(self) -> list[RunResult]:
        found = (formats.load(path, RunResult) for path in self.runs_folder.glob("*.json"))
        return sorted(filter(None, found), key=lambda run: (run.started_at, run.id))

    def save(self, run: RunResult) -> None:
        formats.save(self.runs_folder / f"{run.id}.json", run)

    def transcript_path(self, run: RunResult) -> Path:
        return self.runs_folder / f"{run.id}.txt"

    def diff_path(self, run: RunResult) -> Path:
        return self.runs_folder / f"{run.id}.diff"

    def remember(self, office: Path | None) -> None:
        known = Known(file=str(self.file), office=str(office) if office else None)
        formats.save(self.lock_path.with_suffix(".json"), known)


def known_campaigns() -> list[Known]:
    """Those whose results are still there."""
    found = (formats.load_if_whole(path, Known) for path in sorted(_known_folder().glob("*.json")))
    return [known for known in found if known and Results(Path(known.file)).design_path.exists()]


def _known_folder() -> Path:
    return data_dir() / "campaigns" / "known"

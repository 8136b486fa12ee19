"""What the policy is shown, and what it answers with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from office.base.errors import OfficeError
from office.config.project import GateConfig
from office.gate.candidate import Candidate
from office.gate.cross_check import Pairing
from office.keeper.steps import Step
from office.records import landing
from office.records.gate import GateRun
from office.records.keeper import Activity
from office.records.requests import Request
from office.status.changes import Due, Facts
from office.tasks.model import Task


@dataclass(frozen=True, kw_only=True)
class Scene:
    """Each mapping is by task id, unless it says otherwise."""

    base: str
    base_tip: str
    gate: GateConfig
    tasks: Mapping[str, Task]
    facts: Mapping[str, Facts]
    due: Mapping[str, Due]
    requests: Sequence[Request]
    runs: Mapping[str, list[GateRun]] = field(default_factory=dict)
    reviews: Mapping[str, landing.Review] = field(default_factory=dict)
    cross_checks: Sequence[Pairing] = ()  # Those that are due.
    running: Sequence[Step] = ()
    stopping: frozenset[str] = frozenset()  # The ids of those among `running` that were told to stop.
    prepared: Mapping[str, Candidate | OfficeError] = field(default_factory=dict)  # By the id of its step.
    attempts: Mapping[str, int] = field(default_factory=dict)  # On the base itself, by request id.


@dataclass
class Agenda:
    steps: list[Step] = field(default_factory=list)  # What is running and not among these is to be stopped.
    activities: dict[str, Activity] = field(default_factory=dict)

"""What Agents knows beyond the snapshot. All of it runs off the screen's thread."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from office.agents.bundle import RoleStatus, role_statuses
from office.agents.failures import explain
from office.agents.overview import Profile, profile
from office.agents.roles import Role, load_role
from office.agents.shim import shim_is_current
from office.agents.skill_files import OnDisk, list_on_disk
from office.agents.skill_list import ListedSkill, listed_skills
from office.agents.team import launched_here, require_membership
from office.base.errors import OfficeError
from office.context import Office
from office.costs.ledger import all_costs
from office.costs.total import Cost
from office.paperclip.models import Agent, Run
from office.records.runs import RunRecord
from office.status.at_work import RunFollower


@dataclass(frozen=True)
class RunFacts:
    """Each by run id."""

    costs: dict[str, Cost] = field(default_factory=dict)
    records: dict[str, RunRecord] = field(default_factory=dict)
    causes: dict[str, str] = field(default_factory=dict)
    doing: dict[str, str] = field(default_factory=dict)


class RunReader:
    """Reads only what is new each time. Not for two threads at once."""

    def __init__(self, office: Office) -> None:
        self._office = office
        self._follower = RunFollower(office)
        self._causes: dict[str, tuple[Run, RunRecord | None, str]] = {}

    def read(self, runs: list[Run]) -> RunFacts:
        office, running = self._office, [run.id for run in runs if run.status == "running"]
        doing = self._follower.doing(running)
        records = office.store.all(RunRecord)
        for run in runs:
            if self._causes.get(run.id, ())[:2] != (run, records.get(run.id)):
                self._causes[run.id] = (run, records.get(run.id), explain(office.store, run))
        causes = {run_id: cause for run_id, (_, _, cause) in self._causes.items() if cause}
        return RunFacts({cost.id: cost for cost in all_costs(office, runs)}, records, causes, doing)


@dataclass(frozen=True)
class TeamFacts:
    profiles: dict[str, Profile] = field(default_factory=dict)
    here: set[str] = field(default_factory=set)  # The agents that this machine's launcher starts.
    roles: list[RoleStatus] = field(default_factory=list)
    stamp: object = None


def read_team(office: Office, agents: list[Agent], before: TeamFacts | None) -> TeamFacts:
    """`before` while nothing has changed, because a profile starts a harness that lacks the agent's model."""
    roles, here = role_statuses(office.folder), {agent.id for agent in agents if launched_here(office, agent)}
    set_up = [(agent.id, agent.adapter_type, agent.adapter_config, agent.metadata) for agent in agents]
    models = {agent.id: _models(agent) for agent in agents if agent.id in here}
    stamp = (roles, set_up, models, shim_is_current(office))
    if before and before.stamp == stamp:
        return before
    return TeamFacts({agent.id: profile(office, agent) for agent in agents}, here, roles, stamp)


def _models(agent: Agent) -> list[str] | None:
    try:
        return require_membership(agent)[1].models()
    except OfficeError:  # The agent's profile says what is wrong.
        return None


@dataclass(frozen=True)
class Library:
    """The roles and skills. One that cannot be read has no entry in `loaded` or `files`."""

    roles: list[RoleStatus]
    skills: list[ListedSkill]
    loaded: dict[str, Role]
    files: dict[str, OnDisk]


def read_library(folder: Path) -> Library:
    roles = role_statuses(folder)
    library = Library(roles, listed_skills(folder, roles), {}, {})
    for role in roles:
        with suppress(OfficeError):
            library.loaded[role.name] = load_role(folder, role.name)
    for skill in library.skills:
        with suppress(OfficeError):
            place = skill.folder.resolve() if skill.origin == "user" else skill.folder
            [library.files[skill.name]] = list_on_disk([place])
    return library

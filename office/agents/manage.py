"""Putting an agent that office did not make under the launcher, and taking it out again."""

from typing import Any, NamedTuple

from office.agents.membership import Membership, membership, with_membership
from office.agents.roles import BUILDER, role_name
from office.agents.shim import write_shim
from office.agents.team import harness_of, launched_here, launcher_config
from office.base.errors import OfficeError
from office.context import Office
from office.paperclip import agents, projects
from office.paperclip.models import Agent

_WITHOUT_LAUNCHER = (
    "a role, its skills and a manifest",
    "the project's NOTES.md",
    "the set-up step and OFFICE_PORT",
    "the task's text exactly as typed",
    "a budget that stops it in mid-run",
    "tokens for cancelled runs",
    "shielding from the server's secrets",
    "a conversation that you can take over",
)


class Setting(NamedTuple):
    """A key of an agent's adapterConfig. None: not set."""

    key: str
    before: Any
    after: Any


class Handover(NamedTuple):
    agent: Agent
    settings: list[Setting]
    member: Membership | None  # None: it becomes unmanaged again.

    def lines(self) -> list[str]:
        changes = [f"{key}: {old or '(not set)'} -> {new or '(not set)'}" for key, old, new in self.settings]
        if self.member is None:
            return [*changes, "It runs as it did before, without office's launcher."]
        return [
            *changes,
            f"It gets the role {self.member.role} in place of its instructions and skills in Paperclip.",
            "It runs with your HOME and your login, and refuses the tasks of other projects.",
        ]


def unmanaged_lacks(agent: Agent) -> tuple[str, ...]:
    """Empty for an agent that has the launcher."""
    return () if membership(agent) else _WITHOUT_LAUNCHER


def plan_adoption(office: Office, agent: Agent, role: str = BUILDER) -> Handover:
    harness = harness_of(agent)
    if membership(agent):
        raise OfficeError("exists", f"{agent.name} has the launcher already.", "There is nothing to adopt.")
    if harness is None:
        raise OfficeError(
            "unmanaged",
            f"{agent.name} runs on {agent.adapter_type}, which the launcher does not start.",
            "Go on using it as it is, or add another with `office agent add`.",
        )
    here = projects.get_project(office.api, office.project_id).folder == str(office.folder)
    if agent.default_environment_id or not here:
        message = f"{agent.name} does not run in this folder on this machine, where the launcher is."
        raise OfficeError("unmanaged", message, "Go on using it as it is, or adopt it where it runs.")
    wanted = launcher_config(office, harness)
    before = {key: agent.adapter_config.get(key) for key in wanted}
    member = Membership(
        project_id=office.project_id,
        name=agent.name,
        role=role_name(office.folder, role),
        harness_chosen=True,
        before_adoption=before,
    )
    return Handover(agent, [Setting(key, before[key], value) for key, value in wanted.items()], member)


def plan_release(office: Office, agent: Agent) -> Handover:
    member = membership(agent)
    if member is None or member.before_adoption is None or not launched_here(office, agent):
        fix = "Only `office agent adopt` can be undone, and only where it was run."
        raise OfficeError("not-adopted-agent", f"{agent.name} was not adopted by this office.", fix)
    now = agent.adapter_config
    return Handover(
        agent, [Setting(key, now.get(key), old) for key, old in member.before_adoption.items()], None
    )


def carry_out(office: Office, plan: Handover) -> Agent:
    write_shim(office)
    config = {**plan.agent.adapter_config, **{setting.key: setting.after for setting in plan.settings}}
    kept = {key: value for key, value in config.items() if value is not None}
    return agents.replace_config(office.api, plan.agent.id, kept, with_membership(plan.agent, plan.member))

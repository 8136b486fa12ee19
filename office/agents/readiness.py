"""Whether an agent can run. Asked before a run exists, because a run that refuses is already a failure."""

from pathlib import Path
from typing import NamedTuple

from office.agents.bundle import role_prompt
from office.agents.extras import Granted, granted
from office.agents.roles import load_role
from office.agents.shim import shim_is_current, shim_path, write_shim
from office.agents.team import (
    launched_here,
    launcher_config,
    model_of,
    require_membership,
    set_agent,
    thinking_of,
)
from office.base.errors import OfficeError
from office.context import Office
from office.harnesses.harness import Harness, Launch, Model
from office.harnesses.logins import remember_environment
from office.harnesses.registry import require_model
from office.paperclip import agents
from office.paperclip.models import Agent


class Equipment(NamedTuple):
    role: str
    harness: Harness
    model: Model
    extras: Granted

    def launch(
        self, agent: Agent, system_prompt: Path, scratch: Path, conversation: Path, interactive: bool = False
    ) -> Launch:
        return Launch(
            model=self.model.name,
            system_prompt=system_prompt,
            scratch=scratch,
            mcp_servers=self.extras.mcp_servers,
            extensions=self.extras.extensions,
            thinking=thinking_of(agent),
            conversation=conversation,
            interactive=interactive,
        )


def require_ready(office: Office, agent: Agent) -> None:
    """Raises `skill-not-enabled`, `skill-refused`, `no-model`, or what else would fail the run."""
    if not launched_here(office, agent):
        return
    if not shim_is_current(office):
        write_shim(office)
    elif office.start_server:  # A command has the user's shell; a pane has only what tmux gave it.
        remember_environment()
    if problem := command_problem(office, agent):
        raise problem
    role_prompt(office.folder, require_membership(agent)[0].role)
    agent = agent if model_of(agent) else set_agent(office, agent)
    if (full_name := equipment(office, agent).model.name) != model_of(agent):  # Paperclip takes no other.
        set_agent(office, agent, model=full_name)


def equipment(office: Office, agent: Agent) -> Equipment:
    """What the agent would run with now."""
    member, harness = require_membership(agent)
    extras = granted(harness, load_role(office.folder, member.role))
    return Equipment(member.role, harness, require_model(harness, model_of(agent), extras.extensions), extras)


def role_problem(office: Office, agent: Agent) -> OfficeError | None:
    try:
        if launched_here(office, agent):
            role_prompt(office.folder, require_membership(agent)[0].role)
    except OfficeError as error:
        return error
    return None


def model_problem(office: Office, agent: Agent) -> OfficeError | None:
    """No harness, no login, or a model that it lacks. It may start the harness, and spends no tokens."""
    try:
        if launched_here(office, agent):
            equipment(office, agent)
    except OfficeError as error:
        return error
    return None


def command_problem(office: Office, agent: Agent) -> OfficeError | None:
    if not launched_here(office, agent):
        return None
    try:
        wanted = launcher_config(office, require_membership(agent)[1])
    except OfficeError as error:
        return error
    if any(agent.adapter_config.get(key) != value for key, value in wanted.items()):
        cause = f"Paperclip would not start {agent.name} through office's launcher."
    elif not shim_is_current(office):
        cause = f"The launcher at {shim_path(office)} is missing, or starts another install or folder."
    else:
        return None
    return OfficeError("agent-command", cause, "Run `office repair --fix`.")


def repair_command(office: Office, agent: Agent) -> None:
    write_shim(office)
    config = launcher_config(office, require_membership(agent)[1])
    agents.configure(office.api, agent.id, config)

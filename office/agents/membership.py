"""What office notes on an agent in Paperclip, where names are per company and office's are per project."""

from typing import TYPE_CHECKING, Any

import msgspec

from office.base.formats import require_known_version
from office.paperclip.agents import list_agents

if TYPE_CHECKING:
    from office.context import Office
    from office.paperclip.models import Agent

KEY = "office"


class Membership(msgspec.Struct, frozen=True, kw_only=True):
    version: int = 1
    project_id: str
    name: str
    role: str
    carried: str = ""  # The harness, where the agent's adapter is that of another.
    harness_chosen: bool = False  # False: until it has a model, it goes where the user has a login.
    before_adoption: dict[str, Any] | None = None  # What adopting it replaced in its adapterConfig.


def membership(agent: "Agent") -> Membership | None:
    """None for an unmanaged agent."""
    try:
        return msgspec.convert((agent.metadata or {}).get(KEY), Membership)
    except msgspec.ValidationError:
        return None


def with_membership(agent: "Agent | None", member: Membership | None) -> dict[str, Any]:
    """The agent's metadata, with office's part replaced."""
    others = {key: value for key, value in ((agent and agent.metadata) or {}).items() if key != KEY}
    return {**others, KEY: msgspec.to_builtins(member)} if member else others


def as_shown(agent: "Agent") -> "Agent":
    member = membership(agent)
    return msgspec.structs.replace(agent, name=member.name) if member else agent


def team(office: "Office") -> list["Agent"]:
    """Of a company's agents: this project's own, under the names they have here, then the unmanaged ones."""
    project_id, own, unmanaged = office.project_id, [], []
    for agent in list_agents(office.api, office.company_id):
        _require_readable(project_id, agent)
        member = membership(agent)
        if agent.status != "terminated" and member is None:
            unmanaged.append(agent)
        elif agent.status != "terminated" and member and member.project_id == project_id:
            own.append(as_shown(agent))
    return [agent for group in (own, unmanaged) for agent in sorted(group, key=lambda a: a.name.casefold())]


def _require_readable(project_id: str, agent: "Agent") -> None:
    """A teammate's newer office may have written it."""
    raw = (agent.metadata or {}).get(KEY)
    if isinstance(raw, dict) and raw.get("project_id") == project_id and isinstance(raw.get("version"), int):
        require_known_version(f"The agent {agent.name}", raw["version"], 1)

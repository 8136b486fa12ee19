"""An agent as `office agent list` and the Agents pane describe it."""

import msgspec

from office.agents.extras import lacking
from office.agents.manage import unmanaged_lacks
from office.agents.membership import membership
from office.agents.readiness import command_problem, model_problem, role_problem
from office.agents.roles import load_role
from office.agents.team import harness_of, launched_here, model_of, runs_at_once, thinking_of
from office.context import Office
from office.paperclip.models import Agent


class Profile(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    name: str
    status: str
    managed: bool
    role: str | None
    harness: str  # Paperclip's adapter, when it is none of office's.
    model: str | None
    thinking: str | None  # None: the default.
    runs_at_once: int | None
    problem: str | None  # Why a run would be refused, with the next step.
    lacks: list[str]


def profile(office: Office, agent: Agent) -> Profile:
    """It may start the harness to ask for its models. No tokens are spent."""
    member, harness = membership(agent), harness_of(agent)
    role_refused = role_problem(office, agent)
    problem = command_problem(office, agent) or role_refused or model_problem(office, agent)
    lacks = list(unmanaged_lacks(agent))
    if member and harness and launched_here(office, agent) and not role_refused:
        own = lacking(harness, load_role(office.folder, member.role))
        lacks = [f"your {kind.replace('mcp_', 'MCP ')}: {', '.join(names)}" for kind, names in own.items()]
        lacks += harness.cannot
    return Profile(
        id=agent.id,
        name=agent.name,
        status=agent.status,
        managed=member is not None,
        role=member.role if member else None,
        harness=harness.name if harness else agent.adapter_type,
        model=model_of(agent) or None,
        thinking=thinking_of(agent) or None,
        runs_at_once=runs_at_once(agent),
        problem=f"{problem.message} {problem.fix}" if problem else None,
        lacks=lacks,
    )

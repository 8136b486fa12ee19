"""Getting a login, and giving its model to the agents that had none."""

from pathlib import Path

from office.agents.takeover import attend
from office.agents.team import launched_here, model_of, set_agent, team
from office.base.environment import without_paperclip
from office.context import Office
from office.harnesses.harness import Harness
from office.paperclip.models import Agent


def sign_in(harness: Harness) -> None:
    """Open the harness's own sign-in on this terminal."""
    attend(harness.login_command(), {**without_paperclip(), **harness.environment()}, Path.home())
    harness.catalog(refresh=True)


def give_models(office: Office) -> list[Agent]:
    """After a sign-in: each agent that had no model gets the user's usual one."""
    waiting = [agent for agent in team(office) if launched_here(office, agent) and not model_of(agent)]
    return [set_agent(office, agent) for agent in waiting]

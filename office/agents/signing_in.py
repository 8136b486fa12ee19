"""Getting a login, and giving its model to the agents that had none."""

from pathlib import Path

from office.agents.membership import team
from office.agents.takeover import attend
from office.agents.team import harness_of, launched_here, model_of, set_agent
from office.base.environment import without_paperclip
from office.context import Office
from office.harnesses.harness import Harness
from office.harnesses.registry import HARNESSES
from office.paperclip.models import Agent


def sign_in(harness: Harness) -> None:
    """Open the harness's own sign-in on this terminal."""
    attend(harness.login_command(), {**without_paperclip(), **harness.environment()}, Path.home())
    harness.catalog(refresh=True)


def give_models(office: Office) -> list[Agent]:
    """After a sign-in: each agent that had no model gets the user's usual one."""
    waiting = [agent for agent in team(office) if launched_here(office, agent) and not model_of(agent)]
    return [set_agent(office, agent) for agent in waiting]


def choice_in_words(agent: Agent) -> str:
    """What office has picked for an agent. Empty when there was nothing to choose between."""
    harness, model = harness_of(agent), model_of(agent)
    if not harness or not model:
        return ""
    by_variable = harness.catalog().by_variable
    if not by_variable and all(each.brought_along or not each.installed() for each in HARNESSES.values()):
        return ""
    paid = "a key in your shell's variables" if by_variable else "your sign-in"
    return f"{agent.name} runs in {harness.title} on {model}, with {paid}. `office agent set` changes that."

"""Making an arm of a campaign the project's default agent."""

from itertools import count
from typing import NamedTuple

from office.adoption.options import set_option
from office.agents.membership import membership, team
from office.agents.roles import BUILDER
from office.agents.team import add_agent, harness_of, launched_here, model_of
from office.base.errors import OfficeError
from office.base.text import counted, did_you_mean
from office.campaigns.results import SetUp
from office.campaigns.summary import Summary
from office.context import Office
from office.harnesses import registry
from office.paperclip import agents
from office.paperclip.models import Agent


class Picked(NamedTuple):
    arm: str
    agent: str
    created: bool
    before: str  # The default agent until now.

    @property
    def text(self) -> str:
        if self.agent == self.before and not self.created:
            return f"{self.agent} is the default agent already, and has the set-up of {self.arm}."
        added = f"Added {self.agent}. It" if self.created else self.agent
        return f"{added} is now the default agent, in place of {self.before}."


def chosen_arm(summary: Summary, typed: str | None) -> str:
    """The arm of that name, or the winner. One that no agent can be like is refused."""
    if typed is not None:
        name = next((name for name in summary.arms if name.casefold() == typed.strip().casefold()), None)
        if name is None:
            fix = did_you_mean(typed, summary.arms, f"The arms are {', '.join(summary.arms)}.")
            raise OfficeError("no-such-arm", f"The campaign has no arm {typed!r}.", fix)
    elif summary.winner:
        name = summary.winner.arm
    else:
        raise OfficeError("ambiguous", "No arm is ahead.", f"Name one: {', '.join(summary.arms)}.")
    if summary.arms[name].set_up.tools != "declared":
        cause = f"{name} had the raw tools, and agents always have the declared ones."
        raise OfficeError("refused", cause, "Name another arm.")
    return name


def grounds(summary: Summary, arm: str) -> str:
    """What the campaign says for the arm, for someone who is about to rely on it."""
    own, winner = summary.arms[arm], summary.winner
    if not winner:
        standing = "No arm is ahead."
    elif winner.arm == arm:
        standing = winner.why
    else:
        standing = f"{winner.arm} is ahead."
    scripted = " These figures are from a scripted model." if summary.scripted else ""
    return f"{arm} passed {own.passed:,} of {counted(own.runs, 'run')}. {standing}{scripted}"


def make_default(office: Office, arm: str, set_up: SetUp) -> Picked:
    """An agent with that very set-up serves. Otherwise one is added, so that no agent changes."""
    members, before = team(office), office.config.default_agent
    alike = [agent for agent in members if launched_here(office, agent) and _is_like(agent, set_up)]
    agent = min(alike, key=lambda each: each.name != before, default=None)
    if agent is None:
        taken = {"yes", "no", "me", *(each.name.casefold() for each in members)}
        names = (f"{arm}-{number}" if number > 1 else arm for number in count(1))
        name = next(name for name in names if name.casefold() not in taken)
        agent = add_agent(office, name, set_up.role or BUILDER, set_up.harness, set_up.model)
        if set_up.thinking:
            level = {registry.harness(set_up.harness).thinking_key: set_up.thinking}
            agents.configure(office.api, agent.id, level)
    set_option(office, "default_agent", agent.name)
    return Picked(arm, agent.name, not alike, before)


def _is_like(agent: Agent, set_up: SetUp) -> bool:
    member, harness = membership(agent), harness_of(agent)
    if not member or not harness:
        return False
    has = (member.role, harness.name, model_of(agent), agent.adapter_config.get(harness.thinking_key) or "")
    return has == (set_up.role or BUILDER, set_up.harness, set_up.model, set_up.thinking)

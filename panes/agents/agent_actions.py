"""The keys that change an agent: pause, cap, model, thinking, role, sign-in, and adding one."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from office.agents.membership import membership
from office.base.errors import OfficeError, usage_error
from office.base.text import counted
from panes.agents.role_choices import role_choices
from panes.shared.app import PaneApp
from panes.shared.dialogs import Choice
from panes.shared.keys import action
from panes.shared.table import Heading
from panes.shared.theme import WARN, line

if TYPE_CHECKING:
    from office.harnesses.harness import Harness, Model
    from office.paperclip.models import Agent
    from panes.agents.app import AgentsPane

# The harness, and its model. None: the user's usual one, once signed in.
ModelChoice = tuple[str, str | None]


def _agent(pane: "AgentsPane") -> "Agent":
    assert pane.agents.current
    return pane.agents.current


def _why_no_agent(pane: "AgentsPane") -> str | None:
    return pane.why_offline() or (None if pane.agents.current else "There is no agent.")


def _why_unmanaged(pane: "AgentsPane") -> str | None:
    if reason := _why_no_agent(pane):
        return reason
    return None if membership(_agent(pane)) else f"{_agent(pane).name} is unmanaged."


def _pause(pane: "AgentsPane") -> None:
    from office.agents.pausing import pause, resume

    agent = _agent(pane)
    if agent.status == "paused":
        pane.perform("Resuming", partial(resume, pane.office, agent), f"{agent.name} is resumed.")
        return
    then = partial(pane.perform, "Pausing", partial(pause, pane.office, agent), f"{agent.name} is paused.")
    if agent.status == "running" or (pane.run_in_hand and pane.run_in_hand.live):
        pane.confirm(f"Pause {agent.name}?", "Its live runs stop. Resuming it continues them.", then)
    else:
        then()


def _set_cap(pane: "AgentsPane") -> None:
    from office.agents.team import MAX_RUNS_AT_ONCE, runs_at_once

    agent = _agent(pane)

    def number(typed: str) -> int:
        digits = typed.strip()
        if not (digits.isdecimal() and len(digits) < 9 and 1 <= int(digits) <= MAX_RUNS_AT_ONCE):
            raise usage_error("That is no cap.", f"Give a number from 1 to {MAX_RUNS_AT_ONCE}.")
        return int(digits)

    def keep(typed: str) -> None:
        _set(
            pane,
            agent,
            f"{agent.name} takes {counted(number(typed), 'run')} at once.",
            max_runs=number(typed),
        )

    now = f"Now: {runs_at_once(agent) or 'not set'}. Further runs wait for their turn."
    pane.ask(f"How many runs may {agent.name} have at once?", keep, message=now, check=number)


def _set(pane: "AgentsPane", agent: "Agent", done: str, **changes: Any) -> None:
    from office.agents.team import set_agent

    pane.perform("Saving", partial(set_agent, pane.office, agent, **changes), done)


def _set_model(pane: "AgentsPane") -> None:
    from office.agents.team import model_of, require_membership

    agent = _agent(pane)
    member, harness = require_membership(agent)

    def keep(choice: ModelChoice) -> None:
        _set(
            pane,
            agent,
            f"{agent.name} now uses {choice[1] or choice[0]}.",
            harness=choice[0],
            model=choice[1],
        )

    _pick_model(pane, f"The model of {agent.name}", member.role, keep, (harness.name, model_of(agent)))


def _pick_model(
    pane: "AgentsPane",
    title: str,
    role: str,
    then: Callable[[ModelChoice], object],
    current: ModelChoice | None = None,
) -> None:
    def offer(choices: list[Choice[ModelChoice] | Heading]) -> None:
        pane.pick(title, choices, then, current=current)

    pane.perform("Asking each harness for its models", partial(_models, pane, role), offer)


def _models(pane: "AgentsPane", role: str) -> list[Choice[ModelChoice] | Heading]:
    from office.agents.team import model_choices
    from office.harnesses.registry import HARNESSES

    choices: list[Choice[ModelChoice] | Heading] = []
    for harness in (each for each in HARNESSES.values() if each.installed()):
        models = model_choices(pane.office, harness, role, refresh=True)
        choices += (
            Choice((harness.name, model), line(model, (f"  {harness.title}", "dim"))) for model in models
        )
        if not models:
            choices.append(Choice((harness.name, None), line(harness.title, ("  no login yet", WARN))))
    return choices


def _set_thinking(pane: "AgentsPane") -> None:
    from office.agents.team import known_model, model_of, require_membership, thinking_of
    from office.harnesses.thinking import DEFAULT, levels_of, require_level

    agent = _agent(pane)
    member, harness = require_membership(agent)
    title, now = f"The thinking level of {agent.name}", thinking_of(agent) or DEFAULT

    def keep(typed: str) -> None:
        level = typed.strip().casefold()
        _set(pane, agent, f"{title} is {level} from its next run on.", thinking=level)

    def offer(model: "Model | None") -> None:
        levels, message = levels_of(harness, model), "More takes longer and costs more tokens."
        if levels is None:
            message = f"Now: {now}. Its model decides which there are. {message}"
            pane.ask(title, keep, message=message, check=partial(require_level, harness, model))
            return
        choices = [Choice(DEFAULT, DEFAULT, f"As your settings of {harness.title} have it.")]
        choices += (Choice(level, level) for level in levels)
        message = message if levels else f"{model_of(agent)} has no levels of thinking."
        pane.pick(title, choices, keep, current=now, message=message)

    find = partial(known_model, pane.office, harness, member.role, model_of(agent))
    pane.perform(f"Asking {harness.title} for the levels", find, offer)


def _set_role(pane: "AgentsPane") -> None:
    agent = _agent(pane)
    member = membership(agent)
    _pick_role(
        pane,
        f"The role of {agent.name}",
        lambda role: _set(pane, agent, f"{agent.name} now has the role {role}.", role=role),
        member.role if member else None,
    )


def _pick_role(pane: "AgentsPane", title: str, then: Callable[[str], object], current: str | None) -> None:
    from office.agents.bundle import RoleStatus, role_statuses

    def offer(roles: list[RoleStatus]) -> None:
        pane.pick(title, role_choices(roles), then, current=current)

    pane.perform("Reading the roles", partial(role_statuses, pane.folder), offer)


def _add(pane: "AgentsPane") -> None:
    from office.agents.roles import BUILDER
    from office.agents.team import add_agent, new_name

    def add(name: str, role: str, choice: ModelChoice) -> None:
        work = partial(add_agent, pane.office, name, role, *choice)
        pane.perform("Adding", work, lambda agent: pane.say(f"{agent.name} is added."))

    def with_role(name: str, role: str) -> None:
        _pick_model(pane, f"The model of {name}", role, partial(add, name, role))

    pane.ask(
        "The new agent's name",
        lambda name: _pick_role(pane, f"The role of {name}", partial(with_role, name), BUILDER),
        check=lambda name: new_name(name, pane.snapshot.agents if pane.snapshot else ()),
    )


def _why_not_adopt(pane: "AgentsPane") -> str | None:
    if reason := _why_no_agent(pane):
        return reason
    member = membership(_agent(pane))
    return f"{_agent(pane).name} is office's own." if member and member.before_adoption is None else None


def _adopt(pane: "AgentsPane") -> None:
    from office.agents.manage import Handover, carry_out, plan_adoption, plan_release

    agent, adopted = _agent(pane), membership(_agent(pane)) is not None

    def offer(plan: Handover) -> None:
        done = f"{agent.name} is {'unmanaged again' if adopted else 'adopted'}."
        then = partial(pane.perform, "Saving", partial(carry_out, pane.office, plan), done)
        pane.confirm(f"{'Release' if adopted else 'Adopt'} {agent.name}?", "\n".join(plan.lines()), then)

    pane.perform("Looking", partial(plan_release if adopted else plan_adoption, pane.office, agent), offer)


def _choose_sign_in(pane: "AgentsPane") -> None:
    from office.harnesses.registry import HARNESSES

    choices = [Choice(each, each.title, each.login_hint) for each in HARNESSES.values() if each.installed()]
    pane.pick("Sign in", choices, partial(_sign_in, pane), message="The harness's own screen opens here.")


def _sign_in(pane: "AgentsPane", harness: "Harness") -> None:
    from office.agents.signing_in import give_models, sign_in
    from panes.shared.suspend import terminal_lent

    def finish() -> None:
        if not harness.signed_in():
            raise OfficeError("no-model", f"{harness.title} still has no login or key.", "Try again.")
        give_models(pane.office)

    with terminal_lent(pane):
        print(harness.login_hint, flush=True)
        sign_in(harness)
    pane.perform("Looking for its models", finish, f"{harness.title} is signed in.")


def _on_agents(pane: "AgentsPane") -> bool:
    return pane.tabs.active == "agents"


def _lacks_model(pane: "AgentsPane") -> bool:
    from office.agents.team import model_of

    return bool(pane.agents.current and not model_of(pane.agents.current))


_key = partial(action, why_not=_why_no_agent, offered=_on_agents)
KEYS = [
    _key("agents.pause", "p", "Pause", "Pause the agent, or resume it.", _pause),
    _key(
        "agents.model",
        "m",
        "Model",
        "Choose its model from those that the harnesses have.",
        _set_model,
        why_not=_why_unmanaged,
    ),
    _key(
        "agents.thinking",
        "M",
        "Thinking",
        "Set how hard its model thinks.",
        _set_thinking,
        why_not=_why_unmanaged,
        footer=False,
    ),
    _key("agents.add", "a", "Add", "Add an agent.", _add, why_not=PaneApp.why_offline),
    _key("agents.cap", "c", "Cap", "Set how many runs it may have at once.", _set_cap, footer=False),
    _key(
        "agents.role", "o", "Role", "Give it another role.", _set_role, why_not=_why_unmanaged, footer=False
    ),
    _key(
        "agents.adopt",
        "A",
        "Adopt",
        "Put an unmanaged agent under the launcher, or undo that.",
        _adopt,
        why_not=_why_not_adopt,
        footer=False,
    ),
    action(
        "agents.sign_in",
        "l",
        "Sign in",
        "Open the harness's own sign-in.",
        _choose_sign_in,
        offered=_on_agents,
        footer=_lacks_model,
    ),
]

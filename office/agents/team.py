"""A project's agents: finding, adding and changing them."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import msgspec

from office.agents.extras import granted
from office.agents.membership import Membership, as_shown, membership, team, with_membership
from office.agents.roles import BUILDER, load_role, role_name
from office.agents.shim import shim_path, write_shim
from office.base.errors import OfficeError
from office.base.locks import locked
from office.base.text import did_you_mean, one_line, start_of
from office.context import Office
from office.harnesses import registry
from office.harnesses.carrier import CARRIER
from office.harnesses.harness import Harness, Model
from office.harnesses.thinking import has_level, require_level
from office.paperclip import agents
from office.paperclip.models import Agent

BUILDER_NAME = "Builder"
RUNS_AT_ONCE = 5
MAX_RUNS_AT_ONCE = 50  # Paperclip's own limit.
MAX_NAME = 60
_ASSIGN_WORDS = ("yes", "no", "me")


def find_agent(office: Office, name: str, among: Sequence[Agent] | None = None) -> Agent:
    """By name, in any letter case, or by id."""
    members = team(office) if among is None else among
    for agent in members:
        if name.strip().casefold() in (agent.name.casefold(), agent.id):
            return agent
    otherwise = "Add it with `office agent add NAME --role builder`, or run `office repair --fix`."
    fix = did_you_mean(name, [agent.name for agent in members], otherwise)
    raise OfficeError("no-agent", f"This project has no agent {name!r}.", fix)


def default_agent(office: Office) -> Agent:
    return find_agent(office, office.config.default_agent)


def harness_of(agent: Agent) -> Harness | None:
    on_adapter = [each for each in registry.HARNESSES.values() if each.adapter == agent.adapter_type]
    named = member.carried if (member := membership(agent)) and agent.adapter_type == CARRIER else ""
    return next((each for each in on_adapter if _carried(each) == named), None)


def model_of(agent: Agent) -> str:
    harness = harness_of(agent)
    return str(agent.adapter_config.get("model") or "").removeprefix(
        _model_prefix(harness) if harness else ""
    )


def thinking_of(agent: Agent) -> str:
    """Empty for the default. Paperclip keeps the level, where its own page can set it too."""
    harness = harness_of(agent)
    level = str(agent.adapter_config.get(harness.thinking_key) or "") if harness else ""
    return level if harness and has_level(harness, None, level) else ""


def runs_at_once(agent: Agent) -> int | None:
    cap = agent.runtime_config.get("heartbeat", {}).get("maxConcurrentRuns")
    return cap if isinstance(cap, int) else None


def launcher_config(office: Office, harness: Harness) -> dict[str, Any]:
    """What an agent's adapterConfig needs in order to start the launcher."""
    return {"command": str(shim_path(office)), **dict(harness.adapter_settings)}


def ensure_builder(office: Office, harness: str | None = None, model: str | None = None) -> Agent:
    """The project's Builder, made if there is none. This needs no login, and takes any model's name."""
    write_shim(office)
    with locked(office.store.lock_path("agents"), "adding an agent"):
        builder = _own_agent(office, BUILDER_NAME)
        if builder is None:
            return _create(office, BUILDER_NAME, BUILDER, harness, model, strict=False)
    if harness or model or (not model_of(builder) and launched_here(office, builder)):
        return _change(office, builder, harness, model, strict=False)
    return builder


def new_name(name: str, others: Sequence[Agent] = ()) -> str:
    """The name as a new agent would have it. One that it cannot have is refused."""
    name = name.strip()
    if not 0 < len(name) <= MAX_NAME or name != one_line(name) or name.casefold() in _ASSIGN_WORDS:
        fix = f"Give it one line of at most {MAX_NAME} characters, other than yes, no and me."
        raise OfficeError("bad-name", f"An agent cannot be called {start_of(name, 80)!r}.", fix)
    if any(agent.name.casefold() == name.casefold() for agent in others):
        raise OfficeError(
            "exists", f"There is an agent {name} already.", "Change it with `office agent set`."
        )
    return name


def add_agent(
    office: Office,
    name: str,
    role: str,
    harness: str | None = None,
    model: str | None = None,
    thinking: str | None = None,
) -> Agent:
    name = new_name(name)
    role = role_name(office.folder, role)
    write_shim(office)
    with locked(office.store.lock_path("agents"), "adding an agent"):
        return _create(
            office, new_name(name, team(office)), role, harness, model, strict=True, thinking=thinking
        )


def set_agent(
    office: Office,
    agent: Agent,
    *,
    role: str | None = None,
    harness: str | None = None,
    model: str | None = None,
    thinking: str | None = None,
    max_runs: int | None = None,
) -> Agent:
    """With no change named, an agent without a model gets the user's usual one."""
    if max_runs is not None and not 1 <= max_runs <= MAX_RUNS_AT_ONCE:
        fix = f"Give a number from 1 to {MAX_RUNS_AT_ONCE}, or pause the agent."
        raise OfficeError("bad-config", f"An agent cannot have {max_runs} runs at once.", fix)
    if role or harness or model or thinking is not None or max_runs is None:
        role = role and role_name(office.folder, role)
        agent = _change(office, agent, harness, model, role, strict=True, thinking=thinking)
    if max_runs is not None:
        agent = as_shown(agents.limit_runs(office.api, agent, max_runs))
    return agent


def launched_here(office: Office, agent: Agent) -> bool:
    """False for an unmanaged agent, and for one that a teammate's office starts."""
    ours = office.embedded or agent.adapter_config.get("command") == str(shim_path(office))
    return ours and membership(agent) is not None


def require_membership(agent: Agent) -> tuple[Membership, Harness]:
    member, harness = membership(agent), harness_of(agent)
    if member is None or harness is None:
        raise OfficeError(
            "unmanaged",
            f"{agent.name} is not started by office's launcher.",
            f"See what `office agent adopt {agent.name}` would change.",
        )
    return member, harness


def model_choices(office: Office, harness: Harness, role: str = BUILDER, refresh: bool = False) -> list[str]:
    """The models that a run of this role would have."""
    return harness.models(_extensions(office, harness, role), refresh)


def known_model(office: Office, harness: Harness, role: str, name: str) -> Model | None:
    """None when the harness is missing, is signed out, or does not list it."""
    with suppress(OfficeError):
        return harness.find_model(name, harness.catalog(_extensions(office, harness, role)))
    return None


def _own_agent(office: Office, name: str) -> Agent | None:
    return next((agent for agent in team(office) if membership(agent) and agent.name == name), None)


def _create(
    office: Office,
    name: str,
    role: str,
    harness: str | None,
    model: str | None,
    strict: bool,
    thinking: str | None = None,
) -> Agent:
    chosen = registry.harness(harness) if harness else registry.preferred_harness(model)
    member = Membership(
        project_id=office.project_id,
        name=name,
        role=role,
        carried=_carried(chosen),
        harness_chosen=bool(harness),
    )
    taken = {agent.name.casefold() for agent in agents.list_agents(office.api, office.company_id)}
    unique = f"{name} ({office.binding.project_name})" if name.casefold() in taken else name
    model = _model(office, chosen, role, model, strict)
    config = {**launcher_config(office, chosen), "model": _as_stored(chosen, model)}
    if thinking is not None:
        known = known_model(office, chosen, role, model)
        config[chosen.thinking_key] = require_level(chosen, known, thinking)
    set_up = agents.SetUp(chosen.adapter, config, with_membership(None, member))
    return as_shown(agents.hire(office.api, office.company_id, unique, set_up, RUNS_AT_ONCE))


def _change(
    office: Office,
    agent: Agent,
    harness: str | None,
    model: str | None,
    role: str | None = None,
    *,
    strict: bool,
    thinking: str | None = None,
) -> Agent:
    member, before = require_membership(agent)
    settled = member.harness_chosen or model_of(agent)
    if harness:
        chosen = registry.harness(harness)
    elif settled:
        chosen = before
    else:
        chosen = registry.preferred_harness(model)
    changed = msgspec.structs.replace(
        member,
        role=role or member.role,
        carried=_carried(chosen),
        harness_chosen=member.harness_chosen or bool(harness),
    )
    kept = model_of(agent) if chosen is before and not model else ""
    name = kept or _model(office, chosen, changed.role, model, strict)
    config: dict[str, Any] = {"model": _as_stored(chosen, name)}
    level = thinking_of(agent)
    if thinking is not None:
        level = require_level(chosen, known_model(office, chosen, changed.role, name), thinking)
    elif level and not kept and not has_level(chosen, known_model(office, chosen, changed.role, name), level):
        level = ""
    if level or thinking_of(agent):
        config |= {before.thinking_key: "", chosen.thinking_key: level}
    if chosen is not before:
        config = {**launcher_config(office, chosen), "command": agent.adapter_config.get("command"), **config}
    elif changed == member and (name, level) == (model_of(agent), thinking_of(agent)):
        return agent
    set_up = agents.SetUp(chosen.adapter, config, with_membership(agent, changed))
    return as_shown(agents.change_set_up(office.api, agent.id, set_up))


def _carried(harness: Harness) -> str:
    return harness.name if harness.carried else ""


def _model_prefix(harness: Harness) -> str:
    """The carrier wants a provider before each model."""
    return f"{harness.name}/" if harness.carried else ""


def _as_stored(harness: Harness, model: str) -> str:
    return model and _model_prefix(harness) + model


def _model(office: Office, harness: Harness, role: str, wanted: str | None, strict: bool) -> str:
    """The full name. With `strict`, a name that a signed-in harness lacks is refused."""
    try:
        extensions = _extensions(office, harness, role)
        return (
            registry.require_model(harness, wanted, extensions).name
            if harness.models(extensions)
            else wanted or ""
        )
    except OfficeError:
        if strict:
            raise
        return wanted or ""


def _extensions(office: Office, harness: Harness, role: str) -> list[str]:
    return granted(harness, load_role(office.folder, role)).extensions

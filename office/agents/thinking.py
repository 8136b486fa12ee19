"""How hard an agent's model thinks. Paperclip keeps the level, where its own page can set it too."""

import re

from office.agents.membership import as_shown
from office.agents.team import harness_of, require_membership
from office.base.errors import OfficeError
from office.context import Office
from office.harnesses.harness import Harness
from office.paperclip import agents
from office.paperclip.models import Agent

DEFAULT = "default"  # As the user's own settings for the harness have it.


def thinking_of(agent: Agent) -> str:
    """Empty for the default. A level that is left from another harness, and that this one lacks, is none."""
    harness = harness_of(agent)
    level = str(agent.adapter_config.get(harness.thinking_key) or "") if harness else ""
    return level if harness and _has(harness, level) else ""


def require_level(harness: Harness, typed: str) -> str:
    level = typed.strip().casefold()
    if level != DEFAULT and not _has(harness, level):
        levels = ", ".join(harness.thinking_levels) or "a word that its model knows, such as high"
        message = f"{harness.title} has no thinking level {typed!r}."
        raise OfficeError("bad-config", message, f"Give {levels}, or {DEFAULT}.")
    return level


def set_thinking(office: Office, agent: Agent, typed: str) -> Agent:
    """It applies from the next run on."""
    harness = require_membership(agent)[1]
    level = require_level(harness, typed)
    config = {harness.thinking_key: "" if level == DEFAULT else level}
    return as_shown(agents.configure(office.api, agent.id, config))


def _has(harness: Harness, level: str) -> bool:
    """Where the levels depend on the model, any word may be one."""
    levels = harness.thinking_levels
    return level in levels if levels else bool(re.fullmatch(r"[a-z][a-z0-9_-]{0,29}", level))

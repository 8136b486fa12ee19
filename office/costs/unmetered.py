"""The tokens of a run that no launcher here metered: an unmanaged agent's, or one on another machine."""

import math
from typing import Any

from msgspec.structs import replace

from office.agents.logs import RunLog
from office.agents.team import harness_of
from office.base.errors import OfficeError
from office.context import Office
from office.paperclip.agents import list_agents
from office.paperclip.models import Run
from office.paperclip.runs import get_run
from office.records.runs import Usage


def outside_usage(office: Office, run: Run) -> Usage | None:
    """For a run that has ended. None also when it is gone, or this user may not read it."""
    try:
        return _stated_or_logged(office, run)
    except OfficeError as error:
        if error.details.get("status") in (403, 404):
            return None
        raise


def _stated_or_logged(office: Office, run: Run) -> Usage | None:
    """Paperclip has no count for a run that was stopped, but its log may."""
    stated = run.usage_json
    if stated and "model" not in stated:  # A task's list of runs has only the short form.
        stated = get_run(office.api, run.id).usage_json
    if usage := stated_usage(stated or {}):
        return usage
    log = RunLog(office, run.id)
    lines = log.read_all().lines
    if log.usage.tokens:
        subscription = (stated or {}).get("billingType") == "subscription_included"
        return replace(log.usage, subscription=subscription)
    started = any(line.startswith("{") for line in lines)
    return None if started or not _on_known_harness(office, run) else Usage()


def stated_usage(stated: dict[str, Any]) -> Usage | None:
    """From a run's `usageJson`. None when that holds neither tokens nor money."""

    def number(*names: str) -> float:
        values = (stated.get(name) for name in names)
        found = next((value for value in values if isinstance(value, int | float)), 0)
        return found if 0 < found < math.inf else 0

    provider, model = (str(stated.get(name) or "").removesuffix("unknown") for name in ("provider", "model"))
    usage = Usage(
        # From the plain counts of a resumed run, Paperclip has wrongly taken away the run before.
        input=int(number("rawInputTokens", "inputTokens")),
        output=int(number("rawOutputTokens", "outputTokens")),
        cache_read=int(number("rawCachedInputTokens", "cachedInputTokens")),
        reported_usd=number("costUsd") or None,
        provider=provider,
        model=model.removeprefix(f"{provider}/"),
        subscription=stated.get("billingType") == "subscription_included",
    )
    return usage if usage.tokens or usage.reported_usd else None


def _on_known_harness(office: Office, run: Run) -> bool:
    """A harness prints an event before it calls a model, so a log without one means no tokens."""
    agents = list_agents(office.api, office.company_id)
    return any(agent.id == run.agent_id and harness_of(agent) for agent in agents)

"""What each run and review of a project cost."""

import os
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Literal

from msgspec.structs import replace

from office.base.clock import now
from office.config import settings
from office.config.settings import Price
from office.context import Office
from office.costs.money import price
from office.costs.total import Cost, Total
from office.paperclip.models import Run
from office.records.costs import OutsideRun, ReviewUsage
from office.records.runs import RunRecord, Usage
from office.records.sharing import FromElsewhere

RECORD_KINDS = (RunRecord, OutsideRun, ReviewUsage, FromElsewhere)

Prices = Mapping[str, Price]


def recorded_costs(office: Office, task_id: str | None = None) -> list[Cost]:
    """From this machine's records alone, so it needs no server."""
    own, store = office.prices, office.store
    metered = store.all(RunRecord)
    records: list[tuple[str, RunRecord | OutsideRun | ReviewUsage]] = [
        *metered.items(),
        *(pair for pair in store.all(OutsideRun).items() if pair[0] not in metered),
        *store.all(ReviewUsage).items(),
    ]
    costs = [_cost(key, record, own) for key, record in records if task_id in (None, record.task_id)]
    for damage in store.damaged(ReviewUsage) if task_id is None else ():  # So that no total looks complete.
        at = datetime.fromtimestamp(damage.path.stat().st_mtime, UTC)
        unknown = _cost(damage.key, OutsideRun(task_id="", agent_id="", at=at, usage=None), own)
        costs.append(replace(unknown, kind="review"))
    return costs


def all_costs(office: Office, runs: Iterable[Run], task_id: str | None = None) -> list[Cost]:
    """The records, and those of `runs` that have none. May ask Paperclip for a log, once for each run."""
    own, costs = settings.load().prices, recorded_costs(office, task_id)
    known = {cost.id for cost in costs}
    costs += (cost for cost in _teammates_reviews(office, task_id, own) if cost.id not in known)
    return costs + [_outside(office, run, own) for run in runs if run.id not in known and run.started_at]


def run_cost(office: Office, run: Run) -> Cost:
    own, store = settings.load().prices, office.store
    record = store.get(RunRecord, run.id) or store.get(OutsideRun, run.id)
    return _cost(run.id, record, own) if record else _outside(office, run, own)


def task_cost(office: Office, task_id: str, runs: Iterable[Run]) -> Total:
    """The task's runs and reviews."""
    return Total.of(all_costs(office, runs, task_id))


def today_text(office: Office) -> str:
    """For the status line."""
    today = now().astimezone().date()
    return Total.of(cost for cost in recorded_costs(office) if cost.day == today).amount


def record_review(office: Office, task_id: str, reviewer: str, usage: Usage, key: str = "") -> str:
    """Returns the record's key, by which a review that is under way keeps its count current."""
    key = key or os.urandom(8).hex()
    office.store.put(key, ReviewUsage(task_id=task_id, reviewer=reviewer, at=now(), usage=usage))
    return key


def _teammates_reviews(office: Office, task_id: str | None, own: Prices) -> list[Cost]:
    """An older office does not say what its review used, and that is not nothing."""
    found: list[Cost] = []
    for name, shared in office.store.all(FromElsewhere).items():
        if task_id not in (None, name):
            continue
        found += (_cost(key, replace(each, task_id=name), own) for key, each in shared.review_usage.items())
        if not shared.review_usage and (review := shared.review) and review.verdict in ("clean", "findings"):
            unknown = OutsideRun(task_id=name, agent_id="", at=review.reviewed_at, usage=None)
            found.append(replace(_cost(f"review of {name}", unknown, own), kind="review"))
    return found


def _outside(office: Office, run: Run, own: Prices) -> Cost:
    from office.costs.unmetered import outside_usage

    if run.started_at is None:
        usage = Usage()
    elif run.live:
        usage = None
    else:
        usage = outside_usage(office, run)
    record = OutsideRun(
        task_id=run.task_id or "", agent_id=run.agent_id, at=run.finished_at or now(), usage=usage
    )
    if run.started_at and not run.live:
        office.store.put(run.id, record)
    return _cost(run.id, record, own, live=run.live)


def _cost(key: str, record: RunRecord | OutsideRun | ReviewUsage, own: Prices, live: bool = False) -> Cost:
    kind: Literal["run", "review"] = "run"
    at: datetime
    if isinstance(record, RunRecord):
        live = record.live
        agent_id, name = record.agent_id, record.agent_name
        at = record.ended_at or (now() if live else record.started_at)
    elif isinstance(record, OutsideRun):
        agent_id, name, at = record.agent_id, "", record.at
    else:
        kind, agent_id, name, at = "review", "", record.reviewer, record.at
    return Cost(
        id=key,
        kind=kind,
        task_id=record.task_id,
        agent_id=agent_id,
        agent_name=name,
        at=at,
        usage=record.usage,
        money=price(record.usage, own, at.date()),
        live=live,
    )

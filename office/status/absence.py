"""What happened while the person was away."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from office.base import formats
from office.base.errors import OfficeError
from office.context import Office
from office.costs.ledger import recorded_costs
from office.costs.total import Total
from office.records import timeline
from office.tasks.model import Snapshot

AWAY = timedelta(minutes=5)


class _LastLook(formats.Versioned, kw_only=True):
    at: datetime


@dataclass(frozen=True)
class Absence:
    """The lists hold keys."""

    since: datetime
    landed: list[str]
    failed: list[str]  # A run or a check failed, and it has not got past that.
    mended: list[str]  # The same, but it has.
    spent: Total  # By the runs and reviews that ended since, or are live.
    changed: frozenset[str]  # Task ids.

    def __bool__(self) -> bool:
        return bool(self.changed or self.spent.runs or self.spent.reviews)


def last_look(office: Office) -> datetime | None:
    try:
        found = formats.load(_path(office), _LastLook)
    except OfficeError:  # The next key writes it again.
        return None
    return found.at if found else None


def note_look(office: Office, at: datetime) -> None:
    formats.save(_path(office), _LastLook(at=at))


def absence(office: Office, snapshot: Snapshot, since: datetime) -> Absence:
    entries = timeline.entries(office.store, since).values()
    ended = [run for run in snapshot.runs if run.finished_at and run.finished_at >= since]
    landed = {entry.task_id for entry in entries if entry.kind == "landed"}
    failed = {entry.task_id for entry in entries if entry.kind in ("check-failed", "sent-back")}
    failed |= {run.task_id for run in ended if run.failed}
    changed = {entry.task_id for entry in entries} | {run.task_id for run in ended}
    tasks = sorted(snapshot.tasks, key=lambda task: task.number)
    troubled = [task for task in tasks if task.id in failed]
    return Absence(
        since=since,
        landed=[task.key for task in tasks if task.id in landed and task.merged],
        failed=[task.key for task in troubled if task.stranded or task.check == "failed" or task.conflicts],
        mended=[task.key for task in troubled if task.check == "passed" and not task.conflicts],
        spent=Total.of(cost for cost in recorded_costs(office) if cost.at >= since),
        changed=frozenset(task.id for task in tasks if task.id in changed or task.created_at >= since),
    )


def _path(office: Office) -> Path:
    return office.state_dir / "last-look.json"

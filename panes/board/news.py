"""What no snapshot tells: the timeline, the agents' steps, and how the base stands to its upstream."""

from dataclasses import dataclass
from datetime import datetime

from office.context import Office
from office.costs import limits
from office.costs.ledger import recorded_costs
from office.landing.upstream import Divergence, standing
from office.records import timeline
from office.records.remotes import Fetched
from office.records.timeline import Entry
from office.status.at_work import AtWork, AtWorkReader
from office.tasks.model import Task

_ALERTS = ("question", "needs-you", "base-broken", "batch-ended", "plan-ended")
_SETBACKS = ("dropped", "undone")
_TOLD = ("landed", "pushed", "batch-ended", "plan-ended", *_SETBACKS)


@dataclass(frozen=True)
class News:
    standing: Divergence | None
    at_work: dict[str, AtWork]
    family_costs: dict[str, limits.BudgetUse]
    fresh: list[Entry]  # Since the last reading.

    @property
    def rings(self) -> bool:
        return any(entry.kind in _ALERTS for entry in self.fresh)

    @property
    def told(self) -> list[Entry]:
        return [entry for entry in self.fresh if entry.kind in _TOLD]

    @property
    def has_setback(self) -> bool:
        return any(entry.kind in _SETBACKS for entry in self.fresh)


class NewsReader:
    """`read` is for one job at a time. What happened before `opened_at` is no news."""

    def __init__(self, office: Office, opened_at: datetime) -> None:
        self._office, self._opened_at = office, opened_at
        self._at_work = AtWorkReader(office)
        self._known: set[str] = set()
        self._standing: tuple[object, Divergence | None] | None = None

    def stamp(self) -> object:
        return self._office.store.stamp(Entry, Fetched), self._upstream_stamp()

    def _upstream_stamp(self) -> object:
        known = self._standing[1] if self._standing else None
        return self._office.repo.remote_stamp(known.upstream) if known else None

    def read(self, tasks: list[Task]) -> News:
        office = self._office
        stamp = (office.base, office.repo.refs_stamp(), office.store.stamp(Fetched), self._upstream_stamp())
        if not self._standing or self._standing[0] != stamp:
            self._standing = (stamp, standing(office))
        at_work = self._at_work.read(tasks)
        entries = timeline.entries(office.store, self._opened_at)
        fresh = [entry for name, entry in entries.items() if name not in self._known]
        self._known = set(entries)
        costs = recorded_costs(office) if any(task.parent for task in tasks) else []
        return News(self._standing[1], at_work, limits.family_standings(office, costs), fresh)

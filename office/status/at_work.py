"""What each running agent is doing now, and what it has changed and cost so far."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from office.base.errors import OfficeError
from office.base.text import first_line, start_of
from office.context import Office
from office.costs.ledger import recorded_costs
from office.costs.total import Total
from office.git.line_counts import lines_changed
from office.git.repo import Repo
from office.harnesses.transcript import Entry
from office.records.runs import RunRecord
from office.tasks.model import Task

if TYPE_CHECKING:
    from office.agents.logs import RunLog


@dataclass(frozen=True)
class AtWork:
    doing: str
    lines: tuple[int, int] | None  # Added and removed. None: not known.
    cost: str  # Of the whole task. Empty until tokens were counted.


def activity(entries: Sequence[Entry]) -> str | None:
    """What a run is doing, from its newest entries. None when they do not tell."""
    telling = (each for each in reversed(entries) if each.is_retry or each.kind not in ("tokens", "notice"))
    if (entry := next(telling, None)) is None:
        return None
    main, _, last = entry.text.rpartition("\n")
    has_options = entry.kind == "tool-call" and main and last.startswith("{")  # A line of JSON, for the log.
    said = start_of(first_line(main if has_options else entry.text), 200)
    if entry.kind in ("prompt", "tool-result", "thinking"):
        return "thinking"
    return f"{entry.tool}: {said}" if entry.kind == "tool-call" else said


class RunFollower:
    """Reads only what is new in each log. Not for two threads at once."""

    def __init__(self, office: Office) -> None:
        self._office = office
        self._logs: dict[str, RunLog] = {}
        self._doing: dict[str, str | None] = {}
        self.moved: set[str] = set()  # The runs whose logs the last reading found longer.

    def doing(self, run_ids: Iterable[str]) -> dict[str, str]:
        self._logs = {run_id: self._logs.get(run_id) or self._open(run_id) for run_id in run_ids}
        fresh = {run_id: log.read_all().entries for run_id, log in self._logs.items()}
        self.moved = {run_id for run_id, entries in fresh.items() if entries}
        self._doing = {run_id: activity(fresh[run_id]) or self._doing.get(run_id) for run_id in fresh}
        return {run_id: doing or self._before_prompt(run_id) for run_id, doing in self._doing.items()}

    def _open(self, run_id: str) -> "RunLog":
        from office.agents.logs import RunLog  # It loads every harness, which an idle Board can do without.

        return RunLog(self._office, run_id)

    def _before_prompt(self, run_id: str) -> str:
        return "setting up" if self._office.store.get(RunRecord, run_id) else "starting"


class AtWorkReader:
    """Git is asked again only about a run whose log has grown. Not for two threads at once."""

    def __init__(self, office: Office) -> None:
        self._office, self._follower = office, RunFollower(office)
        self._lines: dict[str, tuple[int, int] | None] = {}

    def read(self, tasks: Iterable[Task]) -> dict[str, AtWork]:
        """By task id."""
        running = {run.id: task for task in tasks if (run := task.live_run) and run.status == "running"}
        doing, moved = self._follower.doing(running), self._follower.moved
        self._lines = {
            run_id: (None if run_id in moved else self._lines.get(run_id)) or self._count_lines(task)
            for run_id, task in running.items()
        }
        costs = recorded_costs(self._office) if running else []
        found = {}
        for run_id, task in running.items():
            total = Total.of(cost for cost in costs if cost.task_id == task.id)
            cost = total.amount if total.priced or total.unpriced else ""
            found[task.id] = AtWork(doing[run_id], self._lines[run_id], cost)
        return found

    def _count_lines(self, task: Task) -> tuple[int, int] | None:
        with suppress(OfficeError):
            repo = self._office.repo
            if (
                task.worktree
                and (base := repo.tip(self._office.base))
                and (tip := repo.tip(task.branch or ""))
            ):
                return lines_changed(Repo(task.worktree), repo.fork_point(base, tip))
        return None

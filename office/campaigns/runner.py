"""Running a campaign: in batches, with the arms interleaved, resuming, and within its budget."""

import os
import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from typing import NamedTuple

from msgspec.structs import replace

from office.base import formats
from office.base.errors import OfficeError
from office.base.files import write_atomic
from office.base.locks import locked
from office.base.progress import Progress, quiet
from office.campaigns import cleanup
from office.campaigns.attempt import Attempt
from office.campaigns.campaign import Campaign
from office.campaigns.file import Budget
from office.campaigns.forecast import forecast
from office.campaigns.own.examiner import PASSES_ANYWAY, Examiner
from office.campaigns.own.tasks import resolved
from office.campaigns.report import write_report
from office.campaigns.results import Design, Results, RunResult, SetUp
from office.campaigns.schedule import Cell, left_to_run, schedule
from office.context import connect
from office.costs.money import dollars
from office.costs.total import Total
from office.git.changes import listed
from office.paperclip.access import me

_WATCH_SECONDS = 0.1
_FRUITLESS_BATCHES = 3


class Tally(NamedTuple):
    """For a progress bar. `ended` is the run that has just ended, if one has."""

    done: int
    total: int
    spent: str
    ended: RunResult | None = None


def over_budget(budget: Budget, runs: Sequence[RunResult]) -> str:
    """Why no more may be spent, or nothing. Runs that count for no arm have spent too."""
    spent = Total.of(run.cost for run in runs)
    if budget.usd is not None and round(spent.priced_usd, 9) >= budget.usd:
        return f"The budget of {dollars(budget.usd)} is spent."
    if budget.tokens is not None and sum(run.usage.tokens for run in runs) >= budget.tokens:
        return f"The budget of {budget.tokens:,} tokens is spent."
    if budget.tokens is None and spent.unpriced:
        return "A model is unpriced, so a budget in dollars cannot stop it. Add `tokens` to [budget]."
    return ""


def run_campaign(
    campaign: Campaign,
    limit: int | None = None,
    fresh: bool = False,
    progress: Progress = quiet,
    on_tally: Callable[[Tally], None] = lambda _tally: None,
) -> bool:
    """`limit` is the most runs for each arm, those of earlier calls included. `fresh` deletes those first.

    Returns whether harness errors kept it from working.
    """
    results, design = campaign.results, campaign.design
    with locked(results.lock_path, f"running {results.file.name}", timeout=0):
        if not fresh:
            _require_same_set_up(results, design)
        _require_telling_tests(campaign, progress)
        for line in forecast(campaign, limit, fresh).lines:
            progress(line)
        with closing(connect(campaign.url, progress=progress)) as api:
            me(api)
        if fresh and results.runs_folder.exists():
            shutil.rmtree(results.runs_folder)
        _begin(campaign, design)
        runner = _Runner(campaign, schedule(design, limit), on_tally)
        with cleanup.tidy_whatever_happens():
            try:
                design.stopped = runner.run()
            except KeyboardInterrupt:
                design.stopped = "It was interrupted."
                raise
            finally:
                formats.save(results.design_path, design)
                write_report(results.file)
                for problem in cleanup.sweep(os.getpid()):
                    progress(f"{problem} The next campaign will try again.")
    return runner.broken


class _Runner:
    def __init__(self, campaign: Campaign, cells: list[Cell], on_tally: Callable[[Tally], None]) -> None:
        self.campaign, self.on_tally, self.total = campaign, on_tally, len(cells)
        self.runs = campaign.results.runs()
        self.waiting = left_to_run(cells, self.runs)
        self.done = self.total - len(self.waiting)
        self.broken = False

    def run(self) -> str:
        """Why it stopped early, or nothing."""
        size, fruitless = self.campaign.file.limits.batch, 0
        self._tell()
        for start in range(0, len(self.waiting), size):
            if why := self._over_budget():
                return why
            batch = [Attempt(self.campaign, *cell) for cell in self.waiting[start : start + size]]
            self._run_batch(batch)
            fruitless = 0 if any(attempt.result.counts for attempt in batch) else fruitless + 1
            if any(attempt.result.outcome == "stopped" for attempt in batch):
                return self._over_budget()
            self.broken = fruitless > start // size  # No batch has counted yet.
            if hopeless := [attempt.result for attempt in batch if attempt.hopeless]:
                self.broken = True
                return f"The arm {hopeless[0].arm} cannot run. {hopeless[0].reason}"
            if fruitless == _FRUITLESS_BATCHES:
                self.broken = True
                return f"{fruitless} batches in a row ended in harness errors alone."
        return ""

    def _run_batch(self, batch: list[Attempt]) -> None:
        earlier, self.runs = self.runs, [*self.runs, *(attempt.result for attempt in batch)]
        weighed = sum(run.usage.tokens for run in earlier)
        with ThreadPoolExecutor(len(batch)) as pool:
            try:
                live = {pool.submit(attempt.run) for attempt in batch}
                while live:
                    ended, live = wait(live, _WATCH_SECONDS)
                    tokens = sum(run.usage.tokens for run in self.runs)
                    why, weighed = self._over_budget() if tokens != weighed else "", tokens
                    for attempt in batch:
                        attempt.watch()
                        if why:
                            attempt.stop(why, at_once=False)
                    for future in ended:
                        self.done += future.result().outcome != "stopped"
                        self._tell(future.result())
            except BaseException:
                for attempt in batch:
                    attempt.stop("It was interrupted.", at_once=True)
                raise

    def _over_budget(self) -> str:
        return over_budget(self.campaign.file.budget, self.runs)

    def _tell(self, ended: RunResult | None = None) -> None:
        self.on_tally(Tally(self.done, self.total, Total.of(run.cost for run in self.runs).text, ended))


def _begin(campaign: Campaign, design: Design) -> None:
    results = campaign.results
    if not results.design_path.exists() and not (results.folder / ".gitignore").exists():
        write_atomic(results.folder / ".gitignore", "*\n")
    formats.save(results.design_path, design)
    results.remember(campaign.office)


def _require_telling_tests(campaign: Campaign, progress: Progress) -> None:
    """Every arm gets the settings that landed. If those were all of a change, every arm would pass."""
    for task in (task for task in campaign.file.tasks if task.name in campaign.scenarios):
        examiner = Examiner(resolved(task, campaign.results.file.parent), campaign.sandbox)
        if given := examiner.changed_settings():
            progress(f"trying the check before {task.name}")
            if examiner.passes_untouched():
                raise OfficeError(
                    "bad-config",
                    f"The task {task.name} is unfit: with {listed(given, 5)} as landed, {PASSES_ANYWAY}.",
                    "Name what is the arm's to change in the task's `code`, or remove the task.",
                )


def _chosen(set_up: SetUp | None) -> SetUp | None:
    """An upgrade of office rewords its tools, which must not strand a campaign that is half done."""
    return set_up and replace(set_up, definition_bytes=0)


def _require_same_set_up(results: Results, design: Design) -> None:
    """Runs under other conditions must never be added up with new ones."""
    earlier, counted = results.design(), [run for run in results.runs() if run.counts]
    if not earlier or not counted:
        return
    changed = [
        *(
            f"the arm {arm}"
            for arm in sorted({run.arm for run in counted})
            if _chosen(earlier.arms.get(arm)) != _chosen(design.arms.get(arm))
        ),
        *(
            f"the scenario {name}"
            for name in sorted({run.scenario for run in counted})
            if earlier.scenarios.get(name) != design.scenarios.get(name)
        ),
        *(
            f"limits.{key}"
            for key in ("turns", "seconds")
            if getattr(earlier.limits, key) != getattr(design.limits, key)
        ),
        *(["shell"] if earlier.shell != design.shell else []),
    ]
    if changed:
        raise OfficeError(
            "campaign-changed",
            f"{results.folder} holds runs from before a change to {', '.join(changed)}.",
            "Undo the change, copy the file to a new name, or delete those runs with `run --fresh`.",
        )

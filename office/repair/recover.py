"""Clearing up after a kill: agents that nobody listens to, and runs that only Paperclip believes in."""

import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import partial
from typing import NamedTuple

import msgspec

from office.base.clock import now
from office.base.errors import OfficeError
from office.base.processes import end_tree
from office.base.progress import Progress, quiet
from office.context import Office
from office.landing.catch_up import catch_up
from office.paperclip import runs
from office.paperclip.models import Run
from office.records.runs import Failure, RunRecord
from office.tasks.feed import TaskFeed
from office.tasks.model import Snapshot

# How long the launcher and Paperclip may disagree about whether a run has ended.
GRACE = timedelta(seconds=30)
_NOTICE_SECONDS = 5


class Stray(NamedTuple):
    cause: str
    settle: Callable[[], None]


def recover(office: Office, progress: Progress = quiet) -> None:
    """What a bare `office` does besides the panes. With nothing to clear up, it only reads."""
    feed = TaskFeed(office)
    snapshot = feed.refresh()
    for stray in (strays := list(find_strays(office, snapshot))):
        progress(f"clearing up: {stray.cause}")
        stray.settle()
    for step in catch_up(office, (feed.refresh() if strays else snapshot).tasks):
        progress(step)


def has_open_runs(office: Office) -> bool:
    """Without one there is no stray, which is known sooner than the tasks are."""
    if any(record.ended_at is None for record in office.store.all(RunRecord).values()):
        return True
    return any(run.status == "running" for run in runs.list_runs(office.api, office.company_id))


def find_strays(office: Office, snapshot: Snapshot) -> Iterator[Stray]:
    running = {run.id for run in snapshot.runs if run.status == "running"}
    for run_id, record in office.store.all(RunRecord).items():
        if record.ended_at and not (run_id in running and now() - record.ended_at > GRACE):
            continue
        task = snapshot.by_id.get(record.task_id)
        key, settle = task.key if task else "a task that is gone", partial(_settle, office, run_id)
        if record.live:
            if run_id not in running and _long_over(_fetch(office, run_id)):
                yield Stray(f"an agent still works on {key}, though its run is over", settle)
        elif run_id in running and (record.ended_at or _was_killed(office, run_id)):
            yield Stray(f"Paperclip shows a run on {key} whose process is gone", settle)
        elif _was_killed(office, run_id):
            yield Stray(f"a run on {key} was killed, and may have left processes", settle)


def _was_killed(office: Office, run_id: str) -> bool:
    """Read again, now that its launcher is known to be gone: it may have ended well a moment ago."""
    record = office.store.get(RunRecord, run_id)
    return record is not None and record.ended_at is None


def _long_over(run: Run | None) -> bool:
    return run is None or (not run.live and now() - (run.finished_at or run.created_at) > GRACE)


def _settle(office: Office, run_id: str) -> None:
    if record := office.store.get(RunRecord, run_id):
        end_tree(record.process, record.tree, grace=5)
    if (record := office.store.get(RunRecord, run_id)) and record.ended_at is None:
        killed = Failure("stopped", "The run was killed.")
        office.store.put(run_id, msgspec.structs.replace(record, ended_at=now(), failure=killed))
    # A Paperclip that started the process sees its end by itself, and then tries the run again.
    deadline = time.monotonic() + _NOTICE_SECONDS
    while (run := _fetch(office, run_id)) and run.status == "running":
        if time.monotonic() > deadline:
            runs.cancel_run(office.api, run_id)
            return
        time.sleep(0.25)


def _fetch(office: Office, run_id: str) -> Run | None:
    try:
        return runs.get_run(office.api, run_id)
    except OfficeError as error:
        if error.code != "not-found":
            raise
        return None

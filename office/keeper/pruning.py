"""The rule by which logs, run files and the timeline are deleted. Receipts and costs are never touched."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from office.agents.conversations import conversation_path
from office.base.clock import now
from office.context import Office
from office.gate.log import log_of, log_path, logs_dir
from office.records.gate import BASE, GateRuns
from office.records.runs import RunRecord, run_dir
from office.records.timeline import Entry
from office.tasks.model import Snapshot
from office.tasks.state import Group

FILES_KEPT = timedelta(days=30)
TIMELINE_KEPT = timedelta(days=90)
CHECK_LOG_BYTES = 2**30
_SCRAPS_KEPT = timedelta(days=1)


def prune(office: Office, snapshot: Snapshot) -> None:
    """`snapshot` has all of the project's tasks. What an open one still shows stays, however old."""
    open_tasks = {task.id for task in snapshot.tasks if task.group is not Group.DONE}
    _prune_check_logs(office, open_tasks)
    _prune_runs(office, open_tasks)
    followed = {log_of(office, task_id) for task_id in open_tasks}
    for path, found in _files(logs_dir(office), "*.jsonl"):
        if path not in followed and _is_older(found, FILES_KEPT):
            path.unlink(missing_ok=True)
    for name, entry in office.store.all(Entry).items():
        if entry.task_id not in open_tasks and entry.at < now() - TIMELINE_KEPT:
            office.store.delete(Entry, name)
    for path, found in _files(office.store.root, "*/.*.tmp"):  # What a kill in the middle of a write leaves.
        if _is_older(found, _SCRAPS_KEPT):
            path.unlink(missing_ok=True)


def _prune_check_logs(office: Office, open_tasks: set[str]) -> None:
    standing = {
        run.check.log_file
        for task_id, stored in office.store.all(GateRuns).items()
        if task_id in open_tasks or task_id == BASE
        for run in stored.runs
    }
    newest_first = sorted(_files(log_path(office, ""), "*.log"), key=lambda pair: -pair[1].st_mtime)
    size = 0
    for path, found in newest_first:
        size += found.st_size
        # Its check may still be running, and so have no record yet.
        fresh = not _is_older(found, timedelta(seconds=3 * office.config.gate.timeout_seconds))
        if (
            path.name not in standing
            and not fresh
            and (size > CHECK_LOG_BYTES or _is_older(found, FILES_KEPT))
        ):
            path.unlink(missing_ok=True)


def _prune_runs(office: Office, open_tasks: set[str]) -> None:
    """A task's runs go together, counted from its last, since they share a conversation."""
    store, old = office.store, now() - FILES_KEPT
    runs = store.all(RunRecord)
    kept = open_tasks | {
        run.task_id for run in runs.values() if (run.ended_at or run.started_at) >= old or run.live
    }
    for run_id, run in runs.items():
        if run.task_id not in kept and (folder := run_dir(store, run_id)).exists():
            conversation = conversation_path(store, run.task_id, run.agent_id, run.harness)
            for path in conversation.parent.glob(f"{conversation.name}.*"):
                path.unlink(missing_ok=True)
            shutil.rmtree(conversation, ignore_errors=True)  # Some harnesses keep it as a folder.
            shutil.rmtree(folder, ignore_errors=True)


def _files(folder: Path, pattern: str) -> Iterator[tuple[Path, os.stat_result]]:
    for path in folder.glob(pattern):
        with suppress(FileNotFoundError):
            yield path, path.stat()


def _is_older(found: os.stat_result, age: timedelta) -> bool:
    return found.st_mtime < (now() - age).timestamp()

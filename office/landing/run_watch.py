"""A look at git before a run and after it. It is stored, so whoever comes next ends it for a killed run."""

import os
from contextlib import suppress
from pathlib import Path

from office.base.errors import OfficeError
from office.base.processes import ProcessId
from office.context import Office
from office.git import hand_over, reflog
from office.git.repo import Repo, branch_ref
from office.landing import bypass, journal, shared_changes, stray_work
from office.records.branches import RunWatch
from office.tasks.lineage import note_start

_PATIENCE_SECONDS = 20


def begin(office: Office, run_id: str, task_id: str, key: str, worktree: Path) -> None:
    repo, checkout = office.repo, Repo(worktree)
    branch = checkout.current_branch() or office.branch_name(key)
    reflog.keep_log_of_head(checkout)
    note_start(office, task_id, branch)
    log = reflog.moves(repo, branch_ref(office.base))
    watch = RunWatch(
        task_id=task_id,
        key=key,
        branch=branch,
        worktree=str(worktree),
        process=ProcessId.of(os.getpid()),
        base=office.base,
        base_tip=log[0].commit if log else repo.tip(office.base) or "",
        last_move=log[0] if log else None,
        shared=shared_changes.look(office),
    )
    office.store.put(run_id, watch)


def end(office: Office, run_id: str) -> list[str]:
    """Returns what the person should know."""
    with journal.base_lock(office, _PATIENCE_SECONDS):
        watch = office.store.get(RunWatch, run_id)
        told = _end(office, run_id, watch) if watch else []
        bypass.forget_settled(office)
    return told


def look_at_all(office: Office) -> list[str]:
    """Before anything is made of where the base is. The caller holds `base_lock`."""
    told = []
    for run_id, watch in office.store.all(RunWatch).items():
        if not (watch.process and watch.process.alive()):
            told += [f"{watch.key}: {words}" for words in _end(office, run_id, watch)]
        elif (looked := bypass.look(office, watch)) != watch:
            office.store.put(run_id, looked)
    bypass.forget_settled(office)
    return told


def _end(office: Office, run_id: str, watch: RunWatch) -> list[str]:
    told = []
    with suppress(OfficeError, OSError):  # The next run tries again, and says why it cannot.
        hand_over.after_kill(Repo(Path(watch.worktree)))
    # What an agent has broken beyond git's reading must not stop every later look and landing.
    with suppress(OfficeError):
        office.store.put(run_id, bypass.look(office, watch))
    with suppress(OfficeError):
        told += stray_work.after_run(office, watch)
    with suppress(OfficeError, OSError):
        told += shared_changes.notice(office, watch)
    note_start(office, watch.task_id, watch.branch)
    office.store.delete(RunWatch, run_id)
    return told

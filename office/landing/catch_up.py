"""Taking in what has happened to the base: an interrupted landing, a rewrite, a merge with plain git.

The keeper does this after every change. A command that finds it not yet done does it too, so that what it
prints is true. It is bookkeeping only: no task is started, and nothing is checked.
"""

import hashlib
from collections.abc import Iterable
from contextlib import suppress

from office.base.errors import OfficeError
from office.base.files import change_stamp
from office.base.locks import locked
from office.context import Office
from office.git.repo import THROWAWAY_PREFIX
from office.records.branches import Bypass, RunWatch
from office.records.landing import BASE_LOCK, Journal, Receipt, Reconciled
from office.records.remotes import PullRequest
from office.tasks.model import Task

_PATIENCE_SECONDS = 20


def catch_up(office: Office, tasks: Iterable[Task]) -> list[str]:
    """For all of a project's tasks. Returns what it did. While nothing has changed it starts no git."""
    tasks = list(tasks)
    idle = sorted(task.id for task in tasks if not task.live_run)
    # A commit on a detached HEAD moves no branch.
    heads = [
        change_stamp(path)
        for path in sorted(office.repo.common_dir.glob("worktrees/*/HEAD"))
        if not path.parent.name.startswith(THROWAWAY_PREFIX)
    ]
    facts = (
        office.repo.refs_stamp(),
        heads,
        office.store.stamp(Receipt, PullRequest, RunWatch, Bypass),
        idle,
    )
    state = Reconciled(digest=hashlib.sha256(ascii(facts).encode()).hexdigest())
    if office.store.get(Reconciled, office.base) == state and not office.store.all(Journal):
        return []
    told = catch_up_on(office, tasks)
    with suppress(OSError):  # It only saves the next look.
        office.store.put(office.base, state)
    return told


def catch_up_on(office: Office, tasks: Iterable[Task]) -> list[str]:
    from office.landing import external_merges, journal, rewrites, run_watch, stray_work, teammates_undo

    told: list[str] = []
    tasks = list(tasks)
    with journal.base_lock(office, _PATIENCE_SECONDS):
        with suppress(OfficeError):  # It must not stop a list of tasks. `interrupted` says what is wrong.
            told += journal.recover(office)
        told += run_watch.look_at_all(office) + stray_work.gather_all(office, tasks)
        told += rewrites.notice_rewrite(office) + teammates_undo.notice_reverts(office)
        if merged := external_merges.recognise(
            office, tasks
        ):  # A landing and its revert may come in one pull.
            told += merged + teammates_undo.notice_reverts(office)
        return told


def interrupted(office: Office) -> dict[str, Journal]:
    """The moves of the base that were left unfinished, by task id. One that is under way does not count."""
    if office.store.all(Journal):
        with suppress(OfficeError), locked(office.store.lock_path(BASE_LOCK), "moving the base", timeout=0):
            return office.store.all(Journal)
    return {}

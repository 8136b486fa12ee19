"""The one step that brings office's records in line with what happened while it was not looking."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress

from office.base.errors import OfficeError
from office.base.locks import locked
from office.base.progress import Progress
from office.context import Office
from office.records.landing import GATE_LOCK, Journal, Receipt, Reconciled, Seen, leftover_checkouts
from office.records.remotes import PullRequest
from office.tasks.feed import TaskFeed
from office.tasks.holds import release_holds
from office.tasks.model import Snapshot, Task


def reconcile(office: Office, tasks: Iterable[Task]) -> list[str]:
    """Finish interrupted merges, recognise those made by hand, release held tasks. Returns what it did.

    Safe to call at any time and from several processes. While nothing has changed it starts no git.
    """
    tasks = list(tasks)
    told: list[str] = []
    unfinished = interrupted(office)
    idle = sorted(task.id for task in tasks if not task.live_run)
    facts = (office.repo.refs_stamp(), office.store.stamp(Receipt, PullRequest), idle)
    state = Reconciled(digest=hashlib.sha256(ascii(facts).encode()).hexdigest())
    if unfinished or office.store.get(Reconciled, office.base) != state:
        from office.landing import by_hand, journal

        if unfinished:
            _clear_gate(office)
        with journal.base_lock(office):
            with suppress(OfficeError):  # It must not stop a list of tasks. `interrupted` says what is wrong.
                told += journal.recover(office)
            told += by_hand.notice_rewrite(office) + by_hand.recognise(office, tasks)
        office.store.put(office.base, state)
    release_holds(office, tasks)
    return told


def caught_up(office: Office, progress: Progress) -> Snapshot:
    """Every task, once what happened outside office has been taken in."""
    feed = TaskFeed(office)
    snapshot, seen = feed.refresh(), office.store.stamp(Seen)
    try:
        changed = bool(reconcile(office, snapshot.tasks)) or any(task.held for task in snapshot.tasks)
    except OfficeError as error:  # The list is still true, and may be what the person needs to mend this.
        progress(f"warning: {error.message} {error.fix}")
        changed = True
    return feed.refresh() if changed or office.store.stamp(Seen) != seen else snapshot


def interrupted(office: Office) -> list[str]:
    """What a merge or an undo has left unfinished. One that is still running does not count."""
    store = office.store
    found = [
        f"the {entry.what} is not finished" + (f": {entry.problem}" if entry.problem else "")
        for entry in store.all(Journal).values()
    ]
    found += (f"a check's checkout is left in {path}" for path in leftover_checkouts(store))
    if found:
        with suppress(OfficeError), locked(store.lock_path(GATE_LOCK), "merging", timeout=0):
            return found
    return []


def _clear_gate(office: Office) -> None:
    from office.landing.check import clear_leftovers

    with suppress(OfficeError), locked(office.store.lock_path(GATE_LOCK), "merging", timeout=0):
        clear_leftovers(office)

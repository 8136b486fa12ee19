"""A merge: gate a change, then move the base to the very commit that was gated."""

import threading

from msgspec.structs import replace

from office.base.clock import now
from office.base.errors import OfficeError
from office.context import Office
from office.git import branch_move, hooks
from office.landing import by_hand, journal, plan
from office.landing.change import commit_leftovers, load_change
from office.landing.events import OnEvent, Watch, ignore
from office.landing.gate import Options, gate, gate_lock, require_unchanged
from office.landing.receipt import merged_words
from office.records.landing import Journal, Receipt
from office.tasks.holds import release_holds
from office.tasks.lookup import get_task

__all__ = ["Options", "land", "merge"]

MOST_ATTEMPTS = 5


def merge(
    office: Office,
    key: str,
    options: Options | None = None,
    on_event: OnEvent = ignore,
    cancel: threading.Event | None = None,
) -> Receipt:
    """Land one task's change, or raise with the base where it was."""
    options = options or Options()
    with gate_lock(office, Watch(key, on_event, cancel)):
        task = get_task(office, key)
        watch = Watch(task.key, on_event, cancel)
        with journal.base_lock(office):
            unfinished = office.store.get(Journal, task.id)
            for told in journal.recover(office):
                watch.say("land", told)
            receipt = office.store.get(Receipt, task.id) if unfinished and not unfinished.undone else None
            by_hand.notice_rewrite(office)
            by_hand.recognise(office, [task])
        if options.commit_leftovers and not receipt and load_change(office, task).uncommitted:
            watch.say("rebase", f"committed the uncommitted files as {commit_leftovers(office, task)[:12]}")
        for _ in range(MOST_ATTEMPTS):
            if receipt:
                break
            change = load_change(office, task)
            plan.require_gateable(office, task, change)
            plan.require_landable(office, change)
            gated = gate(office, task, change, options, watch)
            task = get_task(office, key)
            require_unchanged(office, task, gated)
            receipt = land(office, task.id, gated, watch)
        if not receipt:
            raise OfficeError(
                "base-moving",
                f"{office.base} moved during each of {MOST_ATTEMPTS} checks of {task.key}; nothing landed.",
                "Merge again when it is quieter.",
            )
    receipt = replace(receipt, notes=receipt.notes + _release_dependents(office))
    watch.say("done", merged_words(receipt))
    return receipt


def land(office: Office, task_id: str, gated: Receipt, watch: Watch) -> Receipt | None:
    """Move the local base to a gated commit. None when the base is no longer where it was gated."""
    watch.say("land", f"moving {gated.base} to {gated.commit[:12]}")
    gated = replace(gated, landed_at=now())
    entry = Journal(
        step="moving", base=gated.base, before=gated.before, commit=gated.commit, outcome=gated, at=now()
    )
    with journal.base_lock(office):
        notes = journal.move_base(office, task_id, entry)
        receipt = office.store.get(Receipt, task_id) or gated
    if notes is None:
        watch.say("land", f"{gated.base} has moved meanwhile; gating again")
        return None
    for checkout in branch_move.checkouts_of(office.repo, gated.base):
        notes += hooks.after_merge(checkout)
    return replace(receipt, notes=receipt.notes + notes)


def _release_dependents(office: Office) -> list[str]:
    try:
        release_holds(office)
    except OfficeError as error:
        return [f"Tasks that waited for it will be released later: {error.message}"]
    return []

"""A merge: gate a change, then move the base to the very commit that was gated."""

import threading

from msgspec.structs import replace

from office.base.clock import now
from office.base.errors import OfficeError
from office.context import Office
from office.git import hooks
from office.landing import by_hand, journal, plan, upstream
from office.landing.change import load_change
from office.landing.events import OnEvent, Watch, ignore
from office.landing.gate import Options, gate, gate_lock, require_unchanged, take_in_leftovers
from office.landing.receipt import merged_words
from office.records.landing import Journal, Receipt
from office.tasks.holds import release_holds
from office.tasks.lookup import get_task
from office.tasks.model import Task

MOST_ATTEMPTS = 5


def merge(
    office: Office,
    key: str,
    options: Options | None = None,
    on_event: OnEvent = ignore,
    cancel: threading.Event | None = None,
) -> Receipt:
    """Land one task's change, or raise with the base where it was."""
    with gate_lock(office, Watch(key, on_event, cancel)):
        task = get_task(office, key)
        watch = Watch(task.key, on_event, cancel)
        receipt = _catch_up(office, task, watch) or _gate_and_land(office, task, options or Options(), watch)
    receipt = replace(receipt, notes=receipt.notes + _release_dependents(office))
    watch.say("done", merged_words(receipt))
    return receipt


def _catch_up(office: Office, task: Task, watch: Watch) -> Receipt | None:
    """Take in what happened before. Returns a receipt if that finished an interrupted merge of this task."""
    with journal.base_lock(office):
        unfinished = office.store.get(Journal, task.id)
        for told in journal.recover(office):
            watch.say("land", told)
        by_hand.notice_rewrite(office)
        receipt = office.store.get(Receipt, task.id) if unfinished and not unfinished.undone else None
        by_hand.recognise(office, [task])
    return receipt


def _gate_and_land(office: Office, task: Task, options: Options, watch: Watch) -> Receipt:
    take_in_leftovers(office, task, options, watch)
    remarks = upstream.look_before_gate(office, watch.progress("rebase"))
    for _ in range(MOST_ATTEMPTS):
        change = load_change(office, task)
        plan.require_gateable(office, task, change)
        plan.require_landable(office, change)
        gated = gate(office, task, change, options, watch)
        task = get_task(office, task.id)
        require_unchanged(office, task, gated)
        if receipt := _land(office, task.id, gated, watch):
            return replace(receipt, notes=receipt.notes + remarks)
    raise OfficeError(
        "base-moving",
        f"{office.base} moved during each of {MOST_ATTEMPTS} checks of {task.key}; nothing landed.",
        "Merge again when it is quieter.",
    )


def _land(office: Office, task_id: str, gated: Receipt, watch: Watch) -> Receipt | None:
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
    notes += hooks.after_merge(office.repo, gated.base, gated.before)
    return replace(receipt, notes=receipt.notes + notes)


def _release_dependents(office: Office) -> list[str]:
    try:
        release_holds(office)
    except OfficeError as error:
        return [f"Tasks that waited for it will be released later: {error.message}"]
    return []

r"""After a reset, rebase, amend or filter of the base: following each landing, or opening its task again.

      L            the landing that the receipt names
     /
    A---B---L'--C  base, after a rebase: the receipt moves to L'
     \
      D            base, after a reset: nothing holds L's change, so the task is `undone`
"""

from contextlib import suppress

from msgspec.structs import replace

from office.base.clock import now
from office.base.errors import OfficeError
from office.context import Office
from office.git import history
from office.git.repo import Repo
from office.landing import journal
from office.records.branches import Bypass
from office.records.landing import Journal, Receipt, Undone, landings_on


def notice_rewrite(office: Office) -> list[str]:
    """Goes by the receipts alone, so it needs no log and no earlier look. The caller holds `base_lock`."""
    repo, store, told = office.repo, office.store, []
    receipts = landings_on(store, office.base)
    if not receipts or (base := repo.tip(office.base)) is None:
        return []
    lost = history.not_in(repo, base, {each.commit for each in receipts.values()})
    for found in store.all(Bypass).values():  # What a run pushed off the base comes back when that is undone.
        lost = history.not_in(repo, found.before, lost)
    moving = {task_id for task_id, entry in store.all(Journal).items() if entry.step != "recorded"}
    for task_id, receipt in receipts.items():
        if receipt.commit in lost and task_id not in moving:
            with suppress(OfficeError):  # One landing that git cannot trace must not stop every merge.
                told += _follow(office, task_id, receipt, base)
    return told


def _follow(office: Office, task_id: str, receipt: Receipt, base: str) -> list[str]:
    repo, pruned = office.repo, not office.repo.resolve(receipt.commit)
    # A filter of the whole repository rewrites office's own ref too.
    tip = repo.resolve(receipt.tip) or repo.resolve(journal.landed_ref(receipt.key))
    if span := _by_likeness(repo, receipt, tip, base) if pruned else _rewritten(repo, receipt, base):
        note = f"The base was rewritten afterwards; it had landed at {receipt.commit[:12]}."
        moved = replace(receipt, before=span[0], commit=span[1], how="by-hand", notes=[*receipt.notes, note])
        if pruned or repo.tree(moved.commit) != repo.tree(receipt.commit):  # This is not what was checked.
            moved = replace(moved, check=None, manifest=[])
        journal.correct_receipt(office, task_id, replace(moved, tip=tip or moved.commit))
        return []
    undone = Undone(
        receipt=receipt, how="moved", before=receipt.commit, commit=base, tip=tip or base, undone_at=now()
    )
    told = [f"{receipt.key} is no longer in {receipt.base}, so it is open again"]
    told += journal.record_outside(office, task_id, receipt, undone)
    earlier = receipt.earlier
    if earlier and earlier.base == receipt.base and history.not_in(repo, base, {earlier.commit}):
        _follow(office, task_id, earlier, base)
    return told


def _rewritten(repo: Repo, receipt: Receipt, base: str) -> tuple[str, str] | None:
    if twins := history.twins(repo, receipt.before, receipt.commit, base):
        return history.first_parent(repo, twins[0]), twins[-1]
    return history.absorbed_at(repo, receipt.commit, base, receipt.before, receipt.commit)


def _by_likeness(repo: Repo, receipt: Receipt, tip: str | None, base: str) -> tuple[str, str] | None:
    """For a landing whose own commits git no longer has."""
    found = history.latest_like(repo, base, tip, f"Task: {receipt.key}")
    return history.span_with_patch(repo, found, receipt.patch_id) if found else None

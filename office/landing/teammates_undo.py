"""A teammate's `office undo` reaches this clone as a commit of the base, and opens the task here too."""

from contextlib import suppress
from datetime import timedelta

from msgspec.structs import replace

from office.base.clock import now
from office.base.errors import OfficeError
from office.context import Office
from office.git import changes, history, replay, reverts
from office.landing import journal
from office.records.landing import Journal, Receipt, Undone, landings_on
from office.records.sharing import FromElsewhere

_CLOCKS_DIFFER = timedelta(days=1)


def notice_reverts(office: Office) -> list[str]:
    """The caller holds `base_lock`."""
    repo, store, told = office.repo, office.store, []
    receipts = landings_on(store, office.base)
    if office.embedded or not receipts or (base := repo.tip(office.base)) is None:
        return []
    since = min(office.binding.adopted_at, *(each.landed_at for each in receipts.values())) - _CLOCKS_DIFFER
    keys = reverts.reverted_keys(repo, base, since)
    moving = {task_id for task_id, entry in store.all(Journal).items() if entry.step != "recorded"}
    for task_id, receipt in receipts.items():
        if receipt.key not in keys or task_id in moving:
            continue
        with suppress(OfficeError):  # One landing that git cannot trace must not stop every merge.
            if revert := reverts.revert_of(repo, base, receipt.key, receipt.before, receipt.commit):
                told += [f"{receipt.key} was reverted on {receipt.base}, so it is open again"]
                told += journal.record_outside(
                    office, task_id, receipt, _undone(office, task_id, receipt, revert)
                )
    return told


def _undone(office: Office, task_id: str, receipt: Receipt, revert: str) -> Undone:
    """The work comes back as new commits, where it was landed or still has a branch."""
    repo, shared = office.repo, office.store.get(FromElsewhere, task_id)
    before, now_at = history.first_parent(repo, revert), repo.tip(receipt.branch)
    undone = Undone(receipt=receipt, how="reverted", before=before, commit=revert, tip="", undone_at=now())
    is_idle = now_at is None or now_at == receipt.tip or bool(shared and shared.covers(now_at))
    if (now_at is None and receipt.from_teammate) or not is_idle:
        return undone
    landed, tree = changes.commits(repo, receipt.before, receipt.commit), repo.tree(before)
    words = f"Bring back {receipt.key}\n\n{reverts.listing(landed)}"
    # Not signed: a key may want a touch or a passphrase, and nobody is there.
    again = replay.rebase(repo, revert, landed, tree, False) or replay.squash(
        repo, revert, tree, words, False, author_of=landed[0].sha
    )
    return replace(undone, tip=again, branch_was=now_at)

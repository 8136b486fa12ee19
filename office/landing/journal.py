"""Moving the base, and all that follows from it, so that the next run can finish what a killed one began.

The journal is written before the base moves and deleted when the last step is done. Every step may be
repeated. Whoever holds `base_lock` and finds a journal knows that its writer has stopped.
"""

from contextlib import AbstractContextManager, suppress

import msgspec
from msgspec.structs import replace

from office.base.clock import now
from office.base.errors import OfficeError, from_os_error
from office.base.locks import locked
from office.base.paths import folder_key
from office.base.processes import end_tree
from office.base.text import storable
from office.context import Office
from office.git import branch_move, history, refs
from office.git.repo import Repo, branch_ref
from office.landing import clean_up
from office.landing.receipt import for_others, merged_words
from office.paperclip import issues
from office.records import timeline
from office.records.landing import BASE_LOCK, Comments, Journal, Receipt, Seen, Undone
from office.records.remotes import PullRequest
from office.tasks import actions
from office.tasks.lineage import remember
from office.tasks.mirror import publish, withdraw


def base_lock(office: Office, timeout: float | None = None) -> AbstractContextManager[None]:
    """Held for moments, while the base and the receipts may disagree."""
    return locked(office.store.lock_path(BASE_LOCK), "moving the base", timeout)


def landed_ref(key: str) -> str:
    """Keeps a task's own commits reachable after its branch is deleted."""
    return f"refs/office/landed/{key}"


def move_base(office: Office, key: str, journal: Journal) -> list[str] | None:
    """Move the base as the journal says, then finish. The caller holds `base_lock`.

    Returns what the user should know. None: the base was no longer at `journal.before`, and nothing changed.
    """
    office.store.put(key, journal)
    reason = f"office: {journal.what}"
    try:
        moved = branch_move.move(_marked(office), journal.base, journal.before, journal.commit, reason)
    except BaseException as error:  # A refusal, an error or Ctrl-C: the base may have moved or not.
        try:
            notes = _resume(office, key, journal)
        except OfficeError as unfinished:
            if journal.undone or not journal.outcome or office.repo.tip(journal.base) != journal.commit:
                raise
            notes = [f"{unfinished.message} {unfinished.fix}"]
        if notes is None or not isinstance(error, OfficeError | OSError):
            raise
        return notes
    if not moved:
        office.store.delete(Journal, key)
        return None
    return _finish(office, key, journal)


def recover(office: Office) -> list[str]:
    """Finish or clear up each interrupted move of the base, and say which. The caller holds `base_lock`."""
    office.store.require_whole(Journal)  # The base may be half moved.
    told = []
    for key, journal in office.store.all(Journal).items():
        if journal.step != "recorded":
            end_tree(None, _marked(office).env)
            refs = [branch_ref(journal.base), history.NOTES_REF]
            if journal.outcome:
                refs += [branch_ref(journal.outcome.branch), landed_ref(journal.outcome.key)]
            branch_move.clear_ref_locks(office.repo, refs, journal.at.timestamp() - 1)
        notes = _resume(office, key, journal)
        if notes is None:
            told.append(f"cleared up the interrupted {journal.what}; the base had not moved")
        elif not notes:
            told.append(f"finished the interrupted {journal.what}")
    return told


def record_outside(office: Office, task_id: str, receipt: Receipt, undone: Undone | None = None) -> list[str]:
    """Record a move of the base that office did not make. The caller holds `base_lock`."""
    before, commit = (undone.before, undone.commit) if undone else (receipt.before, receipt.commit)
    entry = Journal(
        step="moved",
        at=now(),
        base=receipt.base,
        before=before,
        commit=commit,
        outcome=receipt,
        undone=undone,
    )
    return _finish(office, task_id, entry)


def correct_receipt(office: Office, task_id: str, receipt: Receipt) -> None:
    """Replace a receipt, on the task too: a teammate's office looks for the commit that it names."""
    office.store.put(task_id, receipt)
    publish(office, task_id, merged_words(receipt), for_others(receipt))


def _marked(office: Office) -> Repo:
    """Git outlives a killed office. The mark lets the next run find and end it."""
    return office.repo.with_env({f"OFFICE_LANDING_{folder_key(office.store.root).upper()}": "1"})


def _resume(office: Office, key: str, journal: Journal) -> list[str] | None:
    if journal.step == "moving":
        try:
            moved = branch_move.finish_move(_marked(office), journal.base, journal.before, journal.commit)
        except (OfficeError, OSError) as error:
            problem = _note_problem(office, key, journal, error)
            raise OfficeError(
                "unfinished",
                f"The {journal.what} has yet to reach the checkout. {problem}",
                "Mend that, then run `office repair --fix`. Do not commit there before.",
            ) from error
        if not moved:
            office.store.delete(Journal, key)
            return None
    return _finish(office, key, journal)


def _finish(office: Office, key: str, journal: Journal) -> list[str]:
    """The base has moved, so from here on a failure is no refusal: it is told, and tried again later."""
    try:
        if journal.outcome and journal.step != "recorded":
            receipt = journal.outcome
            office.store.put(key, journal := replace(journal, step="moved"))
            if journal.undone:
                _record_undo(office, key, journal.undone)
            else:
                receipt = _record_landing(office, key, receipt)
            office.store.put(key, journal := replace(journal, step="recorded", outcome=receipt))
        if journal.outcome:
            _tell_paperclip(office, key, journal.outcome, journal.undone)
    except (OfficeError, OSError) as error:
        problem = _note_problem(office, key, journal, error)
        return [f"The base has moved; the rest of the {journal.what} is finished later: {problem}"]
    office.store.delete(Journal, key)
    return []


def _note_problem(office: Office, key: str, journal: Journal, error: OfficeError | OSError) -> str:
    problem = storable((from_os_error(error) if isinstance(error, OSError) else error).message)
    if problem != journal.problem:
        with suppress(OSError):  # The problem may be that the disk is full.
            office.store.put(key, replace(journal, problem=problem))
    return problem


def _record_landing(office: Office, task_id: str, receipt: Receipt) -> Receipt:
    repo, stored = _marked(office), office.store.get(Receipt, task_id)
    if stored:  # It is this very one when the step is being repeated.
        receipt = replace(receipt, earlier=stored.earlier if stored.commit == receipt.commit else stored)
    office.store.put(task_id, receipt)
    way = {"gate": (", by itself" if receipt.by_itself else ""), "by-hand": ", outside office"}
    words = merged_words(receipt) + way.get(receipt.how, f", by {receipt.pull_request}")
    task, alert = (task_id, receipt.key), receipt.by_itself
    timeline.record(office.store, receipt.landed_at, "landed", words, task, "quiet" if alert else None)
    for kind in (Seen, Undone, Comments, PullRequest):
        office.store.delete(kind, task_id)
    refs.keep(repo, landed_ref(receipt.key), receipt.tip)
    if receipt.how == "by-hand":  # The user is at work there, and cleans up as they like.
        return receipt
    if kept := clean_up.after_landing(office, repo, receipt):
        receipt = replace(receipt, notes=[*receipt.notes, storable(kept)])
        office.store.put(task_id, receipt)
    history.write_note(repo, receipt.commit, msgspec.json.format(msgspec.json.encode(receipt)))
    return receipt


def _record_undo(office: Office, task_id: str, undone: Undone) -> None:
    repo = _marked(office)
    office.store.put(task_id, undone)
    words = f"the landing was taken back: {undone.receipt.base} is at {undone.commit[:12]}"
    timeline.record(office.store, undone.undone_at, "undone", words, (task_id, undone.receipt.key))
    if earlier := undone.receipt.earlier:
        office.store.put(task_id, earlier)
    else:
        office.store.delete(Receipt, task_id)
    if undone.tip and undone.how == "reverted":  # They look like copies of commits that the base has dropped.
        remember(office, task_id, own=history.graph(repo, undone.tip, undone.commit))
    if undone.tip:
        clean_up.restore(office, repo, undone)
    if undone.how == "reverted":
        history.write_note(repo, undone.commit, msgspec.json.format(msgspec.json.encode(undone)))


def _tell_paperclip(office: Office, task_id: str, receipt: Receipt, undone: Undone | None) -> None:
    try:
        if undone:
            withdraw(office, task_id, Receipt)
            publish(
                office,
                task_id,
                f"landing undone: {receipt.base} is at {undone.commit[:12]}",
                replace(undone, receipt=for_others(undone.receipt)),
            )
        else:
            issue = issues.get_issue(office.api, task_id)
            publish(office, task_id, merged_words(receipt), for_others(receipt), just_read=issue)
            actions.close_as_merged(office, issue, merged_words(receipt))
            if receipt.pull_request or not office.embedded:
                withdraw(office, task_id, PullRequest)
    except OfficeError as error:
        if error.code not in ("not-found", "no-such-task"):  # A deleted task has nowhere to show it.
            raise

"""Taking a landing back. The task gets its branch and worktree again, so it can be mended and merged anew."""

from typing import Literal

from msgspec.structs import replace

from office.base.clock import now
from office.base.errors import OfficeError
from office.base.progress import Progress, quiet
from office.context import Office
from office.gate.candidate import wants_signature
from office.gate.change import start_of
from office.git import changes, history, replay
from office.git.changes import listed
from office.landing import external_merges, journal
from office.landing.receipt import require_receipt
from office.records.landing import Journal, Receipt, Undone
from office.tasks.lookup import get_task
from office.tasks.model import Task


def undo_method(office: Office, receipt: Receipt) -> Literal["moved", "reverted"]:
    """History is rewritten only while nobody can have built on it."""
    repo = office.repo
    is_tip = repo.tip(receipt.base) == receipt.commit
    private = is_tip and receipt.how == "gate" and not history.is_pushed(repo, receipt.before, receipt.commit)
    return "moved" if private else "reverted"


def undone_words(undone: Undone) -> str:
    receipt = undone.receipt
    how = "moved back to" if undone.how == "moved" else "got a revert,"
    return f"{receipt.key} undone: {receipt.base} {how} {undone.commit[:12]}; the work is on {receipt.branch}"


def undo(office: Office, key: str, progress: Progress = quiet) -> Undone:
    return undo_task(office, get_task(office, key), progress)


def undo_task(office: Office, task: Task, progress: Progress = quiet) -> Undone:
    with journal.base_lock(office):
        unfinished = office.store.get(Journal, task.id)
        for told in journal.recover(office):
            progress(told)
        if unfinished and unfinished.undone and office.store.get(Receipt, task.id) != unfinished.outcome:
            return unfinished.undone
        external_merges.notice_rewrite(office)
        external_merges.recognise(office, [task])
        receipt = require_receipt(office, task)
        undone = _prepare(office, receipt)
        entry = Journal(
            step="moving",
            base=receipt.base,
            before=undone.before,
            commit=undone.commit,
            outcome=receipt,
            undone=undone,
            at=now(),
        )
        notes = journal.move_base(office, task.id, entry)
    if notes is None:
        raise OfficeError("base-moving", f"{receipt.base} moved meanwhile; nothing was undone.", "Try again.")
    holders = history.branches_with(office.repo, receipt.commit) if undone.how == "moved" else []
    if others := [branch for branch in holders if branch != receipt.branch]:
        notes.append(f"Started after that landing, and still holding its commits: {listed(others)}")
    for note in notes:
        progress(note)
    return undone


def _prepare(office: Office, receipt: Receipt) -> Undone:
    repo = office.repo
    if undo_method(office, receipt) == "moved":
        return Undone(
            receipt=receipt,
            how="moved",
            before=receipt.commit,
            commit=receipt.before,
            tip=receipt.tip,
            undone_at=now(),
        )
    current, span = repo.tip(receipt.base), f"{receipt.before[:12]}..{receipt.commit[:12]}"
    if current is None or not repo.is_ancestor(receipt.commit, current) or not _is_own(office, receipt):
        raise OfficeError(
            "cannot-undo",
            f"office cannot tell which commits of {receipt.base} are those of {receipt.key}.",
            f"Revert them with git; look at: git log {span}",
        )
    reverted = replay.apply(repo, current, receipt.commit, receipt.before)
    if reverted.conflicts:
        raise OfficeError(
            "conflict",
            f"Later commits on {receipt.base} changed the same lines in: {listed(reverted.conflicts)}.",
            f"Undo those first, or resolve it by hand: git revert {span}",
            files=reverted.conflicts,
        )
    if reverted.tree == repo.tree(current):
        raise OfficeError(
            "cannot-undo",
            f"{receipt.base} no longer holds the change of {receipt.key}.",
            "Nothing is left to do.",
        )
    sign, landed = wants_signature(office), changes.commits(repo, receipt.before, receipt.commit)
    subjects = "".join(f"- {commit.sha[:12]} {commit.subject}\n" for commit in landed)
    revert = replay.squash(
        repo, current, reverted.tree, f"Revert {receipt.key}\n\nThis reverts:\n{subjects}", sign
    )
    # The old commits stay in the base's history, so merging them again would bring nothing. These are new.
    tree = repo.tree(current)
    again = replay.rebase(repo, revert, landed, tree, sign) or replay.squash(
        repo, revert, tree, f"Bring back {receipt.key}\n\n{subjects}", sign, author_of=landed[0].sha
    )
    undone = Undone(
        receipt=receipt, how="reverted", before=current, commit=revert, tip=again, undone_at=now()
    )
    now_at = repo.tip(receipt.branch)
    if now_at is None or now_at == receipt.tip:
        return undone
    return replace(undone, tip=_with_later_work(office, undone, now_at), branch_was=now_at)


def _with_later_work(office: Office, undone: Undone, now_at: str) -> str:
    """Left where it is, a branch that went on after the landing would bring only the later part."""
    repo, receipt, sign = office.repo, undone.receipt, wants_signature(office)
    fork = start_of(repo, receipt.base, repo.fork_point(undone.before, now_at), now_at, receipt.tip)
    if not any(repo.is_ancestor(landed, fork) for landed in (receipt.tip, receipt.commit)):
        return now_at  # Its commits were rewritten, so it holds the whole change as it is.
    if not (later := changes.commits(repo, undone.before, now_at, fork)):
        return undone.tip
    both = replay.apply(repo, undone.tip, fork, now_at)
    if both.conflicts:
        raise OfficeError(
            "cannot-undo",
            f"{receipt.branch} has later commits, which conflict in: {listed(both.conflicts)}.",
            f"Rebase it onto {receipt.base} first.",
        )
    return replay.rebase(repo, undone.tip, later, both.tree, sign) or replay.squash(
        repo, undone.tip, both.tree, f"Later work on {receipt.key}", sign, author_of=later[0].sha
    )


def _is_own(office: Office, receipt: Receipt) -> bool:
    """Of a merge made outside office, the span of commits may hold other work too."""
    if receipt.how == "gate":
        return True
    return receipt.patch_id == changes.patch_id(office.repo, receipt.before, receipt.commit)

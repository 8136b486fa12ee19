"""Taking a landing back. The task gets its branch and worktree again, so it can be mended and merged anew."""

from typing import Literal

from msgspec.structs import replace

from office.base.clock import now
from office.base.errors import OfficeError
from office.base.progress import Progress, quiet
from office.context import Office
from office.gate.candidate import wants_signature
from office.gate.change import branch_of, require_idle, worktree_of
from office.git import branch_move, changes, history, replay, reverts
from office.git.changes import listed
from office.landing import bypass, external_merges, journal, rewrites, run_watch
from office.landing.receipt import merged_words, require_receipt
from office.records.branches import Bypass
from office.records.landing import Journal, Receipt, Undone
from office.tasks.lineage import own_start
from office.tasks.lookup import attempts_of, get_task
from office.tasks.model import Task


def undo_method(office: Office, receipt: Receipt) -> Literal["moved", "reverted"]:
    """History is rewritten only while nobody can have built on it."""
    repo = office.repo
    is_tip = repo.tip(receipt.base) == receipt.commit
    ours = receipt.how == "gate" or _is_bypass(office, receipt)
    private = is_tip and ours and not history.is_pushed(repo, receipt.before, receipt.commit)
    return "moved" if private else "reverted"


def undone_words(undone: Undone) -> str:
    receipt = undone.receipt
    how = "moved back to" if undone.how == "moved" else "got a revert,"
    return f"{receipt.key} undone: {receipt.base} {how} {undone.commit[:12]}; the work is on {receipt.branch}"


def undo(office: Office, key: str, progress: Progress = quiet) -> Undone:
    task = get_task(office, key)
    winner = next((each for each in attempts_of(office, task) if each.merged), None)
    return undo_task(office, winner or task, progress)


def undo_task(office: Office, task: Task, progress: Progress = quiet) -> Undone:
    with journal.base_lock(office):
        unfinished = office.store.get(Journal, task.id)
        for told in journal.recover(office):
            progress(told)
        if unfinished and unfinished.undone and office.store.get(Receipt, task.id) != unfinished.outcome:
            return unfinished.undone
        run_watch.look_at_all(office)
        rewrites.notice_rewrite(office)
        external_merges.recognise(office, [task])
        receipt = landing_to_undo(office, task)
        undone = _prepare(office, task.id, receipt, task.title)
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
        bypass.forget_settled(office)
    if notes is None:
        raise OfficeError("base-moving", f"{receipt.base} moved meanwhile; nothing was undone.", "Try again.")
    holders = history.branches_with(office.repo, receipt.commit) if undone.how == "moved" else []
    if others := [branch for branch in holders if branch != receipt.branch]:
        notes.append(f"Started after that landing (a task lands without its commits): {listed(others)}")
    for note in notes:
        progress(note)
    return undone


def landing_to_undo(office: Office, task: Task) -> Receipt:
    """Its receipt, or what stands for one when its run moved the base."""
    if (found := office.store.get(Bypass, task.id)) is None:
        return require_receipt(office, task)
    require_idle(task)
    if found.mixed or (found.rewound and office.repo.tip(found.base) != found.commit):
        raise OfficeError(
            "cannot-undo",
            f"{found.base} has had other moves besides that of {task.key}. It was at {found.before[:12]}.",
            f"Put it right with git (see `git reflog {found.base}`), then run: office undo {task.key} --keep",
        )
    landing = bypass.as_landing(office, found, branch_of(office, task), worktree_of(office, task))
    return replace(landing, earlier=office.store.get(Receipt, task.id))


def keep_bypass(office: Office, task: Task) -> list[str]:
    """Leave the base where the task's run put it. Returns what follows from that."""
    require_idle(task)
    with journal.base_lock(office):
        run_watch.look_at_all(office)
        if (found := office.store.get(Bypass, task.id)) is None:
            raise OfficeError(
                "not-bypassed", f"{task.key} has not bypassed the gate.", "There is nothing to keep."
            )
        repo, told = office.repo, [f"{found.base} stays as it is"]
        # `git update-ref` left the checkouts behind, and a commit there would silently revert the change.
        branch_move.finish_move(repo, found.base, found.before, found.commit)
        if not found.rewound:
            receipt = bypass.as_landing(office, found, branch_of(office, task), worktree_of(office, task))
            if not repo.is_ancestor(receipt.tip, found.commit):  # The rest of its work is still to land.
                receipt = replace(receipt, tip=found.commit)
            told = [f"{task.key} counts as {merged_words(receipt)}, unchecked"]
            told += journal.record_outside(office, task.id, receipt)
        office.store.delete(Bypass, task.id)
        return told + rewrites.notice_rewrite(office)


def _prepare(office: Office, task_id: str, receipt: Receipt, title: str) -> Undone:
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
    # A commit in a checkout that a bypass left behind has reverted it already.
    is_gone = reverted.tree == repo.tree(current)
    if is_gone and not _is_bypass(office, receipt):
        raise OfficeError(
            "cannot-undo",
            f"{receipt.base} no longer holds the change of {receipt.key}.",
            "Nothing is left to do.",
        )
    sign, landed = wants_signature(office), changes.commits(repo, receipt.before, receipt.commit)
    subjects, message = reverts.listing(landed), reverts.revert_message(receipt.key, title, landed)
    revert = current if is_gone else replay.squash(repo, current, reverted.tree, message, sign)
    # The old commits stay in the base's history, so merging them again would bring nothing. These are new.
    tree = replay.apply(repo, revert, receipt.before, receipt.commit).tree if is_gone else repo.tree(current)
    again = replay.rebase(repo, revert, landed, tree, sign) or replay.squash(
        repo, revert, tree, f"Bring back {receipt.key}\n\n{subjects}", sign, author_of=landed[0].sha
    )
    undone = Undone(
        receipt=receipt, how="reverted", before=current, commit=revert, tip=again, undone_at=now()
    )
    now_at = repo.tip(receipt.branch)
    if now_at and _is_bypass(office, receipt) and not repo.is_ancestor(now_at, receipt.commit):
        undone = replace(undone, receipt=(receipt := replace(receipt, tip=receipt.commit)))  # It went on.
    if now_at is None or now_at == receipt.tip:
        return undone
    return replace(undone, tip=_with_later_work(office, task_id, undone, now_at), branch_was=now_at)


def _with_later_work(office: Office, task_id: str, undone: Undone, now_at: str) -> str:
    """Left where it is, a branch that went on after the landing would bring only the later part."""
    repo, receipt, sign = office.repo, undone.receipt, wants_signature(office)
    fork = own_start(office, task_id, receipt.branch, now_at, undone.before, landed_tip=receipt.tip).fork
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


def _is_bypass(office: Office, receipt: Receipt) -> bool:
    return any(
        (found.key, found.commit) == (receipt.key, receipt.commit)
        for found in office.store.all(Bypass).values()
    )

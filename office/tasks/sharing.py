"""Taking in what teammates' offices publish. A record from another machine is confirmed before it counts."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from msgspec.structs import replace

from office.base.errors import OfficeError
from office.base.locks import locked
from office.context import Office
from office.git.repo import branch_ref
from office.paperclip import issues
from office.paperclip.models import Issue, WorkProduct
from office.records.exact import keep_exact
from office.records.landing import Receipt, Review, Undone
from office.records.sharing import FromElsewhere
from office.records.store import Record
from office.records.tasks import ExactText, Hold, Verify
from office.tasks.mirror import Copy, published
from office.tasks.model import Task
from office.tasks.state import State

R = TypeVar("R", bound=Record)

FROM_HERE = (
    "From here you can file, steer and watch tasks, and take one by hand and merge it. "
    "An agent's change is read, reviewed and merged there."
)
# Each costs a request, so of the tasks closed before adoption a list reads only the newest.
_HISTORY_READ = 100


def take_in_changed(office: Office, listed: Iterable[Issue]) -> None:
    """Read the attachments of each listed task that has changed since they were last read."""
    known = office.store.all(FromElsewhere)
    touched = sorted(
        (i for i in listed if i.updated_at > i.created_at), key=lambda i: i.updated_at, reverse=True
    )
    recent = sum(issue.updated_at >= office.binding.adopted_at for issue in touched)
    for at, issue in enumerate(touched):
        worth_it = at < recent + _HISTORY_READ or issue.status not in ("done", "cancelled")
        if worth_it and (issue.id not in known or known[issue.id].as_of < issue.updated_at):
            take_in(office, issue, issues.list_work_products(office.api, issue.id))


def take_in(office: Office, issue: Issue, products: Sequence[WorkProduct]) -> None:
    store = office.store
    verify, review = _foreign(products, Verify), _foreign(products, Review)
    receipt, hold, exact = (
        _foreign(products, Receipt),
        _foreign(products, Hold),
        _foreign(products, ExactText),
    )
    source, undone = receipt or review or verify, _foreign(products, Undone)
    with locked(store.lock_path("sharing"), "reading teammates' records"):
        before = store.get(FromElsewhere, issue.id)
        if before and before.as_of > issue.updated_at:
            return
        after = replace(
            before or FromElsewhere(as_of=issue.updated_at),
            as_of=issue.updated_at,
            machine=source.machine if source else "",
            verify=verify.record.command if verify else None,
            review=review.record if review else None,
            receipt=receipt.record if receipt else None,
            undone=undone.record if undone else None,
            held=hold is not None,
        )
        if after == before:
            return
        # These two need no confirming: a copy only restores backslashes, and any member may assign a task.
        for typed in exact.record.texts if exact else ():
            keep_exact(store, issue.id, typed)
        if hold and hold.record.agent_id and not (issue.assignee_agent_id or issue.assignee_user_id):
            store.put(issue.id, hold.record)
        elif before and before.held and not published(products, Hold):
            store.delete(Hold, issue.id)
        store.put(issue.id, after)


def confirm_landings(office: Office) -> None:
    """A teammate's receipt becomes ours once git shows its commit on our base, and goes when theirs does."""
    store = office.store
    _confirm_undoings(office)
    due = [key for key, each in store.all(FromElsewhere).items() if _landed_at(each) != each.confirmed_commit]
    for task_id in set(due) - store.damaged_tasks().keys() if due else ():
        with locked(store.lock_path("sharing"), "reading teammates' records"):
            if not (shared := store.get(FromElsewhere, task_id)):
                continue
            own = store.get(Receipt, task_id)
            if own and own.commit == shared.confirmed_commit != _landed_at(shared):
                store.delete(Receipt, task_id)
            if shared.receipt is None:
                store.put(task_id, replace(shared, confirmed_commit=None))
            elif _is_on_our_base(office, task_id, shared.receipt):
                tip = office.repo.resolve(shared.receipt.tip) or shared.receipt.commit
                store.put(task_id, replace(shared.receipt, tip=tip, worktree=None))
                store.put(task_id, replace(shared, confirmed_commit=shared.receipt.commit))


def require_here(task: Task) -> None:
    """An empty diff would be untrue of a change that this repository has never seen."""
    if task.state is State.MERGED_ELSEWHERE:
        raise OfficeError("elsewhere", f"{task.key} is {task.reason}.", "Bring it here with `office sync`.")
    if task.elsewhere:
        message = f"The change of {task.key} is in {task.elsewhere}."
        raise OfficeError("elsewhere", message, "Read, review and merge it there.")


def require_confirmed(task: Task) -> None:
    """The gate neither runs a command from another machine unasked, nor leaves it out in silence."""
    if task.unconfirmed_verify:
        raise OfficeError(
            "unconfirmed",
            f"{task.key} has a verify command from another machine: {task.unconfirmed_verify}",
            f"Accept it with `office task confirm {task.key}`, or add --without-verify to leave it out.",
        )


def confirm(office: Office, task: Task, with_verify: bool = True) -> None:
    """Let the verify command and the review that `task` shows from another machine count here."""
    with locked(office.store.lock_path("sharing"), "reading teammates' records"):
        shared = office.store.get(FromElsewhere, task.id)
        if shared and task.unconfirmed_verify and with_verify:
            office.store.put(task.id, Verify(command=task.unconfirmed_verify))
        elif shared and task.unconfirmed_verify:
            office.store.put(task.id, replace(shared, declined_verify=task.unconfirmed_verify))
        if task.unconfirmed_review:  # It counts only while the change is the one that it read.
            office.store.put(task.id, task.unconfirmed_review)


def _confirm_undoings(office: Office) -> None:
    """A landing of ours is no more once a teammate's revert of it is on our base."""
    repo, store = office.repo, office.store
    for task_id, shared in store.all(FromElsewhere).items():
        undone, own = shared.undone, shared.undone and store.if_whole(Receipt, task_id)
        if not (undone and own and undone.how == "reverted" and undone.receipt.commit == own.commit):
            continue
        if repo.resolve(undone.commit) and repo.is_ancestor(undone.commit, branch_ref(office.base)):
            store.put(task_id, undone)
            store.delete(Receipt, task_id)


def _foreign(products: Sequence[WorkProduct], kind: type[R]) -> Copy[R] | None:
    return next((copy for copy in published(products, kind) if not copy.own), None)


def _landed_at(shared: FromElsewhere) -> str | None:
    return shared.receipt.commit if shared.receipt else None


def _is_on_our_base(office: Office, task_id: str, receipt: Receipt) -> bool:
    repo, undone = office.repo, office.store.get(Undone, task_id)
    base, tip = repo.tip(office.base), repo.tip(receipt.branch or office.branch_name(receipt.key))
    if receipt.base != office.base or not base or (undone and undone.receipt.commit == receipt.commit):
        return False
    if repo.resolve(receipt.commit) != receipt.commit or not repo.is_ancestor(receipt.commit, base):
        return False
    return tip in (None, receipt.tip) or repo.is_ancestor(tip or "", base)  # No work here that it lacks.

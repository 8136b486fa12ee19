"""Taking in what teammates' offices publish. A record from another machine is confirmed before it counts."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import TypeVar

from msgspec.structs import replace

from office.base.errors import OfficeError
from office.base.locks import locked
from office.context import Office
from office.paperclip import issues
from office.paperclip.models import Issue, WorkProduct
from office.records.costs import ReviewUsage, ReviewUsages
from office.records.landing import Receipt, Review, Undone
from office.records.remotes import PullRequest
from office.records.sharing import FromElsewhere
from office.records.store import Record
from office.records.tasks import ExactText, Hold, Verify
from office.records.verbatim import keep_exact
from office.tasks.mirror import Copy, publish, published
from office.tasks.model import Task
from office.tasks.state import State

R = TypeVar("R", bound=Record)

FROM_HERE = (
    "From here you can file, steer and watch tasks, and take one by hand and merge it. "
    "An agent's change is read, reviewed and merged there."
)
# Each costs a request, so of the tasks closed before adoption a list reads only the newest.
_HISTORY_READ = 100


def sharing_lock(office: Office) -> AbstractContextManager[None]:
    return locked(office.store.lock_path("sharing"), "reading teammates' records")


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
    hold, exact = _foreign(products, Hold), _foreign(products, ExactText)
    receipts, undoings = _all_foreign(products, Receipt), _all_foreign(products, Undone)
    # Whoever landed it may not have heard yet that it was taken back.
    reverted = {it.record.receipt.commit for it in published(products, Undone) if it.record.how == "reverted"}
    standing = (copy for copy in receipts if copy.record.commit not in reverted)
    receipt = max(standing, key=lambda copy: copy.record.landed_at, default=None)
    undone = max(undoings, key=lambda copy: copy.record.undone_at, default=None)
    pull = max(
        _all_foreign(products, PullRequest), key=lambda copy: copy.record.gated.landed_at, default=None
    )
    source = receipt or pull or undone or review or verify
    with sharing_lock(office):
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
            landings=[*(copy.record for copy in receipts), *(copy.record.receipt for copy in undoings)],
            published_pull=pull.record if pull else None,
            review_usage={
                key: each
                for copy in _all_foreign(products, ReviewUsages)
                for key, each in copy.record.made.items()
            },
            held=hold is not None,
        )
        if after == before:
            return
        if not before or after.published_pull != before.published_pull:
            after = replace(after, seen_pull=None)
        # These two need no confirming: a copy only restores backslashes, and any member may assign a task.
        for typed in exact.record.texts if exact else ():
            keep_exact(store, issue.id, typed)
        if hold and hold.record.agent_id and not (issue.assignee_agent_id or issue.assignee_user_id):
            store.put(issue.id, hold.record)
        elif before and before.held and not published(products, Hold):
            store.delete(Hold, issue.id)
        store.put(issue.id, after)


def share_review_usage(office: Office, task_id: str) -> None:
    """Paperclip knows the tokens of runs, but not those of reviews."""
    made = {key: each for key, each in office.store.all(ReviewUsage).items() if each.task_id == task_id}
    if made and not office.embedded:
        publish(office, task_id, "The tokens of its reviews", ReviewUsages(made=made))


def open_pull_requests(office: Office) -> dict[str, PullRequest]:
    """Teammates', by task id."""
    found = {task_id: each.pull_request for task_id, each in office.store.all(FromElsewhere).items()}
    return {task_id: pull for task_id, pull in found.items() if pull and pull.state == "open"}


def saw_pull_request(office: Office, task_id: str, was: PullRequest, is_now: PullRequest) -> None:
    with sharing_lock(office):
        if (shared := office.store.get(FromElsewhere, task_id)) and shared.pull_request == was != is_now:
            office.store.put(task_id, replace(shared, seen_pull=is_now))


def require_here(task: Task) -> None:
    """An empty diff would be untrue of a change that this repository has never seen."""
    if task.state is State.MERGED_ELSEWHERE:
        raise OfficeError("elsewhere", f"{task.key} is {task.reason}.", "Bring it here with `office sync`.")
    if task.elsewhere and task.pull_request:
        message = f"The change of {task.key} is in {task.pull_request.url}"
        raise OfficeError("elsewhere", message, "Read it there. `office sync` brings it once it is merged.")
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
    with sharing_lock(office):
        shared = office.store.get(FromElsewhere, task.id)
        if shared and task.unconfirmed_verify and with_verify:
            office.store.put(task.id, Verify(command=task.unconfirmed_verify))
        elif shared and task.unconfirmed_verify:
            office.store.put(task.id, replace(shared, declined_verify=task.unconfirmed_verify))
        if task.unconfirmed_review:  # It counts only while the change is the one that it read.
            office.store.put(task.id, task.unconfirmed_review)


def _foreign(products: Sequence[WorkProduct], kind: type[R]) -> Copy[R] | None:
    return next(iter(_all_foreign(products, kind)), None)


def _all_foreign(products: Sequence[WorkProduct], kind: type[R]) -> list[Copy[R]]:
    return [copy for copy in published(products, kind) if not copy.own]

"""Asking the keeper for a check, a review or a landing."""

import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from msgspec.structs import replace

from office.base.clock import now
from office.base.errors import OfficeError, from_os_error, usage_error
from office.base.text import require_utf8
from office.context import Office
from office.gate import review
from office.gate.candidate import runs_of
from office.gate.change import base_tip, commit_leftovers, load_change
from office.gate.log import Line, OnLine, ignore
from office.gate.refusals import merged_already, moved_on, require_gateable, require_open
from office.keeper import life
from office.keeper.following import Following
from office.landing import queue, upstream
from office.records import timeline
from office.records.gate import BASE, Inspection, Refusal
from office.records.landing import Journal, Receipt
from office.records.requests import Outcome, Request
from office.tasks.model import Task

if TYPE_CHECKING:
    from office.status.comparison import Comparison


@dataclass(frozen=True, kw_only=True)
class Options:
    squash: bool | None = None  # None: as harness.toml says.
    message: str | None = None  # For the squashed commit.
    override_review: str | None = None  # The reason.
    pull_request: bool | None = None  # None: as harness.toml says.
    commit_leftovers: bool = False
    tip: str | None = None  # The commit that the user was shown. A branch that has moved on is refused.

    def __post_init__(self) -> None:
        if self.override_review is not None:
            review.require_reason(self.override_review)
        if self.message is not None and (not require_utf8(self.message).strip() or "\0" in self.message):
            raise usage_error("The commit message is empty or holds a NUL.", "Write one, or leave it out.")


def approve(
    office: Office, wishes: Iterable[tuple[str, Options]], awaited: bool = False, on_line: OnLine = ignore
) -> list[Request | Outcome]:
    """Put the changes into the queue together. One that cannot go there has its outcome at once."""
    from office.landing.catch_up import interrupted
    from office.status.feed import fresh_task

    batch, found = str(uuid.uuid4()), list[Request | Outcome]()
    queue.require_whole(office)
    queued = [] if awaited else queue.open_requests(office)
    for key, options in wishes:
        unknown = queue.new_request(office, "land", "", key.strip().upper(), "", batch)
        try:
            unfinished = interrupted(office)
            task = fresh_task(office, key)
            unknown = replace(unknown, task_id=task.id, key=task.key)
            if task.id in unfinished and not unfinished[task.id].undone and task.merged:
                found.append(Outcome(request=unknown, at=now(), receipt=office.store.get(Receipt, task.id)))
                continue
            request = replace(landing_request(office, task, options, batch, on_line), awaited=awaited)
            found.append(next((each for each in queued if _is_same(each, request)), request))
        except (OfficeError, OSError) as error:
            refusal = Refusal.of(error if isinstance(error, OfficeError) else from_os_error(error))
            found.append(Outcome(request=unknown, at=now(), refusal=refusal))
    if new := [each for each in found if isinstance(each, Request) and each.batch == batch]:
        for each in queued:  # Approved again with other options, the later word holds.
            if each.kind == "land" and not each.awaited and any(each.task_id == it.task_id for it in new):
                queue.withdraw(office, each)
        _submit(office, new)
    return found


def merge_and_wait(office: Office, wishes: Sequence[tuple[str, Options]], follow: Following) -> list[Outcome]:
    """For a command. When it returns, the tasks that waited for what has landed are started."""
    queue.require_whole(office)
    known = _of_a_pass(office, *wishes[0]) if len(wishes) == 1 else None
    if known:
        _submit(office, [known])
    asked = [known] if known else approve(office, wishes, awaited=True, on_line=follow.on_line)
    local = [each for each in asked if isinstance(each, Request) and not each.pull_request]
    remarks = []
    if local:
        life.start(office)
        remarks = upstream.look_before_gate(
            office, lambda text: follow.on_line(Line(local[0].key, "rebase", text))
        )
    from office.tasks.holds import release_holds  # Here, so that it loads while the keeper works.

    outcomes = follow.outcomes(asked)
    try:
        if any(each.receipt for each in outcomes):
            release_holds(office)
    except OfficeError as error:
        remarks.append(f"Tasks that waited for it will be released later: {error.message}")
    return [
        replace(each, receipt=replace(each.receipt, notes=each.receipt.notes + remarks))
        if each.receipt
        else each
        for each in outcomes
    ]


def landing_request(
    office: Office, task: Task, options: Options, batch: str, on_line: OnLine = ignore
) -> Request:
    if options.commit_leftovers and load_change(office, task).uncommitted:
        commit = commit_leftovers(office, task)
        on_line(Line(task.key, "rebase", f"committed the uncommitted files as {commit[:12]}"))
        task = replace(task, tip=commit, has_commits=True)
    _require_change(office, task)
    if options.tip not in (None, task.tip):
        raise moved_on(task.key)
    return _with_options(queue.request_for(office, "land", task, batch), options)


def _of_a_pass(office: Office, key: str, options: Options) -> Request | None:
    """For a change that has passed as it is, Paperclip need not be asked here: the keeper does."""
    if options.commit_leftovers or life.health(office).state != "working" or office.store.all(Journal):
        return None
    for task_id, seen in office.store.all(Inspection).items():
        if seen.key == key.strip().upper() and office.repo.tip(seen.branch) == seen.tip == (
            options.tip or seen.tip
        ):
            runs = runs_of(office, task_id)
            if (
                runs
                and runs[-1].passed
                and runs[-1].tip == seen.tip
                and not office.store.get(Receipt, task_id)
            ):
                request = queue.new_request(office, "land", task_id, seen.key, seen.tip, str(uuid.uuid4()))
                return replace(_with_options(request, options), awaited=True)
    return None


def _submit(office: Office, requests: list[Request]) -> None:
    for request in requests:
        words = f"approved at {request.tip[:12]}"
        timeline.record(office.store, request.id, "approved", words, (request.task_id, request.key))
    queue.submit(office, requests)


def _with_options(request: Request, options: Options) -> Request:
    return replace(
        request,
        squash=request.squash if options.squash is None else options.squash,
        message=options.message,
        override_review=options.override_review,
        pull_request=request.pull_request if options.pull_request is None else options.pull_request,
    )


def ask_check(office: Office, task: Task | None, again: bool = False, awaited: bool = False) -> Request:
    """Without a task: the base alone, which is always run anew."""
    batch = str(uuid.uuid4())
    if task:
        _require_change(office, task)
        request = queue.request_for(office, "check", task, batch)
    else:
        request = queue.new_request(office, "check", BASE, office.base, base_tip(office), batch)
    queue.submit(office, [request := replace(request, again=again or not task, awaited=awaited)])
    return request


def ask_review(office: Office, task: Task, awaited: bool = False) -> Request:
    request = replace(queue.request_for(office, "review", task, str(uuid.uuid4())), awaited=awaited)
    queue.submit(office, [request])
    return request


def ask_reviews(office: Office, race: "Comparison", awaited: bool = False) -> list[Request]:
    """For the attempts that could land. A review that still holds is not paid for again."""
    return [ask_review(office, each.task, awaited) for each in race.unreviewed]


def withdraw_all(
    office: Office, task_id: str, kinds: Sequence[str] = ("land", "check", "review")
) -> list[Request]:
    """Take back what was asked for a task. Returns the requests for which it was not too late."""
    asked = (each for each in queue.open_requests(office) if each.task_id == task_id and each.kind in kinds)
    return [request for request in asked if queue.withdraw(office, request)]


def unqueue(office: Office, task_id: str, key: str) -> None:
    queue.require_whole(office)
    if not withdraw_all(office, task_id, ("land",)):
        raise OfficeError(
            "too-late", f"{key} has left the queue, or is landing.", f"See: office task show {key}"
        )


def _require_change(office: Office, task: Task) -> None:
    if task.merged and (receipt := office.store.get(Receipt, task.id)):
        raise merged_already(task, receipt)
    if not task.has_commits:
        require_gateable(office, task, load_change(office, task))
    require_open(task)


def _is_same(one: Request, other: Request) -> bool:
    return replace(one, id=other.id, at=other.at, batch=other.batch) == other

"""Asking the keeper for a check, a review or a landing, and following it until it has an outcome."""

import threading
import time
import uuid
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from msgspec.structs import replace

from office.base.clock import now
from office.base.errors import OfficeError, from_os_error, usage_error
from office.base.files import write_atomic
from office.base.text import require_utf8
from office.context import Office
from office.gate import review
from office.gate.change import base_tip, commit_leftovers, load_change
from office.gate.log import Follower, Line, OnLine, ignore, log_of
from office.gate.refusals import merged_already, moved_on, require_gateable, require_open
from office.keeper import life, log
from office.landing import queue, upstream
from office.landing.catch_up import interrupted
from office.records import timeline
from office.records.gate import BASE, Refusal
from office.records.keeper import Health, KeeperFiles
from office.records.landing import Receipt
from office.records.requests import Outcome, Request
from office.status.feed import fresh_task
from office.tasks.holds import release_holds
from office.tasks.model import Task

_LOOK_SECONDS = 0.01
_HEALTH_SECONDS = 0.25
_TROUBLE_SECONDS = 8.0  # The keeper has then tried again.
_MOST_FAILED_STARTS = 8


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
    batch, found = str(uuid.uuid4()), list[Request | Outcome]()
    queued = [] if awaited else queue.open_requests(office)
    for key, options in wishes:
        unknown = Request(
            id="", kind="land", task_id="", key=key.strip().upper(), tip="", at=now(), batch=batch
        )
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
        queue.submit(office, new)
        for request in new:
            words = f"approved at {request.tip[:12]}"
            timeline.record(office.store, request.id, "approved", words, (request.task_id, request.key))
    return found


def merge_and_wait(
    office: Office, wishes: Sequence[tuple[str, Options]], follow: "Following"
) -> list[Outcome]:
    """For a command. When it returns, the tasks that waited for what has landed are started."""
    asked = approve(office, wishes, awaited=True, on_line=follow.on_line)
    local = [each for each in asked if isinstance(each, Request) and not each.pull_request]
    remarks = []
    if local:
        life.start(office)
        remarks = upstream.look_before_gate(
            office, lambda text: follow.on_line(Line(local[0].key, "rebase", text))
        )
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
    request = queue.request_for(office, "land", task, batch)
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
        request = Request(
            id=batch, kind="check", task_id=BASE, key=office.base, tip=base_tip(office), at=now(), batch=batch
        )
    queue.submit(office, [request := replace(request, again=again or not task, awaited=awaited)])
    return request


def ask_review(office: Office, task: Task, awaited: bool = False) -> Request:
    request = replace(queue.request_for(office, "review", task, str(uuid.uuid4())), awaited=awaited)
    queue.submit(office, [request])
    return request


def withdraw_all(
    office: Office, task_id: str, kinds: Sequence[str] = ("land", "check", "review")
) -> list[Request]:
    """Take back what was asked for a task. Returns the requests for which it was not too late."""
    asked = (each for each in queue.open_requests(office) if each.task_id == task_id and each.kind in kinds)
    return [request for request in asked if queue.withdraw(office, request)]


def unqueue(office: Office, task_id: str, key: str) -> None:
    if not withdraw_all(office, task_id, ("land",)):
        raise OfficeError(
            "too-late", f"{key} has left the queue, or is landing.", f"See: office task show {key}"
        )


class Following:
    """Make it before asking, so that no line of the gate is missed."""

    def __init__(
        self, office: Office, on_line: OnLine = ignore, cancel: threading.Event | None = None
    ) -> None:
        self._office, self.on_line, self._cancel = office, on_line, cancel
        self._logs = {
            path: Follower(path, from_now=True) for path in log_of(office, "").parent.glob("*.jsonl")
        }
        self._said: dict[str, str] = {}
        self._starts = 0
        self._troubled_since: float | None = None

    def outcomes(self, asked: Sequence[Request | Outcome]) -> list[Outcome]:
        """Starts the keeper, and again whenever it is gone. A cancel withdraws what has yet to land."""
        office, looked_at = self._office, 0.0
        found = {at: each for at, each in enumerate(asked) if isinstance(each, Outcome)}
        waiting = {at: each for at, each in enumerate(asked) if isinstance(each, Request)}
        if waiting:
            life.start(office)
        with life.wanted(office):
            while waiting:
                for at, request in list(waiting.items()):
                    if outcome := office.store.get(Outcome, request.id):
                        found[at] = outcome
                        del waiting[at]
                    elif self._cancel and self._cancel.is_set():
                        queue.withdraw(office, request)
                    self._show(request)
                if waiting and time.monotonic() - looked_at > _HEALTH_SECONDS:
                    looked_at = time.monotonic()
                    for at, outcome in self._look_after(waiting).items():
                        found[at] = outcome
                        del waiting[at]
                time.sleep(_LOOK_SECONDS if waiting else 0)
        return [found[at] for at in range(len(asked))]

    def _show(self, request: Request) -> None:
        path = log_of(self._office, request.task_id)
        for line in self._logs.setdefault(path, Follower(path)).read():
            self.on_line(line)

    def _look_after(self, waiting: dict[int, Request]) -> dict[int, Outcome]:
        """The outcomes that the keeper cannot give."""
        office, health = self._office, life.health(self._office)
        for request in waiting.values():
            doing = health.report.activities.get(request.task_id) if health.report else None
            if doing and doing.step in ("waiting", "blocked") and self._said.get(request.id) != doing.text:
                self._said[request.id] = doing.text
                self.on_line(Line(request.key, "wait", doing.text))
        if error := self._why_in_vain(health):
            for request in waiting.values():
                queue.settle(office, Outcome(request=request, at=now(), refusal=Refusal.of(error)), True)
        claimed = {each.id: each.landing for each in queue.open_requests(office) if each.landing}
        stuck = {at: each for at, each in waiting.items() if each.id in claimed}
        if not stuck or not (error := error or _why_not_writable(office)):
            return {}
        return {at: _outcome_from_git(office, each, claimed[each.id], error) for at, each in stuck.items()}

    def _why_in_vain(self, health: Health) -> OfficeError | None:
        office, files = self._office, KeeperFiles(self._office.state_dir)
        if health.report:
            self._starts = 0
        if health.state == "stopped":
            return OfficeError("cancelled", "The keeper was stopped, so nothing came of it.", "Run it again.")
        if not health.running:
            self._starts += 1
            if self._starts > _MOST_FAILED_STARTS:
                said = "\n".join(log.tail(files.log, 5))
                return OfficeError(
                    "keeper", f"The keeper does not start:\n{said}", "See `office keeper logs`."
                )
            life.start(office)
        if health.state not in ("troubled", "silent"):
            self._troubled_since = None
            return None
        self._troubled_since = self._troubled_since or time.monotonic()
        if time.monotonic() - self._troubled_since < _TROUBLE_SECONDS:
            return None
        if health.report and health.report.problem:
            return health.report.problem.error()
        self._troubled_since = None
        life.restart_if_silent(office)
        return None


def _require_change(office: Office, task: Task) -> None:
    if task.merged and (receipt := office.store.get(Receipt, task.id)):
        raise merged_already(task, receipt)
    if not task.has_commits:
        require_gateable(office, task, load_change(office, task))
    require_open(task)


def _is_same(one: Request, other: Request) -> bool:
    return replace(one, id=other.id, at=other.at, batch=other.batch) == other


def _why_not_writable(office: Office) -> OfficeError | None:
    probe = office.store.root / "locks" / "probe"
    try:
        write_atomic(probe, bytes(8192))
    except OSError as error:
        return from_os_error(error)
    with suppress(OSError):
        probe.unlink()
    return None


def _outcome_from_git(office: Office, request: Request, commit: str, error: OfficeError) -> Outcome:
    """When the disk is full, the keeper cannot say that the base has moved. Git can."""
    from office.landing import journal, land

    with journal.base_lock(office):
        receipt = land.landed(office, request.task_id, commit)
    if receipt is None:
        return Outcome(request=request, at=now(), refusal=Refusal.of(error))
    note = f"The base has moved; the rest of the merge is finished later: {error.message} {error.fix}"
    return Outcome(request=request, at=now(), receipt=replace(receipt, notes=[*receipt.notes, note]))

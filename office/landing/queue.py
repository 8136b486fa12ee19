"""The stored requests to the keeper. Those to land a change are the queue."""

import os
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from office.base import formats
from office.base.bell import ring
from office.base.clock import now
from office.base.environment import without_paperclip
from office.base.errors import OfficeError
from office.base.locks import locked
from office.base.paths import folder_key
from office.base.processes import without_trees
from office.context import Office
from office.gate.log import cancelled
from office.gate.recipe import task_recipe
from office.landing.outcomes import record_batch, record_refusal
from office.records.gate import Refusal
from office.records.keeper import KeeperFiles
from office.records.requests import Kind, Outcome, Request, Requests, Setback
from office.tasks.model import Task


class _Shell(formats.Versioned, kw_only=True):
    """The environment of whoever asked. It may hold secrets, so it goes with the last of its requests."""

    variables: list[bytes]


def open_requests(office: Office) -> list[Request]:
    """Those that can be read. Whoever is about the queue itself asks `require_whole` first."""
    records = (office.store.if_whole(Requests, name) for name in _names(office))
    return list({each.id: each for record in records if record for each in record.open}.values())


def require_whole(office: Office) -> None:
    office.store.get(Requests, folder_key(office.folder))


def problem(office: Office) -> str | None:
    """Why nothing can be approved or landed, and the next step."""
    try:
        require_whole(office)
    except OfficeError as error:
        return f"Nothing lands, for the queue cannot be read. {error.message} {error.fix}"
    return None


def in_order(requests: Iterable[Request]) -> list[Request]:
    """The queue: each task once, as asked, but with blockers before their dependents."""
    first: dict[str, Request] = {}
    for request in requests:
        if request.kind == "land":
            first.setdefault(request.task_id, request)
    ordered: list[Request] = []

    def place(task_id: str) -> None:
        if request := first.pop(task_id, None):
            for blocker in request.blockers:
                place(blocker)
            ordered.append(request)

    for task_id in list(first):
        place(task_id)
    return ordered


def request_for(office: Office, kind: Kind, task: Task, batch: str) -> Request:
    """About the task's present commit."""
    blockers = tuple(blocker.id for blocker in task.pending_blockers)
    return replace(new_request(office, kind, task.id, task.key, task.tip or "", batch), blockers=blockers)


def new_request(office: Office, kind: Kind, task_id: str, key: str, tip: str, batch: str) -> Request:
    """With the options of harness.toml."""
    return Request(
        id=str(uuid.uuid4()),
        kind=kind,
        task_id=task_id,
        key=key,
        tip=tip,
        at=now(),
        batch=batch,
        squash=office.config.gate.squash,
        pull_request=kind == "land" and office.config.landing == "pr",
    )


def submit(office: Office, requests: Sequence[Request]) -> None:
    """Store them in one step, with this shell's environment unless the keeper itself is asking."""
    with _editing(office, requests) as stored:
        for batch in {request.batch for request in requests if not request.by_itself}:
            variables = without_trees(without_paperclip())
            shell = _Shell(variables=[os.fsencode(f"{name}={value}") for name, value in variables.items()])
            formats.save(KeeperFiles(office.state_dir).shells / f"{batch}.json", shell)
        stored.extend(requests)
        for request in requests:
            setback = office.store.get(Setback, request.task_id)
            if setback and not request.by_itself and (request.kind == "land" or not setback.landing):
                office.store.delete(Setback, request.task_id)
    ring(KeeperFiles(office.state_dir).folder)


def shell_of(office: Office, request: Request) -> Mapping[str, str] | None:
    shell = formats.load(KeeperFiles(office.state_dir).shells / f"{request.batch}.json", _Shell)
    return dict(os.fsdecode(each).partition("=")[::2] for each in shell.variables) if shell else None


def claim(office: Office, request: Request, commit: str) -> bool:
    """From here on the request cannot be withdrawn. False when it was. An empty commit frees it again."""
    with _editing(office, [request]) as stored:
        stored[:] = [replace(each, landing=commit) if each.id == request.id else each for each in stored]
        return any(each.id == request.id for each in stored)


def withdraw(office: Office, request: Request) -> bool:
    """False when it is too late: the base is being moved, or the request has its outcome."""
    refusal = Refusal.of(cancelled(request.key, "merge" if request.kind == "land" else request.kind))
    return settle(office, Outcome(request=request, at=now(), refusal=refusal), unless_claimed=True)


def settle(office: Office, outcome: Outcome, unless_claimed: bool = False) -> bool:
    """Store the outcome and close its request. The first outcome stands."""
    store, request = office.store, outcome.request
    with _editing(office, [request]) as stored:
        found = next((each for each in stored if each.id == request.id), None)
        if found is None or (unless_claimed and found.landing):
            return False
        stored.remove(found)
        if earlier := store.get(Outcome, request.id):  # A kill came between the two writes.
            outcome = earlier
        elif request.kind == "land" and not outcome.receipt:
            store.put(request.task_id, _setback(office, outcome))
        record_refusal(office, outcome)
        store.put(request.id, outcome)
        if not any(each.batch == request.batch for each in stored):
            record_batch(office, request)
    ring(KeeperFiles(office.state_dir).folder)
    return earlier is None


def _setback(office: Office, outcome: Outcome) -> Setback:
    """Without it, a task that lands by itself would be approved again at once."""
    request, refusal = outcome.request, outcome.refusal
    of_the_check = refusal and refusal.code == "check-blind"
    recipe = task_recipe(office, request.task_id).digest if of_the_check else ""
    return Setback(
        tip=request.tip,
        at=now(),
        refusal=refusal,
        landing=True,
        pull_request=request.pull_request,
        recipe=recipe,
    )


def _names(office: Office) -> tuple[str, str]:
    """The second record takes checks and reviews while the first is damaged."""
    return (name := folder_key(office.folder)), f"{name}-meanwhile"


@contextmanager
def _editing(office: Office, about: Sequence[Request]) -> Iterator[list[Request]]:
    store, (own, meanwhile) = office.store, _names(office)
    with locked(store.lock_path("requests"), "changing the queue"):
        if any(request.kind == "land" for request in about):
            require_whole(office)
        damaged, before = problem(office), open_requests(office)
        yield (after := list(before))
        if after != before:
            store.put(meanwhile if damaged else own, Requests(open=after))
            if not damaged:
                store.delete(Requests, meanwhile)
        if damaged:  # Once it is mended, its requests need their shells.
            return
        for shell in KeeperFiles(office.state_dir).shells.glob("*.json"):
            if not any(request.batch == shell.stem for request in after):
                shell.unlink()

"""Gathers what git and the records say of each change, and gives every task its final state."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace as changed

from office.base.clock import now
from office.base.errors import OfficeError
from office.context import Office
from office.gate.recipe import Recipe, project_recipe
from office.gate.review_reading import ReviewStatus
from office.gate.standing import base_problem
from office.landing.queue import in_order, open_requests
from office.landing.queue import problem as queue_problem
from office.records.branches import Bypass
from office.records.gate import BASE, BaseTrial, CopiedFiles, GateRuns, Inspection, SendBacks
from office.records.keeper import Health, KeeperFiles
from office.records.landing import Receipt, Review, Undone
from office.records.races import CrossChecks
from office.records.remotes import PullRequest
from office.records.requests import AutoLand, Request, Requests, Setback
from office.records.sandbox import Sandbox
from office.status import changes
from office.status.attempts import as_attempts
from office.status.changes import Facts, Verdict
from office.status.overlaps import Overlaps, known_overlaps, with_overlaps
from office.tasks.lookup import attempts_of, get_task
from office.tasks.model import Snapshot, Task, board_order
from office.tasks.state import Group, State

if TYPE_CHECKING:
    from office.gate.cross_check import Pairing

RECORD_KINDS = (
    Inspection,
    GateRuns,
    BaseTrial,
    CopiedFiles,
    Sandbox,
    SendBacks,
    Requests,
    Setback,
    Review,
    Undone,
    Overlaps,
    CrossChecks,
)


class Judged(msgspec.Struct, frozen=True):
    """`facts` and `verdicts` are by task id, for the tasks that have a change."""

    snapshot: Snapshot
    facts: dict[str, Facts]
    verdicts: dict[str, Verdict]
    base_tip: str | None
    cross_checks: "list[Pairing]" = []  # Those that are due.


def judge(
    office: Office, snapshot: Snapshot, files_too: bool = False, requests: Sequence[Request] | None = None
) -> Judged:
    """`files_too` looks at worktrees and copied files anew, where otherwise the last look serves."""
    health, base_runs = KeeperFiles(office.state_dir).health(), office.store.get(GateRuns, BASE)
    trial = office.store.get(BaseTrial, BASE)
    snapshot = replace(snapshot, keeper_problem=keeper_problem(health), queue_problem=queue_problem(office))
    with_change = [task for task in snapshot.tasks if _has_change(task)]
    base_tip = office.repo.tip(office.base) if with_change or base_runs or trial else None
    facts: dict[str, Facts] = {}
    unknown = f"the base branch {office.base} does not exist"
    try:
        if base_tip:
            recipe = project_recipe(office, "recent" if files_too else "stored")
            requests = open_requests(office) if requests is None else requests
            if with_change:
                facts = _gather(
                    office, with_change, base_tip, recipe, files_too, requests, health, snapshot.queue_problem
                )
            facts |= as_attempts(snapshot.tasks, facts)
            broken = base_problem(
                base_runs.runs if base_runs else [], trial, office.base, base_tip, recipe.digest
            )
            snapshot = replace(snapshot, base_problem=broken)
    except OfficeError as error:  # Such as a check.sh that cannot be read. The other tasks are still known.
        unknown = error.message
    verdicts = {task_id: changes.work_out(each) for task_id, each in facts.items()}
    tasks = [
        _with_verdict(facts[task.id], verdicts[task.id])
        if task.id in facts
        else _without_change(task, unknown)
        for task in snapshot.tasks
    ]
    tasks, cross_checks, race_moments = _with_races(office, tasks, facts, verdicts, snapshot.keeper_problem)
    tasks = with_overlaps(office, tasks, {task_id: each.seen for task_id, each in facts.items()})
    moments = [snapshot.holds_until, *race_moments, *(verdict.holds_until for verdict in verdicts.values())]
    holds_until = min(filter(None, moments), default=None)
    snapshot = replace(snapshot, tasks=sorted(tasks, key=board_order), holds_until=holds_until)
    return Judged(snapshot, facts, verdicts, base_tip, cross_checks)


def judged(office: Office, task: Task) -> Task:
    """One task that was just read or acted on, with its final state."""
    task = judge(office, Snapshot(_with_its_race(office, task), [], []), True).snapshot.by_id[task.id]
    return changed(task, overlaps=known_overlaps(office, task))


def keeper_problem(health: Health) -> str | None:
    return None if health.state == "working" else health.text


def _with_its_race(office: Office, task: Task) -> list[Task]:
    """A race and its attempts are judged together."""
    race = get_task(office, task.race_id) if task.racing and task.race_id else task
    return list({each.id: each for each in (race, *attempts_of(office, race), task)}.values())


def _with_races(
    office: Office,
    tasks: list[Task],
    facts: dict[str, Facts],
    verdicts: dict[str, Verdict],
    problem: str | None,
) -> "tuple[list[Task], list[Pairing], list[datetime | None]]":
    """Also the cross-checks that are due, and when time alone changes each race.

    Where a race lands by itself, its leader gets that wish, in `facts` and `verdicts` too.
    """
    open_races = [task for task in tasks if task.attempts is not None and task.group is not Group.DONE]
    if not open_races:
        return tasks, [], []
    from office.status.comparison import compare
    from office.status.races import leader, race_as_shown

    by_id, due, moments = {task.id: task for task in tasks}, [], []
    for race in open_races:
        try:
            comparison = compare(office, race, by_id)
        except OfficeError as error:
            by_id[race.id] = changed(race, state=State.UNKNOWN, reason=error.message)
            continue
        ahead, auto = leader(comparison), office.store.get(AutoLand, race.id)
        if auto and ahead and ahead.id in facts:
            facts[ahead.id] = changed(facts[ahead.id], auto_since=auto.at)
            verdicts[ahead.id] = changes.work_out(facts[ahead.id])
            by_id[ahead.id] = _with_verdict(facts[ahead.id], verdicts[ahead.id])
        by_id[race.id], moment = race_as_shown(comparison, by_id, facts, now(), problem)
        due += comparison.due
        moments.append(moment)
    return list(by_id.values()), due, moments


def _has_change(task: Task) -> bool:
    return (
        bool(task.tip)
        and task.group is not Group.DONE
        and (task.has_commits or task.state is State.NOTHING_COMMITTED)
    )


def _gather(
    office: Office,
    tasks: list[Task],
    base_tip: str,
    recipe: Recipe,
    files_too: bool,
    requests: Sequence[Request],
    health: Health,
    unreadable_queue: str | None,
) -> dict[str, Facts]:
    from office.gate.inspection import inspect  # With the git code behind it, only once there is a change.

    store, gate, moment = office.store, office.config.gate, now()
    inspections = inspect(office, tasks, base_tip, files_too)
    ids = inspections.keys()
    reviews, runs, send_backs = store.among(Review, ids), store.all(GateRuns), store.all(SendBacks)
    undone, setbacks, auto = store.all(Undone), store.all(Setback), store.among(AutoLand, ids)
    pulls = {task_id: each for task_id, each in store.among(PullRequest, ids).items() if each.state == "open"}
    receipts = store.among(Receipt, ids)  # After the requests, so that a landing is in one or the other.
    queue, asked = in_order(requests), defaultdict(list)
    for request in requests:
        asked[request.task_id, request.tip].append(request)
    places = {(request.task_id, request.tip): at for at, request in enumerate(queue, 1)}
    bypassed_by, found = tuple(sorted(each.key for each in store.all(Bypass).values())), {}
    for task in tasks:
        seen, review, setback = inspections[task.id], reviews.get(task.id), setbacks.get(task.id)
        own = recipe.with_verify(task.verify)
        holds = setback and setback.tip == seen.tip and setback.base_tip in ("", base_tip)
        holds = holds and setback and setback.recipe in ("", own.digest)
        found[task.id] = Facts(
            task=task,
            now=moment,
            gate=gate,
            base=office.base,
            seen=seen,
            recipe=own,
            review=ReviewStatus(review, _is_stale(review, seen), gate.require_review),
            runs=runs[task.id].runs if task.id in runs else [],
            send_backs=send_backs[task.id].made if task.id in send_backs else [],
            requests=asked[task.id, seen.tip],
            place=(places.get((task.id, seen.tip), 0), len(queue)),
            activity=health.report.activities.get(task.id) if health.report else None,
            auto_since=auto[task.id].at if task.id in auto else None,
            has_landed=task.id in receipts and receipts[task.id].tip == task.tip,
            undone=undone.get(task.id),
            pull=pulls.get(task.id),
            bypassed_by=bypassed_by,
            setback=setback if holds else None,
            keeper_problem=keeper_problem(health),
            queue_problem=unreadable_queue,
        )
    return found


def _is_stale(review: Review | None, seen: Inspection) -> bool:
    return review is not None and not (seen.review_holds and seen.review_of == (review.fork, review.commit))


def _with_verdict(facts: Facts, verdict: Verdict) -> Task:
    return changed(
        facts.task,
        state=verdict.state,
        reason=verdict.reason,
        check=changes.check_word(facts),
        conflicts=tuple(facts.seen.conflicts),
        sensitive=tuple(facts.seen.sensitive),
        activity=facts.activity,
        place=facts.place[0],
    )


def _without_change(task: Task, unknown: str) -> Task:
    return changed(task, state=State.UNKNOWN, reason=unknown) if task.state is State.NOT_CHECKED else task

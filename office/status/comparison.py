"""A race's attempts side by side, from their states and the records. It asks neither git nor the server."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Any, Literal

from office.base.clock import now
from office.context import Office
from office.costs.ledger import recorded_costs
from office.costs.total import Cost, Total
from office.gate.candidate import runs_of
from office.gate.cross_check import Pairing
from office.gate.recipe import project_recipe
from office.gate.review_reading import ReviewStatus
from office.gate.sensitive import is_test
from office.records.gate import Inspection
from office.records.landing import Receipt, Review
from office.records.races import CrossCheck, CrossChecks, Race
from office.status.ranking import Attempt, Cross, ranked, why_first
from office.tasks.model import Task
from office.tasks.state import Group, State

# More may come of an attempt in one of these states. The first that any has is the race's own.
UNFINISHED = (
    *(State.RUNNING, State.RETRYING, State.SILENT, State.CHECKING, State.QUEUED),
    *(State.WAITING, State.QUESTION, State.APPROVAL, State.PAUSED, State.BY_HAND),
)
_MAY_LAND = (State.READY, State.CHECKING, State.LANDING, State.WAITING, State.PULL_REQUEST, State.REFUSED)


@dataclass(frozen=True, kw_only=True)
class Comparison:
    race: Task
    attempts: list[Attempt]  # Best first.
    due: list[Pairing]
    landed: Task | None  # By the receipts, which may be newer than the tasks.

    @property
    def settled(self) -> bool:
        return all(each.finished for each in self.attempts) and not self.due

    @property
    def best(self) -> Attempt | None:
        """So far. `Task.recommended` names it once all is known."""
        return self.attempts[0] if self.attempts and not self.attempts[0].unfit else None

    @property
    def why(self) -> str:
        return why_first(self.attempts) if self.best else ""

    @property
    def unreviewed(self) -> list[Attempt]:
        return [each for each in self.attempts if not each.unfit and each.findings is None]

    def to_json(self) -> list[dict[str, Any]]:
        return [_as_json(each, each.key == self.race.recommended) for each in self.attempts]


def compare(office: Office, race: Task, tasks: Mapping[str, Task]) -> Comparison:
    """`tasks` is by id, with the states that `judge` gives them."""
    record, costs = office.store.get(Race, race.id), recorded_costs(office)
    attempts = [
        _attempt(office, tasks[each.task_id], each.name, costs)
        for each in (record.entrants if record else [])
        if each.task_id in tasks
    ]
    crosses, due = _crosses(office, race, attempts)
    # Tests that their own author fails may simply be wrong, unless another attempt passes them.
    sound = {each.key for each in attempts if each.check == "passed"}
    sound |= {cross.author for found in crosses.values() for cross in found if cross.result == "passed"}
    attempts = [
        replace(each, crosses=tuple(replace(it, counts=it.author in sound) for it in crosses[each.key]))
        for each in attempts
    ]
    winner = record.winner(office.store.all(Receipt)) if record else None
    landed = tasks.get(winner.task_id) if winner else None
    return Comparison(race=race, attempts=ranked(attempts), due=due, landed=landed)


def _attempt(office: Office, task: Task, entrant: str, costs: list[Cost]) -> Attempt:
    tip, seen = _tip(office, task), office.store.get(Inspection, task.id)
    seen = seen if seen and seen.tip == tip and not seen.problem else None
    review = office.store.if_whole(Review, task.id)
    if not (review and (review.commit == tip or (seen and seen.review_holds))):
        review = None
    check = task.check or _last_check(office, task, tip)
    spans = [(run.finished_at or now()) - run.started_at for run in task.runs if run.started_at]
    passed_and_blocked = task.state is State.WAITING and check in ("passed", "none")
    return Attempt(
        task=task,
        agent=task.assignee or task.held_for or entrant,
        check=check,
        finished=task.state not in UNFINISHED or passed_and_blocked,
        unfit=_why_unfit(task, seen, ReviewStatus(review, False, office.config.gate.require_review)),
        wrote_tests=seen is not None and (seen.paths is None or any(map(is_test, seen.paths))),
        review=review,
        size=seen.size if seen else None,
        cost=Total.of(cost for cost in costs if cost.task_id == task.id),
        seconds=sum(span.total_seconds() for span in spans) if spans else None,
    )


def _tip(office: Office, task: Task) -> str | None:
    """The branch of one that has landed is gone."""
    receipt = office.store.if_whole(Receipt, task.id) if task.merged else None
    return receipt.tip if receipt else task.tip


def _last_check(office: Office, task: Task, tip: str | None) -> Literal["passed", "failed"] | None:
    """Of an attempt that was cancelled, and so has no standing at the gate any more."""
    runs = [
        run for run in runs_of(office, task.id) if run.tip == tip and not (run.stacked or run.unconfirmed)
    ]
    if task.state is not State.GONE or not runs:
        return None
    return "passed" if runs[-1].passed else "failed"


def _why_unfit(task: Task, seen: Inspection | None, review: ReviewStatus) -> str | None:
    if task.check == "failed":
        return State.CHECK_FAILED.value
    if task.state not in _MAY_LAND or task.check not in ("passed", "none") or seen is None:
        return task.state.value
    # It reads `checking` while one of these is being sent back.
    if seen.conflicts or seen.uncommitted or seen.unsettled or review.blocks:
        return "being sent back"
    return None


def _crosses(
    office: Office, race: Task, attempts: list[Attempt]
) -> tuple[dict[str, list[Cross]], list[Pairing]]:
    """By the attempt's key; and those that are still to be run."""
    found: dict[str, list[Cross]] = {each.key: [] for each in attempts}
    due: list[Pairing] = []
    recipe, is_over = project_recipe(office), race.group is Group.DONE
    for attempt, author in permutations(attempts, 2):
        if not author.wrote_tests or (author.task.state is State.GONE and not is_over):
            continue
        digest = recipe.with_verify(attempt.task.verify).digest
        stored = _stored(office, attempt.task, author.task)
        stored = stored if stored and (is_over or stored.recipe == digest) else None
        if stored and not stored.unconfirmed:
            found[attempt.key].append(
                Cross(author=author.key, result=stored.result, reason=stored.reason, check=stored.check)
            )
        elif attempt.check == "passed" and not attempt.unfit and not is_over:
            found[attempt.key].append(Cross(author=author.key, result="due"))
            if author.finished:
                due.append(Pairing(race, attempt.task, author.task, digest, alone=stored is not None))
    return found, due


def _stored(office: Office, attempt: Task, author: Task) -> CrossCheck | None:
    record = office.store.get(CrossChecks, attempt.id)
    found = record.by_author.get(author.id) if record else None
    holds = found and (found.tip, found.author_tip) == (_tip(office, attempt), _tip(office, author))
    return found if holds else None


def _as_json(attempt: Attempt, recommended: bool) -> dict[str, Any]:
    added, removed = attempt.size or (None, None)
    return {
        "key": attempt.key,
        "agent": attempt.agent,
        "state": attempt.task.state.value,
        "reason": attempt.task.reason,
        "branch": attempt.task.branch,
        "check": attempt.check,
        "cross_checks": [
            {"tests_of": each.author, "result": each.result, "reason": each.reason, "counts": each.counts}
            for each in attempt.crosses
        ],
        "findings": attempt.findings,
        "added": added,
        "removed": removed,
        "usd": attempt.cost.usd,
        "seconds": attempt.seconds,
        "recommended": recommended,
    }

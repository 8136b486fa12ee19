"""The state of a race, which follows from its attempts, and which of them may land by itself. Pure."""

from collections.abc import Mapping
from datetime import datetime

from msgspec.structs import replace

from office.base.text import counted
from office.status.changes import Facts, Verdict, why_not_by_itself
from office.status.comparison import UNFINISHED, Comparison
from office.tasks.model import Task
from office.tasks.state import START_GRACE, State

_PICKED = (State.LANDING, State.PULL_REQUEST, State.PULL_REQUEST_DUE)
# The race's own word for an attempt's state, where that would promise a key which only the attempt has.
_FOR_THE_RACE = {
    **dict.fromkeys((State.RETRYING, State.SILENT), State.RUNNING),
    **dict.fromkeys((State.QUESTION, State.APPROVAL), State.WAITING),
    State.PULL_REQUEST_DUE: State.PULL_REQUEST,
}


def picked(comparison: Comparison) -> Task | None:
    """The attempt that is on its way to the base."""
    on_the_way = (each.task for each in comparison.attempts if each.task.state in _PICKED)
    return comparison.landed or next(on_the_way, None)


def leader(comparison: Comparison) -> Task | None:
    """The one attempt that is picked, or that office recommends."""
    best = comparison.best
    # A paid review goes on while a move of the base has a failed rival checked again.
    in_review = best and best.task.activity and best.task.activity.step == "reviewing" and not best.review
    is_due = comparison.settled or (in_review and comparison.race.land == "auto" and _all_ran(comparison))
    return picked(comparison) or (best.task if best and is_due and comparison.race.race_started else None)


def race_as_shown(
    comparison: Comparison,
    tasks: Mapping[str, Task],
    facts: Mapping[str, Facts],
    now: datetime,
    keeper_problem: str | None,
) -> tuple[Task, datetime | None]:
    """The race's own task, and when time alone changes it. `tasks` has the leader's final state."""
    race, best, ahead = comparison.race, comparison.best, leader(comparison)
    verdict = _work_out(comparison, tasks[ahead.id] if ahead else None, facts, now, keeper_problem)
    shown = replace(
        race,
        state=verdict.state,
        reason=verdict.reason,
        recommended=best.key if best and ahead and (comparison.settled or ahead.id == best.task.id) else None,
        stalled_attempts=tuple(
            each.key for each in comparison.attempts if each.task.stalled and each.task.agent_id
        ),
        asking=tuple(each.key for each in comparison.attempts if each.task.needs_you),
    )
    return shown, verdict.holds_until


def _work_out(
    comparison: Comparison,
    ahead: Task | None,
    facts: Mapping[str, Facts],
    now: datetime,
    keeper_problem: str | None,
) -> Verdict:
    race, attempts = comparison.race, comparison.attempts
    if race.state in (State.BLOCKER_GONE, State.UNKNOWN):
        return Verdict(race.state, race.reason)
    if (landed := comparison.landed) and landed.state in (State.UNKNOWN, State.BYPASSED):
        return Verdict(State.WAITING, f"{landed.key}: {landed.reason}")
    if landed:
        return Verdict(State.LANDING, f"{landed.key} has just landed")
    if ahead and ahead.state in (*_PICKED, State.CHECKING, State.WAITING):
        return Verdict(_FOR_THE_RACE.get(ahead.state, ahead.state), f"{ahead.key}: {ahead.reason}")
    if not race.race_started:
        if now < (until := race.created_at + START_GRACE):
            return Verdict(State.QUEUED, "its attempts are being filed", None, until)
        return Verdict(State.STOPPED, "not all of its attempts were started; a retry starts the rest")
    if ahead:
        held_back = race.land == "auto" and ahead.id in facts and why_not_by_itself(facts[ahead.id])
        remarks = [
            f"{ahead.key} is recommended: {comparison.why}",
            f"does not land by itself: {held_back}" if held_back else "",
            ahead.reason if ahead.state is State.REFUSED else "",
        ]
        return Verdict(State.PICK_ONE, "; ".join(filter(None, remarks)))
    if going := [each.task for each in attempts if not each.finished]:
        return _while_going(going, len(attempts))
    if comparison.due:
        return Verdict(
            State.CHECKING, keeper_problem or f"{counted(len(comparison.due), 'cross-check')} to go"
        )
    if all(each.task.state is State.GONE for each in attempts):
        return Verdict(State.STOPPED, "every attempt was cancelled")
    causes = ", ".join(f"{each.key} {each.unfit}" for each in attempts)
    return Verdict(State.PICK_ONE, f"none is recommended: {causes}")


def _while_going(going: list[Task], count: int) -> Verdict:
    first = min(going, key=lambda task: UNFINISHED.index(task.state))
    if first.held and len(going) == count:
        return Verdict(first.state, first.reason)
    asking = "".join(f"; {task.key} needs you ({task.state.value})" for task in going if task.needs_you)
    state = _FOR_THE_RACE.get(first.state, first.state)
    return Verdict(state, f"{count - len(going)} of {count} attempts finished{asking}")


def _all_ran(comparison: Comparison) -> bool:
    return all(each.finished or each.task.state is State.CHECKING for each in comparison.attempts)

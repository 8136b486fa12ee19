"""A plan's steps: read from a list, checked, and written as one."""

import json
from collections.abc import Callable, Sequence
from itertools import count

from msgspec.structs import replace

from office.base.errors import OfficeError
from office.base.text import start_of
from office.records.plans import MOST_STEPS, PlanStep
from office.tasks.backlog.entries import Entry, Row, checked_entry
from office.tasks.backlog.order import in_order

_TEXTS = ("id", "title", "description", "blockers", "verify", "priority")


def checked_steps(entries: Sequence[Entry], name: str, is_task: Callable[[str], bool]) -> list[PlanStep]:
    """In the order given, each with an id. Refuses a cycle and an unknown blocker."""
    if len(entries) > MOST_STEPS:
        message = f"{name} has {len(entries):,} steps; the limit is {MOST_STEPS}."
        raise OfficeError("too-large", message, "Split the plan, or use `office task import`.")
    spelled = {entry.id: entry for entry in in_order(entries, name, is_task) if entry.id}
    taken = [entry.id for entry in entries]
    steps = []
    for entry in entries:
        own = spelled.get(entry.id) or replace(entry, id=free_id(taken), blockers=_spelled(entry, spelled))
        taken.append(own.id)
        steps.append(PlanStep(**{field: getattr(own, field) for field in _TEXTS}))
    return steps


def _spelled(entry: Entry, by_id: dict[str, Entry]) -> tuple[str, ...]:
    ids = {name.casefold(): name for name in by_id}
    return tuple(dict.fromkeys(ids.get(name.casefold(), name.upper()) for name in entry.blockers))


def free_id(taken: Sequence[str]) -> str:
    """The lowest number that is no step's id."""
    return next(str(number) for number in count(1) if str(number) not in taken)


def as_entries(steps: Sequence[PlanStep]) -> list[Entry]:
    """Refuses a text that no task could have."""
    rows = (Row(0, {**_texts(step), "blockers": None}) for step in steps)
    return [
        replace(checked_entry(row), blockers=step.blockers) for row, step in zip(rows, steps, strict=True)
    ]


def as_file(steps: Sequence[PlanStep]) -> str:
    """The steps as a JSON list of tasks, which reads back as the same steps."""
    return json.dumps([_texts(step) for step in steps], indent=2, ensure_ascii=False) + "\n"


def _texts(step: PlanStep) -> dict[str, object]:
    return {field: getattr(step, field) for field in _TEXTS}


def blockers_first(steps: Sequence[PlanStep]) -> list[PlanStep]:
    by_id = {step.id: step for step in steps}
    return [by_id[entry.id] for entry in in_order(as_entries(steps), "The plan", lambda _key: True)]


def without(steps: Sequence[PlanStep], dropped: PlanStep) -> list[PlanStep]:
    """What waited for the dropped step now waits for its blockers, so the order of the rest holds."""

    def bridged(step: PlanStep) -> tuple[str, ...]:
        names = (name for it in step.blockers for name in (dropped.blockers if it == dropped.id else [it]))
        return tuple(dict.fromkeys(names))

    return [replace(step, blockers=bridged(step)) for step in steps if step.id != dropped.id]


def find_step(steps: Sequence[PlanStep], typed: str) -> PlanStep:
    for step in steps:
        if step.id.casefold() == typed.strip().casefold():
            return step
    ids = ", ".join(step.id for step in steps) or "none"
    raise OfficeError(
        "no-such-step", f"No step {start_of(typed, 60)!r} is proposed.", f"The steps are: {ids}."
    )

"""How the gate treats an attempt of a race otherwise than any change. Pure."""

from msgspec.structs import replace

from office.status.changes import Facts
from office.tasks.model import Task


def as_attempts(tasks: list[Task], facts: dict[str, Facts]) -> dict[str, Facts]:
    """An attempt is always checked. Once its race has a pick, nothing more is spent on it unasked.

    The winner's landing makes the others conflict a moment before they are cancelled.
    """
    attempts = [task for task in tasks if task.racing]
    queued = {task_id for task_id, each in facts.items() if each.place[0]}
    decided = {task.race_id for task in attempts if task.is_delivered or task.id in queued}
    found = {}
    for task in (each for each in attempts if each.id in facts):
        gate = facts[task.id].gate
        if task.race_id in decided:
            gate = replace(gate, ahead="check", fix_rounds=0)
        elif gate.ahead == "off":
            gate = replace(gate, ahead="check")
        found[task.id] = replace(facts[task.id], gate=gate)
    return found

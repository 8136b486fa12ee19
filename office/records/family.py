"""Tasks that belong to another: a plan's steps, a race's attempts."""

from collections.abc import Mapping

from office.records.store import Record


class Parent(Record, kw_only=True):
    """Key: the child's id. The parent's own budget covers it."""

    KIND = "parents"
    task_id: str
    key: str


def ancestors(parents: Mapping[str, Parent], task_id: str) -> list[Parent]:
    """Nearest first."""
    found: list[Parent] = []
    while (parent := parents.get(task_id)) and parent not in found:
        found.append(parent)
        task_id = parent.task_id
    return found


def family(parents: Mapping[str, Parent], task_id: str) -> set[str]:
    """The ids of a task and of all that are below it."""
    below = (child for child in parents if any(up.task_id == task_id for up in ancestors(parents, child)))
    return {task_id, *below}

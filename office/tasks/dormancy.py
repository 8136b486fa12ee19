"""Most tasks of an old project lie dormant. Passing over them keeps an event's cost from growing. Pure."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from office.paperclip.models import Issue
from office.tasks.model import Task
from office.tasks.state import Group, State


def is_dormant(task: Task) -> bool:
    """It asks nothing of the keeper, and neither time nor the gate can change it."""
    return (
        (task.group is Group.DONE or (task.state is State.TODO and not task.tip and task.attempts is None))
        and not (task.worktree or task.held or task.racing or task.live_run)
        and not (task.plan and task.plan.due)
    )


def ties(issue: Issue | None) -> tuple[str | None, frozenset[str]]:
    """Its parent and its blockers."""
    return (
        (issue.parent_id, frozenset(each.id for each in issue.blocked_by)) if issue else (None, frozenset())
    )


class Awake:
    """The ids of the tasks that were not dormant among all `tasks`, and of those that were woken since."""

    def __init__(self, tasks: Iterable[Task], issues: Mapping[str, Issue]) -> None:
        self.ids: set[str] = set()
        self._kin: dict[str, set[str]] = defaultdict(set)  # Whose state may follow from a task's.
        tasks = list(tasks)
        for task in tasks:
            for relative in filter(None, (issues[task.id].parent_id, task.race_id, *(task.attempts or ()))):
                self._kin[task.id].add(relative)
            for blocker in task.blockers:
                self._kin[blocker.id].add(task.id)
        self.wake(task.id for task in tasks if not is_dormant(task))

    def wake(self, task_ids: Iterable[str]) -> None:
        for task_id in task_ids:
            self.ids |= {task_id, *self._kin.get(task_id, ())}

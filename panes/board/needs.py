"""Which tasks have just started to need the person."""

from collections.abc import Iterable

from office.tasks.model import Task
from office.tasks.state import State

# A task that fails, is retried by Paperclip and fails again is one need, not three.
_SAME_NEED_SECONDS = 120.0


class Needs:
    def __init__(self) -> None:
        self._present: set[object] | None = None
        self._ended_at: dict[object, float] = {}

    def started(self, tasks: Iterable[Task], clock: float) -> list[Task]:
        """What was already there at the first call is not news, and neither is the person's own commit."""
        present = {_need(task): task for task in tasks if task.needs_you}
        before, self._present = self._present, set(present)
        if before is None:
            return []
        self._ended_at = {need: at for need, at in self._ended_at.items() if clock - at < _SAME_NEED_SECONDS}
        self._ended_at |= dict.fromkeys(before - self._present, clock)
        return [
            task
            for need, task in present.items()
            if need not in before
            and need not in self._ended_at
            and not (task.state is State.READY and task.assignee == "me")
        ]


def _need(task: Task) -> object:
    asked = (*(question.id for question in task.questions), *(approval.id for approval in task.approvals))
    return (task.id, task.state, asked, task.tip if task.state is State.READY else None)


def announcement(tasks: list[Task]) -> str:
    if len(tasks) > 1:
        return f"{len(tasks)} tasks need you: {', '.join(task.key for task in tasks)}"
    return f"{tasks[0].key} {tasks[0].state.value}: {tasks[0].title}"

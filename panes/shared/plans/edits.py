"""The steps while the person edits them. The screen never waits for a save."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

from office.base.errors import OfficeError
from office.context import Office
from office.records.plans import PlanStep
from office.tasks.plans.proposal import PlanView, edit_plan, load_plan, require_no_wait_for_goal
from office.tasks.plans.steps import as_entries, checked_steps

_unsaved: set["Edits"] = set()


def finish_saving() -> None:
    """Store the edits that are still on their way, so that a plan that is opened again has them."""
    for edits in list(_unsaved):
        with suppress(OfficeError):  # The edit's own save fails too, and says so.
            edits.save()


class Edits:
    def __init__(self, office: Office, view: PlanView, is_task: Callable[[str], bool]) -> None:
        self.task, self.steps = view.task, view.proposed
        self.earlier: list[list[PlanStep]] = []
        self._office, self._is_task = office, is_task
        self._view, self._saved = view, view.proposed
        self._saving = threading.Lock()

    def checked(self, steps: Sequence[PlanStep]) -> list[PlanStep]:
        found = checked_steps(as_entries(steps), "The plan", self._is_task)
        require_no_wait_for_goal(self.task, found)
        return found

    def change(self, steps: Sequence[PlanStep]) -> None:
        found = self.checked(steps)
        self.earlier.append(self.steps)
        self.steps = found
        _unsaved.add(self)

    def undo(self) -> None:
        self.steps = self.earlier.pop()
        _unsaved.add(self)

    def save(self) -> PlanView:
        """Store the newest steps, from any thread. Refuses if someone else has changed the plan."""
        with self._saving:
            try:
                while (steps := self.steps) is not self._saved:
                    edit_plan(self._office, self._view, as_entries(steps))
                    self._view, self._saved = load_plan(self._office, self.task.id), steps
            finally:
                _unsaved.discard(self)
            return self._view

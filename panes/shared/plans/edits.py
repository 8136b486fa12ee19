"""The steps while the person edits them. The screen never waits for a save."""

import threading
from collections.abc import Callable, Sequence

from office.context import Office
from office.records.plans import PlanStep
from office.tasks.plans.proposal import PlanView, edit_plan, load_plan, require_no_wait_for_goal
from office.tasks.plans.steps import as_entries, checked_steps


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

    def undo(self) -> None:
        self.steps = self.earlier.pop()

    def save(self) -> PlanView:
        """Store the newest steps, from any thread. Refuses if someone else has changed the plan."""
        with self._saving:
            if (steps := self.steps) is not self._saved:
                edit_plan(self._office, self._view, as_entries(steps))
                self._view, self._saved = load_plan(self._office, self.task.id), steps
            return self._view

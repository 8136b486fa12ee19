"""The keys that act on a run: stop it, interrupt it, try it again, take it over."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from panes.agents.showing import Showing

if TYPE_CHECKING:
    from office.paperclip.models import Agent
    from office.tasks.model import Task


class Steering(Showing):
    @property
    def task_in_hand(self) -> "Task | None":
        run = self.run_in_hand
        return self.sheet.task_of(run) if run and self.sheet else None

    def _why_no_run(self) -> str | None:
        return self.why_offline() or (None if self.task_in_hand else "There is no run yet.")

    def why_not_stop(self) -> str | None:
        run = self.run_in_hand
        return self._why_no_run() or (None if run and run.live else "This run has ended.")

    why_not_interrupt = why_not_stop

    def action_stop(self) -> None:
        from office.tasks.actions import stop_run

        task = self.task_in_hand
        assert task
        then = partial(
            self.perform,
            "Stopping",
            partial(stop_run, self.office, task),
            f"The run of {task.key} is stopped.",
        )
        message = f"{task.title}\nThe task stays open, with its worktree and its conversation."
        self.confirm(f"Stop the run of {task.key}?", message, then, danger=True)

    def action_interrupt(self) -> None:
        from office.tasks.actions import interrupt
        from panes.shared.sending import send_text

        task = self.task_in_hand
        assert task

        message = "Its run stops, and a new one goes on with these instructions."
        send, done = (
            partial(interrupt, self.office, task),
            f"{task.assignee} goes on with {task.key} in a new run.",
        )
        send_text(self, f"Interrupt {task.assignee} at {task.key}", message, send, done)

    def _goes_on(self, task: "Task") -> None:
        self.say(f"{task.assignee} goes on with {task.key} in a new run.")

    def why_not_retry(self) -> str | None:
        task = self.task_in_hand
        if reason := self._why_no_run():
            return reason
        return (
            f"{task.key} is {task.state.value}, so it needs no retry." if task and not task.stalled else None
        )

    def action_retry(self) -> None:
        from office.tasks.actions import retry

        task = self.task_in_hand
        assert task
        self.perform("Retrying", partial(retry, self.office, task), self._goes_on)

    def why_not_retry_all(self) -> str | None:
        from office.tasks.actions import stranded

        return self.why_offline() or (
            None if self.snapshot and stranded(self.snapshot.tasks) else "No task has failed."
        )

    def action_retry_all(self) -> None:
        from office.tasks.actions import stranded
        from panes.shared.sending import retry_all

        retry_all(self, stranded(self.snapshot.tasks if self.snapshot else []))

    def why_not_take_over(self) -> str | None:
        task = self.task_in_hand
        if reason := self._why_no_run():
            return reason
        return (
            f"{task.key} has no agent or no worktree now."
            if task and not (task.agent_id and task.worktree)
            else None
        )

    def action_take_over(self) -> None:
        from office.agents.takeover import require_conversation
        from office.agents.team import find_agent
        from office.tasks.actions import stop_run
        from office.tasks.lookup import get_task

        task = self.task_in_hand
        assert task

        def prepare() -> tuple["Agent", Path]:
            now = get_task(self.office, task.id)
            agent = find_agent(self.office, now.agent_id or "")
            worktree = require_conversation(self.office, agent, now.id, now.worktree)
            if now.live_run:
                stop_run(self.office, now)
            return agent, worktree

        then = partial(self.perform, "Taking over", prepare, lambda found: self._converse(task, *found))
        message = "Its run stops. " * bool(task.live_run) + "The harness opens here, in the task's worktree."
        self.confirm(f"Take over {task.key} from {task.assignee}?", f"{message} Leave it to come back.", then)

    def _converse(self, task: "Task", agent: "Agent", worktree: Path) -> None:
        from office.agents.takeover import HAND_BACK, converse
        from office.tasks.actions import tell
        from office.workspace.environment import worktree_environment
        from panes.shared.outside import terminal_lent

        with terminal_lent(self):
            status = converse(self.office, agent, task.id, worktree, worktree_environment(worktree))
        then = partial(
            self.perform, "Handing back", partial(tell, self.office, task, HAND_BACK), self._goes_on
        )
        ended = f"The harness ended with exit status {status}. " if status else ""
        self.confirm(
            f"Hand {task.key} back to {agent.name}?", f"{ended}It goes on from here, in a new run.", then
        )

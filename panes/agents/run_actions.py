"""The keys that act on a run: read it, stop it, interrupt it, try it again, take it over."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from panes.shared.keys import action
from panes.shared.task_actions import RETRY, retry_all_key

if TYPE_CHECKING:
    from office.paperclip.models import Agent
    from office.tasks.model import Task
    from panes.agents.app import AgentsPane


def _why_no_run(pane: "AgentsPane") -> str | None:
    return pane.why_offline() or (None if pane.task_in_hand else "There is no run yet.")


def _why_not_stop(pane: "AgentsPane") -> str | None:
    run = pane.run_in_hand
    return _why_no_run(pane) or (None if run and run.live else "This run has ended.")


def _stop(pane: "AgentsPane") -> None:
    from office.tasks.actions import stop_run

    task = pane.task_in_hand
    assert task
    then = partial(
        pane.perform,
        "Stopping",
        partial(stop_run, pane.office, task),
        f"The run of {task.key} is stopped.",
    )
    message = f"{task.title}\nThe task stays open, with its worktree and its conversation."
    pane.confirm(f"Stop the run of {task.key}?", message, then, danger=True)


def _interrupt(pane: "AgentsPane") -> None:
    from office.tasks.actions import interrupt
    from panes.shared.sending import send_text

    task = pane.task_in_hand
    assert task

    message = "Its run stops, and a new one goes on with these instructions."
    send, done = (
        partial(interrupt, pane.office, task),
        f"{task.assignee} goes on with {task.key} in a new run.",
    )
    send_text(pane, f"Interrupt {task.assignee} at {task.key}", message, send, done)


def _goes_on(pane: "AgentsPane", task: "Task") -> None:
    pane.say(f"{task.assignee} goes on with {task.key} in a new run.")


def _why_not_take_over(pane: "AgentsPane") -> str | None:
    task = pane.task_in_hand
    if reason := _why_no_run(pane):
        return reason
    return (
        f"{task.key} has no agent or no worktree now."
        if task and not (task.agent_id and task.worktree)
        else None
    )


def _take_over(pane: "AgentsPane") -> None:
    from office.agents.takeover import require_conversation
    from office.agents.team import find_agent
    from office.tasks.actions import stop_run
    from office.tasks.lookup import get_task

    task = pane.task_in_hand
    assert task

    def prepare() -> tuple["Agent", Path]:
        now = get_task(pane.office, task.id)
        agent = find_agent(pane.office, now.agent_id or "")
        worktree = require_conversation(pane.office, agent, now.id, now.worktree)
        if now.live_run:
            stop_run(pane.office, now)
        return agent, worktree

    then = partial(pane.perform, "Taking over", prepare, lambda found: _converse(pane, task, *found))
    message = ("Its run stops. " if task.live_run else "") + "The harness opens here, in the task's worktree."
    pane.confirm(f"Take over {task.key} from {task.assignee}?", f"{message} Leave it to come back.", then)


def _converse(pane: "AgentsPane", task: "Task", agent: "Agent", worktree: Path) -> None:
    from office.agents.takeover import HAND_BACK, converse
    from office.tasks.actions import tell
    from office.workspace.environment import worktree_environment
    from panes.shared.suspend import terminal_lent

    with terminal_lent(pane):
        status = converse(
            pane.office, agent, task.id, worktree, worktree_environment(pane.office.folder, worktree)
        )
    then = partial(
        pane.perform, "Handing back", partial(tell, pane.office, task, HAND_BACK), partial(_goes_on, pane)
    )
    ended = f"The harness ended with exit status {status}. " if status else ""
    pane.confirm(
        f"Hand {task.key} back to {agent.name}?", f"{ended}It goes on from here, in a new run.", then
    )


def _why_no_log(pane: "AgentsPane") -> str | None:
    return None if pane.run_in_hand else (pane.why_offline() or "There is no run yet.")


def _has_runs(pane: "AgentsPane") -> bool:
    return not pane.in_library


def _in_log(pane: "AgentsPane") -> bool:
    return pane.log_run is not None


def _switch_form(pane: "AgentsPane") -> None:
    pane.log_view.toggle_raw()
    pane.refresh_footer()


def _step(direction: int, pane: "AgentsPane") -> None:
    pane.log_view.step(direction)


def _why_no_steps(pane: "AgentsPane") -> str | None:
    return "The raw log has no steps." if pane.log_view.raw else None


_step_key = partial(action, why_not=_why_no_steps, offered=_in_log)
LOG_KEYS = [
    action(
        "agents.log",
        "enter",
        "Log",
        "Show the run's log.",
        lambda pane: pane.open_log(),
        why_not=_why_no_log,
        offered=lambda pane: _has_runs(pane) and not _in_log(pane),
    ),
    action(
        "agents.raw",
        "w",
        "Raw",
        "Switch between the transcript and the raw log.",
        _switch_form,
        offered=_in_log,
    ),
    _step_key(
        "agents.next_step",
        "right_square_bracket",
        "Step",
        "Go to the next step of the run.",
        partial(_step, 1),
    ),
    _step_key(
        "agents.previous_step",
        "left_square_bracket",
        "Previous step",
        "Go to the step before.",
        partial(_step, -1),
        footer=False,
    ),
]
_run_key = partial(action, offered=_has_runs)
KEYS = [
    _run_key("agents.stop", "x", "Stop", "Stop the run. The task stays open.", _stop, why_not=_why_not_stop),
    _run_key(
        "agents.interrupt",
        "i",
        "Interrupt",
        "Stop the run, and go on with new instructions.",
        _interrupt,
        why_not=_why_not_stop,
    ),
    _run_key(
        "agents.take_over",
        "t",
        "Take over",
        "Go on with its conversation yourself, then hand it back.",
        _take_over,
        why_not=_why_not_take_over,
    ),
    RETRY.key("agents", offered=_has_runs),
    retry_all_key("agents", offered=_has_runs),
]

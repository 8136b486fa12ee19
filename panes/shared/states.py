"""How a task's state looks. Each has a sign of its own, so that none depends on colour."""

from textual.content import Content

from office.tasks.model import Task
from office.tasks.state import State
from panes.shared.theme import ACCENT, BAD, GOOD, INFO, MUTED, SPECIAL, WARN, line

QUEUE = "Queue"
LOOKS = {
    State.BYPASSED: ("↯", f"bold {BAD}"),
    State.QUESTION: ("?", f"bold {WARN}"),
    State.APPROVAL: ("!", f"bold {WARN}"),
    State.PLAN_READY: ("≡", f"bold {WARN}"),
    State.FAILED: ("✗", f"bold {BAD}"),
    State.SILENT: ("…", BAD),
    State.OVER_BUDGET: ("$", BAD),
    State.CHECK_FAILED: ("✘", f"bold {BAD}"),
    State.CONFLICTS: ("≠", f"bold {BAD}"),
    State.REVIEW_BLOCKS: ("¶", f"bold {BAD}"),
    State.UNCOMMITTED: ("±", f"bold {WARN}"),
    State.REFUSED: ("⊗", f"bold {BAD}"),
    State.PICK_ONE: ("⚑", f"bold {GOOD}"),
    State.READY: ("◆", f"bold {GOOD}"),
    State.NOT_CHECKED: ("◈", WARN),
    State.UNDONE: ("↶", WARN),
    State.PULL_REQUEST_DUE: ("⇡", f"bold {WARN}"),
    State.NOTHING_COMMITTED: ("◇", WARN),
    State.BLOCKER_GONE: ("⊘", WARN),
    State.STOPPED: ("■", WARN),
    State.UNKNOWN: ("¿", BAD),
    State.LANDING: ("↓", GOOD),
    State.CHECKING: ("◐", INFO),
    State.RUNNING: ("●", INFO),
    State.UNDER_WAY: ("»", INFO),
    State.RETRYING: ("↻", WARN),
    State.BY_HAND: ("✎", ACCENT),
    State.PULL_REQUEST: ("↑", INFO),
    State.ELSEWHERE: ("⇢", INFO),
    State.QUEUED: ("◔", INFO),
    State.WAITING: ("◌", SPECIAL),
    State.PAUSED: ("‖", WARN),
    State.TODO: ("○", ""),
    State.MERGED: ("✓", SPECIAL),
    State.MERGED_ELSEWHERE: ("⇥", SPECIAL),
    State.CLOSED: ("·", MUTED),
    State.GONE: ("×", MUTED),
}


def state_line(state: State, words: str = "") -> Content:
    sign, style = LOOKS[state]
    return line((f"{sign} {words or state.value}", style))


def section(task: Task) -> str:
    """The heading under which it is listed and counted."""
    return QUEUE if task.state is State.LANDING else task.group.value


def whose(task: Task) -> str:
    """What became of a task that was just filed or assigned."""
    if task.attempts:
        return f"{task.key} is a race of {len(task.attempts)} attempts."
    if task.held:
        return f"{task.key} {task.reason}." if task.state is State.WAITING else f"{task.key} is held."
    if task.plan and task.plan.whole and task.agent_id:
        return f"{task.assignee} is planning {task.key}. Its steps will wait for you on Board."
    if task.assignee == "me":
        return f"{task.key} is yours, in {task.worktree}"
    return f"{task.key} is with {task.assignee}." if task.assignee else f"{task.key} is not assigned."

"""Why a change cannot go through the gate: the same answer for the dialog, the state and the queue."""

from office.base.errors import OfficeError
from office.context import Office
from office.gate.change import Change, require_idle, require_settled
from office.git import branch_move, replay
from office.git.changes import listed
from office.records.branches import Bypass
from office.records.landing import Receipt
from office.tasks.model import Task
from office.tasks.sharing import require_confirmed
from office.tasks.state import State


def require_open(task: Task) -> None:
    """Refuse what needs no look at git."""
    require_idle(task)
    require_confirmed(task)
    if task.state is State.BYPASSED:
        raise bypassed(task.key, task.reason)
    if task.status == "cancelled":
        fix = f"Bring it back with `office task take {task.key}` first."
        raise OfficeError("nothing-to-merge", f"{task.key} is cancelled.", fix)


def require_gateable(office: Office, task: Task, change: Change) -> None:
    """Refuse what the gate would not take, wherever the change is to go afterwards."""
    key = task.key
    if task.attempts is not None:
        raise is_a_race(task)
    if damage := office.store.damaged_tasks().get(task.id):
        raise damage.error()
    if change.receipt:
        raise merged_already(task, change.receipt)
    require_open(task)
    require_settled(task, change)
    if paths := [file.path for file in change.uncommitted]:
        raise OfficeError(
            "dirty",
            f"{key} has uncommitted files, which the check would not see: {listed(paths)}.",
            f"Commit them with `office merge {key} --commit-leftovers`, or use --send-back.",
            files=paths,
        )
    if not change.files:
        raise nothing_to_merge(task, change)
    if change.conflicts:
        raise conflict(office, task, change)


def conflict(office: Office, task: Task, change: Change) -> OfficeError:
    first = "Send" if change.base == office.base else "Run `office sync`, then send"
    return OfficeError(
        "conflict",
        f"{task.key} conflicts with {change.base} in: {listed(change.conflicts)}.",
        f"{first} it back with `office merge {task.key} --send-back`, or rebase it yourself.",
        files=change.conflicts,
    )


def require_landable(office: Office, change: Change) -> None:
    """Refuse now what would stop the base from moving, before minutes are spent on the check."""
    tree = replay.combined(office.repo, change.base_tip, change.fork, change.tip).tree
    branch_move.require_movable(office.repo, change.base, change.base_tip, tree)


def nothing_to_merge(task: Task, change: Change) -> OfficeError:
    return OfficeError(
        "nothing-to-merge",
        f"{task.key} has no committed change that {change.base} lacks.",
        f"Commit in its worktree (`office task take {task.key}`), or tell its agent what is missing.",
    )


def merged_already(task: Task, receipt: Receipt) -> OfficeError:
    cause = f"{task.key} is already merged into {receipt.base} at {receipt.commit[:12]}."
    return OfficeError("nothing-to-merge", cause, "There is nothing left to do.")


def moved_on(key: str) -> OfficeError:
    cause = f"{key} has changed since the merge was asked for; nothing landed."
    return OfficeError("changed", cause, "Read it again, then merge.")


def is_a_race(task: Task) -> OfficeError:
    fix = f"Compare its attempts with `office race show {task.key}`, and land one with `office race pick`."
    return OfficeError("is-a-race", f"{task.key} is a race, and has no change of its own.", fix)


def rival_is_picked(task: Task, rival: Task) -> OfficeError:
    cause = f"{task.key} did not land, for {rival.key} of the same race is picked."
    return OfficeError("changed", cause, f"Only one attempt lands. See: office race show {task.parent}")


def waits_for_blockers(task: Task) -> OfficeError:
    keys = " ".join(blocker.key for blocker in task.pending_blockers)
    return OfficeError(
        "waiting",
        f"{task.key} lands only after {keys.replace(' ', ', ')}, which it is blocked by.",
        f"Merge them together with `office merge {keys} {task.key}`, or let it wait with --queue.",
    )


def bypassed(key: str, how: str) -> OfficeError:
    return OfficeError("bypassed", f"{key} bypassed the gate: {how}.", _ways_on(key))


def on_top_of_bypass(key: str, found: Bypass) -> OfficeError:
    cause = f"{key} did not land, for {found.key} has bypassed the gate since: {found.words}."
    return OfficeError("changed", cause, f"{_ways_on(found.key)} Then merge again.")


def _ways_on(key: str) -> str:
    return f"Put the base back with `office undo {key}`, or let it stand with `office undo {key} --keep`."

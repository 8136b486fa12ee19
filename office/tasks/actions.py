"""What a person does to a task. Each action looks at the task anew, and returns it as it is afterwards."""

import uuid
from collections.abc import Callable, Sequence
from typing import TypeVar

from msgspec.structs import replace

from office.agents.membership import team
from office.base.clock import now
from office.base.errors import OfficeError
from office.base.polling import poll
from office.base.progress import Progress, quiet
from office.base.text import first_line
from office.context import Office
from office.paperclip import issues, runs
from office.paperclip.models import Agent, Issue
from office.records import timeline
from office.records.gate import SendBacks
from office.records.landing import Receipt
from office.records.races import Race
from office.records.tasks import Hold, Note
from office.tasks import texts
from office.tasks.assigning import (
    Assignee,
    drop_hold,
    drop_unused_worktree,
    find_assignee,
    hand_over,
    is_begun,
    open_for_agent,
    part_from_parent,
    require_can_start,
)
from office.tasks.filing import edit
from office.tasks.holds import held_for
from office.tasks.lookup import get_task, open_attempts
from office.tasks.mirror import publish
from office.tasks.model import Task
from office.tasks.races import start_attempts
from office.tasks.state import Group, State

T = TypeVar("T")
_PATIENCE_SECONDS = 30
_CONTINUE = "Continue this task from where you stopped. Commit your work, then close the task."


def tell(office: Office, task: Task, text: str, interrupt: bool = False) -> Task:
    """Say something to the task's agent, which costs a run. `interrupt` stops a live run first."""
    told = post(office, task, text, str(uuid.uuid4()), interrupt)
    count_rounds_anew(office, task.id)
    return told


def post(office: Office, task: Task, text: str, request_id: str, interrupt: bool = False) -> Task:
    """Wake the task's agent with a comment, whoever speaks."""
    text = texts.checked_message(text)
    task = _no_race(_unmerged(office, task))
    require_agent_can_run(office, task)
    texts.remember_exact(office, task.id, text)
    part_from_parent(office, task)
    open_for_agent(office, task)
    issue = issues.once_cleaned_up(office.api, task.id)
    if not task.live_run and (issue.execution_blocker or {}).get("recoveryActionId"):
        issues.lift_execution_hold(office.api, issue)
    if task.state is State.RETRYING and task.live_run:  # The person's word goes before the timer's.
        runs.cancel_run(office.api, task.live_run.id)
    issues.add_comment(office.api, task.id, text, request_id, interrupt)
    if not interrupt and task.state in (State.RUNNING, State.SILENT, State.QUEUED):
        return get_task(office, task.id)
    return once_woken(office, task)


def count_rounds_anew(office: Office, task_id: str) -> None:
    """A person has spoken, so the automatic send-backs so far no longer count against `gate.fix_rounds`."""
    if earlier := office.store.get(SendBacks, task_id):
        office.store.put(task_id, SendBacks(made=[replace(each, counts=False) for each in earlier.made]))


def interrupt(office: Office, task: Task, text: str) -> Task:
    return tell(office, task, text, interrupt=True)


def note(office: Office, task: Task, text: str) -> Task:
    """Add to the thread for people to read. It wakes nobody."""
    record = Note(text=texts.checked_message(text), author_id=office.user_id, at=now())
    publish(office, task.id, f"Note: {first_line(text)}", record, slot=str(uuid.uuid4()))
    return get_task(office, task.id)


def cancel(office: Office, task: Task) -> Task:
    """Stop its runs and close it, and so its children that have not landed. Branches and threads stay."""
    task = _unmerged(office, task)
    if task.status != "cancelled":
        issues.set_status(office.api, task.id, "cancelled")
    drop_hold(office, task.id)
    drop_unused_worktree(office, _stop_runs(office, get_task(office, task.id)))
    cancel_children(office, task.id)
    return get_task(office, task.id)


def cancel_children(office: Office, task_id: str) -> None:
    """The newest first, so that none is left waiting for a blocker that is gone."""
    for issue in reversed(issues.list_children(office.api, office.company_id, task_id)):
        if (
            issue.project_id == office.project_id
            and (child := get_task(office, issue.id)).group is not Group.DONE
        ):
            try:
                cancel(office, child)
            except OfficeError as error:
                if error.code != "already-merged":  # It has landed this very moment.
                    raise


def stop_run(office: Office, task: Task) -> Task:
    """Stop the task's live and queued runs, and leave it open."""
    task = get_task(office, task.id)
    if not task.live_run:
        raise OfficeError("not-running", f"{task.key} has no live run.", "There is nothing to stop.")
    return _stop_runs(office, task)


def take(office: Office, task: Task, progress: Progress = quiet) -> Task:
    """Do it by hand, in the task's own worktree. A live run is stopped; its work stays."""
    task = _no_race(_unmerged(office, task))
    if task.state is State.BLOCKER_GONE and not is_begun(office, task):
        fix = f"Drop that blocker first, with `office task retry {task.key}` or `office task edit`."
        raise OfficeError("waiting", f"{task.key} waits in vain: {task.reason}.", fix)
    if task.waits_for and not is_begun(office, task):
        fix = f"Have it once that is merged with `office task assign {task.key} me`, or remove the blocker."
        raise OfficeError("waiting", f"{task.key} waits for {', '.join(task.waits_for)} to be merged.", fix)
    return _reassign(office, task, "me", progress)


def assign(office: Office, task: Task, to: str, progress: Progress = quiet) -> Task:
    """`to` is `yes`, `no`, `me` or an agent's name."""
    task, assignee = _no_race(_unmerged(office, task)), find_assignee(office, to)
    if isinstance(assignee, Agent) and assignee.id == task.agent_id:
        if not task.stalled and task.state not in (State.GONE, State.TODO, State.WAITING, State.BLOCKER_GONE):
            return task  # It has the task already, and a run would cost money or reopen finished work.
        if task.status != "backlog" and not task.waits_for:
            return tell(office, task, _CONTINUE)
    return _reassign(office, task, assignee, progress)


def retry(office: Office, task: Task) -> Task:
    """Have the agent continue a task that failed or stopped, in the same worktree and conversation."""
    task = get_task(office, task.id)
    if task.state is State.BLOCKER_GONE or (task.held and task.state is not State.WAITING):
        return start_anyway(office, task)
    if task.attempts is not None:
        return _retry_race(office, task)
    if not task.stalled:
        doing = "has a finished change" if task.state is State.NOT_CHECKED else f"is {task.state.value}"
        fix = "Use `office task tell` to give its agent more to do."
        raise OfficeError("nothing-to-retry", f"{task.key} {doing}, so it needs no retry.", fix)
    return tell(office, task, _CONTINUE)


def _retry_race(office: Office, race: Task) -> Task:
    if not race.race_started and not race.closed:
        return start_attempts(office, race)
    stalled = [each for each in open_attempts(office, race) if each.stalled and each.agent_id]
    if not stalled:
        fix = f"See them with `office race show {race.key}`."
        raise OfficeError("nothing-to-retry", f"No attempt of {race.key} has failed or stopped.", fix)
    for attempt in stalled:
        retry(office, attempt)
    return get_task(office, race.id)


def for_each(tasks: Sequence[Task], act: Callable[[Task], T]) -> list[T | OfficeError]:
    """One refusal does not stop the rest. Each names its task."""
    outcomes: list[T | OfficeError] = []
    for task in tasks:
        try:
            outcomes.append(act(task))
        except OfficeError as error:
            cause = error.message if task.key in error.message else f"{task.key}: {error.message}"
            outcomes.append(OfficeError(error.code, cause, error.fix, key=task.key))
    return outcomes


def retry_all(office: Office, tasks: Sequence[Task]) -> list[Task | OfficeError]:
    """Retry every task whose run failed."""
    return for_each([task for task in tasks if task.stranded], lambda task: retry(office, task))


def start_anyway(office: Office, task: Task) -> Task:
    """Drop the blockers that will never be merged. The task starts unless it has others."""
    task = _unmerged(office, task)
    if task.held:
        require_can_start(office, held_for(office, task), task.id)
    return edit(office, task, blockers=[blocker.id for blocker in task.blockers if not blocker.dead])


def close_as_merged(office: Office, issue: Issue, note: str) -> None:
    """Mark a landed task done, waking nobody. If it has won a race, end that. Repeatable."""
    _close(office, issue, note)
    for race_id, race in office.store.all(Race).items():
        winner = race.winner(office.store.all(Receipt)) if issue.id in race.attempt_ids else None
        if winner and winner.task_id == issue.id:
            _end_race(office, get_task(office, race_id))


def _end_race(office: Office, race: Task) -> None:
    """The race is closed last, so an open one with a winner still has losers to cancel."""
    if race.merged:
        cancel_children(office, race.id)
        timeline.record(office.store, race.reason, "race-won", race.reason, (race.id, race.key))
        _close(office, issues.get_issue(office.api, race.id), race.reason)


def _close(office: Office, issue: Issue, note: str) -> None:
    if issue.status != "done":
        # A comment wakes nobody only when it comes with the closing; on a cancelled task it would reopen it.
        issues.set_status(office.api, issue.id, "done", None if issue.status == "cancelled" else note)
    drop_hold(office, issue.id)


def require_agent_can_run(office: Office, task: Task) -> None:
    """Refuse what would wake the task's agent when the run could not succeed."""
    if task.waits_for and (task.held or not task.runs):
        message = f"{task.key} waits for {', '.join(task.waits_for)} to be merged."
        raise OfficeError("waiting", message, "Edit its description, or leave a note.")
    agent = next((agent for agent in team(office) if agent.id == task.agent_id), None)
    if agent is None:
        fix = f"Assign one with `office task assign {task.key} yes`, or leave a note."
        raise OfficeError("no-agent", f"{task.key} has no agent of this project.", fix)
    if agent.status == "paused":
        raise OfficeError("paused", f"{agent.name} is paused.", "Resume it in Agents first.")
    require_can_start(office, agent, task.id)


def once_woken(office: Office, task: Task) -> Task:
    """Paperclip queues a run a moment after its reply. Wait for it, so that `wait` cannot miss it."""
    known = {run.id for run in task.runs}

    def has_new_run() -> bool:
        return any(run.id not in known for run in runs.task_runs(office.api, task.id))

    if _wait_until(lambda: has_new_run() or issues.send_stranded_comments(office.api, task.id)):
        _wait_until(has_new_run)
    return get_task(office, task.id)


def _reassign(office: Office, task: Task, assignee: Assignee, progress: Progress) -> Task:
    if reason := task.plan and task.plan.why_not_handed_over(task.key, by_hand=assignee == "me"):
        raise OfficeError("is-plan", reason, f"See: office plan show {task.key}")
    require_can_start(office, assignee, task.id)
    if task.live_run:
        task = _stop_runs(office, task)
    if isinstance(assignee, Agent):
        issues.once_cleaned_up(office.api, task.id)
    hand_over(office, task, assignee, progress)
    if isinstance(assignee, Agent) and assignee.status != "paused" and not office.store.get(Hold, task.id):
        return once_woken(office, task)
    return get_task(office, task.id)


def _stop_runs(office: Office, task: Task) -> Task:
    def all_stopped() -> bool:
        live = [run for run in runs.task_runs(office.api, task.id) if run.live]
        for run in live:
            runs.cancel_run(office.api, run.id)
        return not live

    if task.live_run and not _wait_until(all_stopped):
        raise OfficeError("busy", f"A run of {task.key} did not stop.", "Run `office repair`.")
    return get_task(office, task.id) if task.live_run else task


def _unmerged(office: Office, task: Task) -> Task:
    task = get_task(office, task.id)
    if task.merged:
        fix = f"File a new task, or take the landing back with `office undo {task.key}`."
        raise OfficeError("already-merged", f"{task.key} is merged already.", fix)
    return task


def _no_race(task: Task) -> Task:
    if task.attempts is not None:
        fix = f"Name one of its attempts. `office race show {task.key}` lists them."
        raise OfficeError("is-a-race", f"{task.key} is a race, and nobody works on it itself.", fix)
    return task


def _wait_until(condition: Callable[[], bool]) -> bool:
    return poll(condition, _PATIENCE_SECONDS, every=0.2)

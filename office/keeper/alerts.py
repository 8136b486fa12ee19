"""Noticing that a task has started to need the person, and telling them once."""

import json
import subprocess
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime, timedelta

import msgspec

from office.base.clock import now
from office.base.environment import without_paperclip
from office.base.paths import folder_key
from office.base.processes import end_tree, new_tree
from office.base.text import one_line
from office.config import settings
from office.context import Office
from office.records import timeline
from office.records.timeline import Alert, Entry, Needs
from office.status.judge import Judged
from office.tasks.model import Task
from office.tasks.state import State

# A task that fails, is retried by Paperclip and fails again is one need, not three.
SAME_NEED = timedelta(seconds=120)
_COMMAND_SECONDS = 30
_DOUBT_SECONDS = 3.0
_FLEETING = (State.STOPPED, State.NOTHING_COMMITTED, State.BLOCKER_GONE, State.UNKNOWN, State.REFUSED)
_OF_A_CHANGE = (State.READY, State.NOT_CHECKED, State.CHECK_FAILED, State.CONFLICTS, State.REVIEW_BLOCKS)
# The person has just brought these about.
_OWN_DOING = (State.READY, State.NOT_CHECKED, State.UNCOMMITTED)

Ended = Mapping[str, datetime | None]


def started(
    tasks: Iterable[Task], known: Ended, moment: datetime
) -> tuple[list[Task], dict[str, datetime | None]]:
    """The tasks whose need is news, and what is known afterwards."""
    present = {_need(task): task for task in tasks if task.needs_you}
    recent = {need: at or moment for need, at in known.items() if at is None or moment - at < SAME_NEED}
    news = [task for need, task in present.items() if need not in recent and not _is_own_doing(task)]
    return news, {**recent, **dict.fromkeys(present)}


class Doubts:
    """Some states show for a moment between two writes, as when an answer has yet to start its run."""

    def __init__(self, look_again: Callable[[], None]) -> None:
        self._look_again = look_again
        self._since: dict[str, float] = {}

    def lasting(self, tasks: Iterable[Task]) -> list[Task]:
        """Without those whose need is of that kind, and too new to be believed."""
        tasks, clock = list(tasks), time.monotonic()
        needs = {_need(task) for task in tasks if task.state in _FLEETING}
        if needs - self._since.keys():
            timer = threading.Timer(_DOUBT_SECONDS, self._look_again)
            timer.daemon = True
            timer.start()
        self._since = {need: self._since.get(need, clock) for need in needs}
        young = {need for need, since in self._since.items() if clock - since < _DOUBT_SECONDS}
        return [task for task in tasks if not young or _need(task) not in young]


def notice(office: Office, judged: Judged, doubts: Doubts | None = None) -> None:
    tasks = doubts.lasting(judged.snapshot.tasks) if doubts else judged.snapshot.tasks
    stored = office.store.get(Needs, name := folder_key(office.folder))
    known = stored.ended_at if stored else {}
    news, after = started(tasks, known, now())
    for task in news:
        run = facts.run if (facts := judged.facts.get(task.id)) else None
        said_of_base = task.state is State.CHECK_FAILED and run and run.check.blames_base
        asks = task.state in (State.QUESTION, State.APPROVAL)
        timeline.record(
            office.store,
            (_need(task), task.last_run and task.last_run.id),
            "question" if asks else "needs-you",
            task.reason if asks else f"{task.state.value}: {task.reason}",
            (task.id, task.key),
            None if said_of_base else "ring",
        )
    if after != known:
        office.store.put(name, Needs(ended_at=after))


def deliver(office: Office, log: Callable[[str], None]) -> None:
    """One bell for all that is waiting, and `notify_command` for each."""
    from office.session.notify import alert

    waiting = dict(sorted(office.store.all(Alert).items(), key=lambda pair: pair[1].entry.at))
    command = settings.load().notify_command
    if ringing := [each.entry for each in waiting.values() if each.rings]:
        log(f"alert: {(words := announcement(ringing))}")
        alert(office.folder, words)
    for name, each in waiting.items():
        if command and (problem := _run_command(office, command, each.entry)):
            log(f"notify_command {problem}")
        office.store.delete(Alert, name)


def announcement(entries: list[Entry]) -> str:
    keys = list(dict.fromkeys(entry.key for entry in entries if entry.key))
    if len(keys) > 1:
        return f"{len(keys)} tasks need you: {', '.join(keys)}"
    return f"{entries[-1].key or ''} {entries[-1].text}".strip()


def _need(task: Task) -> str:
    asked = (*(question.id for question in task.questions), *(approval.id for approval in task.approvals))
    return " ".join([task.id, task.state.value, *asked, (task.state in _OF_A_CHANGE and task.tip) or ""])


def _is_own_doing(task: Task) -> bool:
    if task.state is State.PLAN_READY:
        return not task.runs  # They wrote the steps.
    return task.state is State.UNDONE or (
        task.assignee == "me" and task.state in _OWN_DOING and task.land == "ask"
    )


def _run_command(office: Office, command: str, entry: Entry) -> str | None:
    about = {"project": office.binding.project_name, "folder": str(office.folder)}
    message, tree = json.dumps(msgspec.to_builtins(entry.to_json() | about)) + "\n", new_tree()
    try:
        done = subprocess.run(
            ["sh", "-c", command],
            input=message.encode(),
            cwd=office.folder,
            env=without_paperclip() | tree,
            stdout=subprocess.DEVNULL,
            timeout=_COMMAND_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        end_tree(None, tree)
        return f"did not end within {_COMMAND_SECONDS} s: {one_line(command)}"
    return f"exited with status {done.returncode}: {one_line(command)}" if done.returncode else None

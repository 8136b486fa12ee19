"""What can be done to a task, declared once for every pane. `TELL.key("board")` is the key `board.tell`.

An action works on the pane's `task_in_hand`. One that takes several works on its `marked_tasks`, if there
are any. The dialogs are imported at the first key that needs one, since that is slow.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from textual.binding import Binding

from office.status import actions as rules
from office.tasks.model import Task
from panes.shared.app import PaneApp
from panes.shared.keys import action

Rule = Callable[[Task], str | None]


@dataclass(frozen=True)
class TaskAction:
    name: str
    keys: str
    label: str
    tooltip: str
    rule: Rule  # Why it cannot be done to a task.
    does: Callable[[PaneApp, list[Task]], object]
    takes_several: bool

    def key(
        self,
        pane: str,
        keys: str | None = None,
        footer: bool | Callable[[PaneApp], bool] = True,
        offered: Callable[[Any], bool] = lambda _: True,
    ) -> Binding:
        name, keys = f"{pane}.{self.name}", keys or self.keys
        return action(
            name,
            keys,
            self.label,
            self.tooltip,
            self.run,
            why_not=self.why_not,
            offered=offered,
            footer=footer,
        )

    def why_not(self, app: PaneApp) -> str | None:
        if reason := app.why_offline():
            return reason
        reasons = [self.rule(task) for task in self._in_hand(app)]
        return None if None in reasons else next(iter(reasons), "There is no task here.")

    def run(self, app: PaneApp) -> None:
        self.does(app, [task for task in self._in_hand(app) if self.rule(task) is None])

    def _in_hand(self, app: PaneApp) -> list[Task]:
        if self.takes_several and app.marked_tasks:
            return app.marked_tasks
        return [app.task_in_hand] if app.task_in_hand else []


def on_task(
    name: str, keys: str, label: str, tooltip: str, rule: Rule = lambda _: None
) -> Callable[[Callable[[PaneApp, Task], object]], TaskAction]:
    return lambda does: TaskAction(name, keys, label, tooltip, rule, lambda app, ts: does(app, ts[0]), False)


def on_tasks(
    name: str, keys: str, label: str, tooltip: str, rule: Rule
) -> Callable[[Callable[[PaneApp, list[Task]], object]], TaskAction]:
    return lambda does: TaskAction(name, keys, label, tooltip, rule, does, True)


def as_status_says(name: rules.Action) -> Rule:
    return partial(rules.why_not, action=name)


@on_task(
    "answer",
    "a",
    "Answer",
    "Answer a question, approve, or decide about a cancelled blocker.",
    as_status_says("answer"),
)
def ANSWER(app: PaneApp, task: Task) -> None:
    from panes.shared.answers import decide

    decide(app, task)


@on_tasks("merge", "m", "Merge", "Approve the change. It lands once it has passed.", as_status_says("merge"))
def MERGE(app: PaneApp, tasks: list[Task]) -> None:
    from panes.shared.approval import approve

    approve(app, tasks)


@on_tasks("unqueue", "x", "Unqueue", "Take the change out of the queue.", as_status_says("unqueue"))
def UNQUEUE(app: PaneApp, tasks: list[Task]) -> None:
    from panes.shared.task_dialogs import unqueue

    unqueue(app, tasks)


@on_tasks("check", "C", "Check", "Check the change on the present base.", as_status_says("check"))
def CHECK(app: PaneApp, tasks: list[Task]) -> None:
    from panes.shared.task_dialogs import check

    check(app, tasks)


@on_tasks(
    "land",
    "L",
    "By itself",
    "Let it land by itself once it has passed, or have it wait for you again.",
    as_status_says("land"),
)
def LAND(app: PaneApp, tasks: list[Task]) -> None:
    from panes.shared.task_dialogs import switch_landing

    switch_landing(app, tasks)


@on_tasks(
    "retry", "T", "Retry", "Have the agent continue where it failed or stopped.", as_status_says("retry")
)
def RETRY(app: PaneApp, tasks: list[Task]) -> None:
    from panes.shared.task_dialogs import retry

    retry(app, tasks)


@on_task("tell", "t", "Tell", "Tell the agent something. This costs a run.", as_status_says("tell"))
def TELL(app: PaneApp, task: Task) -> None:
    from panes.shared.task_dialogs import tell

    tell(app, task)


@on_tasks(
    "assign", "A", "Assign", "Give the task to an agent, to you, or to nobody.", as_status_says("assign")
)
def ASSIGN(app: PaneApp, tasks: list[Task]) -> None:
    from panes.shared.task_dialogs import reassign

    reassign(app, tasks)


@on_task("take", "h", "By hand", "Take the task by hand, in its own worktree.", as_status_says("take"))
def TAKE(app: PaneApp, task: Task) -> None:
    from panes.shared.task_dialogs import take

    take(app, task)


@on_tasks(
    "close",
    "d",
    "Finished",
    "Accept a task without code as finished. What waited for it starts.",
    as_status_says("close"),
)
def CLOSE(app: PaneApp, tasks: list[Task]) -> None:
    from panes.shared.task_dialogs import close

    close(app, tasks)


@on_tasks(
    "cancel", "c", "Cancel", "Cancel the task. Its branch and thread are kept.", as_status_says("cancel")
)
def CANCEL(app: PaneApp, tasks: list[Task]) -> None:
    from panes.shared.task_dialogs import cancel

    cancel(app, tasks)


@on_task(
    "plan",
    "b",
    "Plan",
    "Read, edit and start the steps that are proposed, or have the task broken into some.",
    lambda task: None if task.proposed else rules.why_not(task, "plan"),
)
def PLAN(app: PaneApp, task: Task) -> None:
    from panes.shared.plans.actions import plan

    plan(app, task)


@on_task("note", "N", "Note", "Leave a note for people. It wakes nobody.")
def NOTE(app: PaneApp, task: Task) -> None:
    from panes.shared.task_dialogs import note

    note(app, task)


@on_task("edit", "e", "Edit", "Edit the title, description, blockers or verify command.")
def EDIT(app: PaneApp, task: Task) -> None:
    from panes.shared.task_edits import edit

    edit(app, task)


@on_task("priority", "p", "Priority", "Change the priority.")
def PRIORITY(app: PaneApp, task: Task) -> None:
    from panes.shared.task_edits import prioritise

    prioritise(app, task)


def retry_all_key(pane: str, offered: Callable[[Any], bool] = lambda _: True) -> Binding:
    def stranded(app: PaneApp) -> list[Task]:
        return [task for task in app.snapshot.tasks if task.stranded] if app.snapshot else []

    def retry_all(app: PaneApp) -> None:
        from panes.shared.task_dialogs import retry_after_asking

        retry_after_asking(app, stranded(app))

    return action(
        f"{pane}.retry_all",
        "ctrl+r",
        "Retry all",
        "Retry every task whose run failed.",
        retry_all,
        why_not=lambda app: app.why_offline() or (None if stranded(app) else "No task has a failed run."),
        offered=offered,
        footer=False,
    )

"""One task as text: what it needs, its facts, description, change, thread and runs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, get_args

from textual.content import Content

from office.base.clock import duration, local_time, now
from office.base.errors import OfficeError
from office.base.text import counted
from office.paperclip.models import Run
from office.status.actions import Action, available
from office.tasks.model import Blocker, Task
from office.tasks.state import Group, State
from panes.shared.states import state_line
from panes.shared.theme import (
    ACCENT,
    BAD,
    GOOD,
    INFO,
    MUTED,
    SPECIAL,
    STRONG,
    WARN,
    Cell,
    fitted,
    heading,
    line,
    line_counts,
    lines,
    text,
)

if TYPE_CHECKING:
    from office.gate.change import Change
    from office.status.at_work import AtWork
    from panes.board.data import TaskData

# Beside the list a task is shown in part, so that moving the cursor costs the same for any task.
_PREVIEW_CHARACTERS = 1500
_PREVIEW_ITEMS = 6
_LABEL_WIDTH = 10
_AUTHOR_STYLES = {"person": ACCENT, "agent": SPECIAL, "office": INFO, "note": WARN, "system": MUTED}
_RETRY = [("retry", "retry"), ("tell", "tell it more"), ("retry_all", "retry all that failed")]
_NEXT_STEPS = {
    State.BYPASSED: [("work", "read it, then put the base back or keep it")],
    State.QUESTION: [("answer", "answer")],
    State.APPROVAL: [("answer", "approve or reject")],
    State.PLAN_READY: [("plan", "read, edit and start it"), ("cancel", "cancel")],
    State.UNDER_WAY: [("land", "let its steps land by themselves"), ("cancel", "cancel what has not landed")],
    State.FAILED: _RETRY,
    State.RETRYING: _RETRY,
    State.OVER_BUDGET: [("costs", "raise the budget"), ("retry", "then retry")],
    State.SILENT: [("agents", "read its log, or stop it")],
    State.CHECK_FAILED: [("work", "see the failure"), ("check", "check again"), ("tell", "tell it more")],
    State.CONFLICTS: [("work", "see the conflict, or send it back"), ("take", "take it by hand")],
    State.REVIEW_BLOCKS: [("work", "read the findings"), ("tell", "tell it more")],
    State.UNCOMMITTED: [("work", "see the files, or commit them"), ("tell", "tell it more")],
    State.REFUSED: [("work", "see what is in the way"), ("merge", "try again")],
    State.READY: [("work", "read and merge it"), ("merge", "merge"), ("tell", "ask for changes")],
    State.NOT_CHECKED: [("check", "check it"), ("work", "read it"), ("merge", "check and merge")],
    State.UNDONE: [("work", "read it"), ("tell", "ask for changes"), ("cancel", "cancel")],
    State.LANDING: [("unqueue", "take it out of the queue"), ("work", "watch it")],
    State.CHECKING: [("work", "watch the check"), ("merge", "merge once it passes")],
    State.NOTHING_COMMITTED: [
        ("work", "look at its worktree"),
        ("close", "accept as finished"),
        ("retry", "retry"),
        ("cancel", "cancel"),
    ],
    State.BLOCKER_GONE: [("answer", "decide: start anyway, or cancel")],
    State.STOPPED: [("retry", "retry"), ("take", "take it by hand"), ("cancel", "cancel")],
    State.UNKNOWN: [("repair", "see what is wrong")],
    State.RUNNING: [("agents", "watch it"), ("tell", "tell it more"), ("land", "land by itself")],
    State.BY_HAND: [("work", "open its worktree")],
    State.PAUSED: [("agents", "resume its agent")],
    State.PULL_REQUEST_DUE: [("work", "read the feedback, or send it back"), ("sync", "sync")],
    State.MERGED_ELSEWHERE: [("sync", "bring the base up to its upstream")],
    State.TODO: [("assign", "assign"), ("take", "take it by hand")],
}
_OF_A_RACE = [
    ("work", "compare, and pick one"),
    ("retry", "retry those that failed"),
    ("land", "land the best by itself"),
]
_ACTIONS: frozenset[str] = frozenset(get_args(Action))


def next_steps(task: Task) -> list[tuple[str, str]]:
    """The keys that the task's state calls for and that can act, by the last part of their names."""
    refused = _ACTIONS.difference(available(task)) | ({"land"} if task.land == "auto" else set())
    is_race = task.attempts is not None and task.state not in (State.MERGED, State.GONE, State.BLOCKER_GONE)
    called_for = _OF_A_RACE if is_race else _NEXT_STEPS.get(task.state, [])
    if task.state is State.PULL_REQUEST_DUE and task.pull_request and task.pull_request.state == "merged":
        called_for = _NEXT_STEPS[State.MERGED_ELSEWHERE]
    elif task.state is State.UNDONE and not task.tip:
        called_for = []
    steps = [step for step in called_for if step[0] not in refused]
    undecided = task.proposed or (task.plan and task.plan.proposed and not task.live_run)
    if undecided and "plan" not in dict(steps):
        steps.insert(0, ("plan", "decide on the proposed steps"))
    return steps


@dataclass(frozen=True)
class Sheet:
    task: Task
    data: "TaskData | None"
    trouble: OfficeError | None  # Why there is no data, or no newer one.
    keys: Mapping[str, str]  # By the last part of a key's name.
    whole: bool
    at_work: "AtWork | None"

    def content(self) -> Content:
        parts = (
            self._summary(),
            self._description(),
            self._steps(),
            self._files(),
            self._thread(),
            self._runs(),
        )
        return Content("\n\n").join(lines(part) for part in map(list, parts) if part)

    def _summary(self) -> Iterator[Cell]:
        task, data = self.task, self.data
        is_goal = bool(task.plan and task.plan.whole)
        status = "cancelled" if task.status == "cancelled" else task.status_word
        yield line((task.title, STRONG), (f"  status: {status}", MUTED))
        reason = (data and data.held_because) or task.reason or (self.at_work.doing if self.at_work else "")
        yield line(state_line(task.state), "  ", text(self._cut(reason)))
        if steps := self._next_steps():
            yield Content("   ").join(steps)
        yield ""
        who = task.assignee or (f"{task.held_for}, once it can start" if task.held_for else "nobody")
        who = f"a race of {len(task.attempts)} attempts" if task.attempts else who
        yield _fact("assigned", f"{who} · {task.priority} priority")
        if task.parent:
            yield _fact("part of", task.parent)
        if task.land == "auto" and task.group is not Group.DONE:
            yield _fact("lands", f"{'each step ' * is_goal}by itself, once it has passed")
        if task.overlaps:
            yield _fact("overlaps", line((f"it will conflict with {', '.join(task.overlaps)}", WARN)))
        for blocker in task.blockers:
            yield _fact("blocker", line(f"{blocker.key} ", _blocker_state(blocker), f"  {blocker.title}"))
        if task.verify:
            yield _fact("verify", text(task.verify))
        if task.unconfirmed_verify:
            yield _fact(
                "verify", line(("from another machine, to confirm in Work: ", WARN), task.unconfirmed_verify)
            )
        if task.pull_request:
            yield _fact("pull", text(task.pull_request.url))
        if task.conflicts:
            from office.git.changes import listed

            yield _fact("conflicts", line((f"with {task.base} in {listed(task.conflicts)}", BAD)))
        if data and (task.has_commits or not is_goal) and task.attempts is None:
            yield _fact("change", _change_summary(data.change))
        if data:
            yield _fact("cost", data.cost)
        if self.trouble:
            yield line((f"{'Not up to date' if data else 'Not loaded'}: {self.trouble.message}", WARN))
        elif not data:
            yield line(("loading…", f"italic {MUTED}"))

    def _next_steps(self) -> list[Content]:
        return [
            line((self.keys[name], f"bold {ACCENT}"), " ", (words, MUTED))
            for name, words in next_steps(self.task)
            if name in self.keys
        ]

    def _description(self) -> Iterator[Cell]:
        description = self.data.description if self.data else self.task.description
        if description.strip():
            yield heading("Description")
            yield self._cut(description)

    def _steps(self) -> Iterator[Cell]:
        steps = self.data.steps if self.data else []
        if steps:
            yield heading("Proposed steps")
        for step in steps:
            after = f"  after {', '.join(step.blockers)}" if step.blockers else ""
            yield line((f"{step.id}  ", INFO), step.title, (after, SPECIAL))
            if step.verify:
                yield text(f"  $ {step.verify}", MUTED)

    def _files(self) -> Iterator[Cell]:
        change = self.data.change if self.data else None
        if change is None or isinstance(change, OfficeError) or not change.files:
            return
        yield heading("Files")
        shown = change.files[: 200 if self.whole else _PREVIEW_ITEMS]
        for file in shown:
            size = line(("binary", MUTED)) if file.binary else line_counts(file.added, file.removed)
            yield line(fitted(size, max(_LABEL_WIDTH, size.cell_length + 1)), file.path)
        if hidden := len(change.files) - len(shown):
            yield line((f"and {hidden:,} more, in Work", MUTED))

    def _thread(self) -> Iterator[Cell]:
        thread = self.data.thread if self.data else []
        spoken = [message for message in thread if message.kind != "system"]
        shown = thread if self.whole else spoken[-_PREVIEW_ITEMS:]
        if shown:
            yield heading("Thread")
        if not self.whole and (hidden := len(spoken) - len(shown)):
            yield line((f"{counted(hidden, 'earlier message')}{self._how_to_open()}", MUTED))
        for message in shown:
            if message.kind == "event":
                yield line((f"· {local_time(message.at)}  ", MUTED), text(self._cut(message.text), INFO))
                continue
            author = f"{message.author} (note)" if message.kind == "note" else message.author
            yield line(
                (author, f"bold {_AUTHOR_STYLES[message.kind]}"), (f"  {local_time(message.at)}", MUTED)
            )
            yield text(self._cut(message.text), MUTED if message.kind == "system" else "")

    def _runs(self) -> Iterator[Cell]:
        runs = self.task.runs
        costs = self.data.run_costs if self.data else {}
        if runs:
            yield line(heading("Runs"), (f"  {len(runs)}", MUTED))
        for run in runs if self.whole else runs[:_PREVIEW_ITEMS]:
            yield _run_line(run, costs.get(run.id, ""))
        if not self.whole and (hidden := len(runs[_PREVIEW_ITEMS:])):
            yield line((f"{counted(hidden, 'earlier run')}{self._how_to_open()}", MUTED))

    def _cut(self, words: str) -> str:
        if self.whole or len(words) <= _PREVIEW_CHARACTERS:
            return words
        return f"{words[:_PREVIEW_CHARACTERS]}…{self._how_to_open()}"

    def _how_to_open(self) -> str:
        return f" ({self.keys.get('open', 'Enter')} shows all)"


def _fact(label: str, value: Cell) -> Content:
    return line((label.ljust(_LABEL_WIDTH), MUTED), value)


def _blocker_state(blocker: Blocker) -> tuple[str, str]:
    if blocker.resolved:
        return ("✓ finished", GOOD)
    return ("× will not land", BAD) if blocker.dead else ("◌ not merged yet", SPECIAL)


def _change_summary(change: "Change | OfficeError") -> Content:
    if isinstance(change, OfficeError) and change.code == "elsewhere":
        return line((change.message, MUTED))
    if isinstance(change, OfficeError):
        return line((f"not known: {change.message}", BAD))
    left = (f" · {counted(len(change.uncommitted), 'uncommitted file')}", WARN) if change.uncommitted else ""
    if not change.commits:
        return line("no commits", left)
    size = line_counts(sum(file.added for file in change.files), sum(file.removed for file in change.files))
    counts = f"{counted(len(change.commits), 'commit')} · {counted(len(change.files), 'file')} · "
    return line(counts, size, left)


def _run_line(run: Run, cost: str) -> Content:
    if run.live:
        style = INFO
    elif run.failed:
        style = BAD
    elif run.status == "succeeded":
        style = GOOD
    else:
        style = MUTED
    took = duration(((run.finished_at or now()) - run.started_at).total_seconds()) if run.started_at else ""
    status = fitted(line((run.status.replace("_", " "), style)), 16)
    return line(
        status,
        (local_time(run.started_at or run.created_at), MUTED),
        fitted(line(took), 5, right=True),
        "  ",
        cost,
    )

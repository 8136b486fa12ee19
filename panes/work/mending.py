"""Work's keys for getting a change ready: review, override, commit what is left, send back, discard."""

import threading
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from office.base.text import counted
from panes.shared.dialogs import Choice
from panes.shared.look import BAD, GOOD, MUTED, WARN, lines, text
from panes.work.showing import Showing

if TYPE_CHECKING:
    from office.landing.clean_up import Losses
    from office.records.landing import Review
    from office.tasks.model import Task

_SENT_CHARACTERS = 4000


class Mending(Showing):
    def __init__(self, folder: Path, alone: bool = False) -> None:
        super().__init__(folder, alone)
        self.reviewing: dict[str, threading.Event] = {}  # The cancel of each review under way, by task key.
        self.turn = threading.Lock()  # A merge waits for a review, which it would otherwise pay for again.

    def on_unmount(self) -> None:
        for cancel in self.reviewing.values():
            cancel.set()

    def why_not_review(self) -> str | None:
        task = self.chosen_task
        if task and task.key in self.reviewing:
            return f"{task.key} is being reviewed."
        return self.why_no_task() or (self.why_no_open_change() if self.subject else None)

    def action_review(self) -> None:
        task, cancel = self.chosen_task, threading.Event()
        assert task

        def work() -> "Review":
            from office.gate.review import review

            try:
                with self.turn:
                    return review(self.office, task, self.progress, cancel)
            finally:
                del self.reviewing[task.key]
                self.jobs.on_screen(self.refresh_bindings)

        self.reviewing[task.key] = cancel
        self.tabs.show("review")
        self.refresh_bindings()
        self.perform(f"Reviewing {task.key}", work, partial(self._reviewed, task))

    def _reviewed(self, task: "Task", review: "Review") -> None:
        from office.gate.review import summary

        style = BAD if review.serious else GOOD if review.verdict == "clean" else WARN
        self.say(f"Review of {task.key}: {summary(review)}", style)

    def why_not_override(self) -> str | None:
        reason = self.why_offline() or self.why_no_open_change()
        return reason or (None if self.shown.plan.review.blocks else "No review blocks this change.")

    def action_override(self) -> None:
        from office.gate.review import override

        subject = self.shown
        task = subject.task

        def record(reason: str) -> None:
            work = partial(override, self.office, task, reason, subject.change)
            self.perform("Recording", work, f"Overridden. {self.key_of('work.merge')} merges {task.key}.")

        why = f"{subject.plan.review.text}\nWhy may it land as it is? The reason goes on the receipt."
        self.ask(f"Override the review of {task.key}", record, message=why)

    def why_not_accept(self) -> str | None:
        task = self.chosen_task
        waiting = task and (task.unconfirmed_verify or task.unconfirmed_review)
        return self.why_no_task() or (
            None if waiting else "Nothing from another machine waits for your word."
        )

    def action_accept(self) -> None:
        from office.gate.review import summary
        from office.tasks.sharing import confirm

        task = self.chosen_task
        assert task
        said, choices = [], [Choice(True, "accept", "let it count on this machine")]
        if task.unconfirmed_review:
            said.append(f"review: {summary(task.unconfirmed_review)}")
        if task.unconfirmed_verify:
            said.append(f"verify command, which the gate would run here:\n{task.unconfirmed_verify}")
            choices.append(Choice(False, "without verify", "leave the command out"))

        def accept(with_verify: bool) -> None:
            self.perform("Recording", partial(confirm, self.office, task, with_verify), "Recorded.")

        self.pick(f"From another machine, for {task.key}", choices, accept, message="\n".join(said))

    def why_not_commit(self) -> str | None:
        if reason := self.why_no_change():
            return reason
        if self.shown.task.live_run:
            return f"{self.shown.task.key} has a live run."
        return None if self.shown.change.uncommitted else "Nothing is uncommitted."

    def action_commit(self) -> None:
        from office.git.changes import listed
        from office.gate.change import commit_leftovers

        task, paths = self.shown.task, [file.path for file in self.shown.change.uncommitted]

        def commit(message: str) -> None:
            work = partial(commit_leftovers, self.office, task, message)
            self.perform("Committing", work, lambda sha: self.say(f"Committed {sha[:12]}."))

        title = f"Commit {counted(len(paths), 'file')} of {task.key}"
        self.ask(title, commit, message=listed(paths), value=f"Commit what was left of {task.key}")

    def why_not_send_back(self) -> str | None:
        if reason := self.why_offline() or self.why_no_open_change():
            return reason
        task = self.shown.task
        return None if task.agent_id else f"{task.key} has no agent to send it to. Assign one in Board."

    def action_send_back(self) -> None:
        from office.landing.send_back import compose, send_back

        task = self.shown.task

        def send(words: str) -> None:
            done = f"{task.key} is sent back to {task.assignee}."
            self.perform("Sending", partial(send_back, self.office, task, words), done)

        def offer(found: str) -> None:
            message = text(found[:_SENT_CHARACTERS], MUTED) if found else "Say what should change."
            title = f"Send {task.key} back to {task.assignee}" + (
                ": add your own words, if any" if found else ""
            )
            self.ask(title, send, message=message, multiline=True, allow_empty=bool(found))

        self.perform("Gathering", partial(compose, self.office, task), offer)

    def why_not_discard(self) -> str | None:
        if reason := self.why_offline() or self.why_no_change():
            return reason
        task = self.shown.task
        if task.live_run:
            return f"{task.key} has a live run."
        removable = self.shown.change.worktree or (task.tip and task.status != "cancelled")
        return None if removable else f"{task.key} has no worktree on this machine."

    def action_discard(self) -> None:
        from office.landing.clean_up import losses

        task, branch = self.shown.task, self.shown.change.branch
        self.perform(
            "Looking", partial(losses, self.office, task), partial(self._offer_discard, task, branch)
        )

    def _offer_discard(self, task: "Task", branch: str, lost: "Losses") -> None:
        from office.landing.clean_up import clean_up
        from office.tasks.lookup import get_task

        kept = task.status == "cancelled"
        said = [
            text(f"The branch {branch} stays." if kept else f"The branch {branch} goes with it."),
            text(""),
        ]
        for kind, names in (("unmerged commits", lost.commits), ("uncommitted files", lost.files)):
            if names:
                said += [
                    text(f"These {kind} are lost for good:", f"bold {BAD}"),
                    *(text(f"  {it}") for it in names),
                ]
        said += [] if lost else [text("No commit and no uncommitted file is lost. Ignored files go too.")]

        def work() -> None:
            clean_up(self.office, get_task(self.office, task.id), lost)

        then = partial(self.perform, "Removing", work, f"The worktree of {task.key} is removed.")
        self.confirm(f"Discard the worktree of {task.key}?", lines(said), then, danger=bool(lost))

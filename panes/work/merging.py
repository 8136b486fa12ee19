"""Work's keys for landing changes, and for taking one back."""

from functools import partial
from typing import TYPE_CHECKING

from office.base.errors import OfficeError
from office.tasks.state import State
from panes.shared.look import BAD, GOOD, MUTED, WARN
from panes.work.gate_log import GateLog, output_rows
from panes.work.mending import Mending

if TYPE_CHECKING:
    from office.landing.plan import Plan
    from office.landing.queue import Outcome
    from office.records.landing import Undone
    from office.tasks.model import Task
    from panes.work.dialogs import Request


class Merging(Mending):
    gate_log: GateLog | None = None  # Of the latest merges that were started here.

    @property
    def merging(self) -> bool:
        return self.gate_log is not None and self.gate_log.running

    def on_unmount(self) -> None:
        if self.gate_log:
            self.gate_log.cancel.set()

    def _why_not_now(self) -> str | None:
        running = f"A merge is running. {self.key_of('work.cancel')} cancels it."
        return running if self.merging else self.why_offline()

    def why_not_merge(self) -> str | None:
        return (
            self._why_not_now() or self.why_no_task() or (self.why_no_open_change() if self.subject else None)
        )

    def action_merge(self) -> None:
        if self.subject and not self.subject.plan.refusal:
            self._offer(self.subject.plan)  # At once, so that a `y` typed ahead finds the dialog.
        elif task := self.chosen_task:
            self.perform("Looking", lambda: self._plans([task])[0], self._offer)

    def _plans(self, tasks: list["Task"]) -> list["Plan"]:
        from office.landing.plan import plan_merge

        return [plan_merge(self.office, task) for task in tasks]

    def _offer(self, plan: "Plan") -> None:
        from panes.work.dialogs import MergeDialog
        from panes.work.wording import with_keys

        if plan.refusal:
            raise with_keys(plan.refusal, self.key_of)
        self.open_dialog(MergeDialog(plan), self._start)

    def _ready_tasks(self) -> list["Task"]:
        tasks = self.snapshot.tasks if self.snapshot else []
        return sorted((task for task in tasks if task.state is State.READY), key=lambda task: task.number)

    def why_not_queue(self) -> str | None:
        ready = self.snapshot and any(task.state is State.READY for task in self.snapshot.needs_you)
        return self._why_not_now() or (None if ready else "No change is ready to merge.")

    def action_queue(self) -> None:
        tasks = self._ready_tasks()

        def offer(plans: list["Plan"]) -> None:
            from panes.work.dialogs import QueueDialog

            self.open_dialog(QueueDialog(plans, {task.key: task.title for task in tasks}), self._start)

        self.perform("Looking", partial(self._plans, tasks), offer)

    def _start(self, requests: list["Request"]) -> None:
        log = self.gate_log = GateLog(
            [key for key, _ in requests], partial(self.jobs.on_screen, self._catch_up)
        )
        log.say(f"merging {', '.join(log.keys)}", "▸", MUTED)

        def work() -> list["Outcome"]:
            from office.landing.queue import merge_all

            try:
                with self.turn:
                    return merge_all(self.office, requests, log.hear, log.cancel)
            finally:
                log.running = False
                self.jobs.on_screen(self.refresh_bindings)

        self.tabs.show("merge")
        self.show_output()
        self.refresh_bindings()
        self.perform(f"Merging {', '.join(log.keys)}", work, partial(self._ended, log))

    def _catch_up(self) -> None:
        if self.gate_log:
            self.gate_log.catch_up()
            self.show_output()

    def _ended(self, log: GateLog, outcomes: list["Outcome"]) -> None:
        from office.landing.queue import outcome_lines
        from office.records.remotes import PullRequest
        from panes.work.wording import with_keys

        log.catch_up()
        refused = [key for key, result in outcomes if isinstance(result, OfficeError)]
        pushed = any(isinstance(result, PullRequest) for _, result in outcomes)
        for key, result in outcomes:
            if isinstance(result, OfficeError):
                afterwords = [with_keys(result, self.key_of).fix]
            else:
                afterwords = (
                    [result.url, *result.gated.notes] if isinstance(result, PullRequest) else result.notes
                )
            for words in afterwords:
                log.say(f"{key}: {words}", "→", WARN)
        self.show_output()
        key, first = outcomes[0]
        if len(outcomes) > 1:
            rest = f"; not merged: {', '.join(refused)}" if refused else ""
            said = (
                f"{len(outcomes) - len(refused)} of {len(outcomes)} {'pushed' if pushed else 'merged'}{rest}."
            )
        elif isinstance(first, OfficeError):
            said = f"{key} is not merged ({first.code})."
        else:
            said = outcome_lines(outcomes[0])[0]
        self.say(said, BAD if refused else GOOD)

    def show_output(self) -> None:
        log, subject = self.gate_log, self.subject
        if log and (log.running or (self.chosen_task and self.chosen_task.key in log.keys)):
            self.merge_tab.show_output("Merging" if log.running else "The last merge", log.rows)
            return
        receipt = subject.change.receipt if subject else None
        check = receipt.check if receipt else subject.plan.failed_check if subject else None
        printed = check.log.rstrip("\n") if check else ""
        self.merge_tab.show_output("The end of the check's output", output_rows(printed) if printed else [])

    def action_cancel(self) -> None:
        for cancel in [*self.reviewing.values(), *([self.gate_log.cancel] if self.gate_log else [])]:
            cancel.set()
        self.say("Cancelling…", MUTED, stay=True)

    def why_not_undo(self) -> str | None:
        reason = self._why_not_now() or self.why_no_change()
        return reason or (None if self.shown.change.receipt else f"{self.shown.task.key} is not merged.")

    def action_undo(self) -> None:
        from office.landing.undo import undo, undo_method

        receipt = self.shown.change.receipt
        assert receipt
        work = partial(undo, self.office, receipt.key, self.progress)

        def offer(method: str) -> None:
            how = {
                "moved": f"{receipt.base} moves back from {receipt.commit[:12]} to {receipt.before[:12]}.",
                "reverted": f"A new commit on {receipt.base} reverts {receipt.commit[:12]}.",
            }[method]
            then = partial(self.perform, f"Undoing {receipt.key}", work, self._undone)
            self.confirm(
                f"Undo {receipt.key}?",
                f"{how}\nThe task gets its branch and worktree again.",
                then,
                danger=True,
            )

        self.perform("Looking", partial(undo_method, self.office, receipt), offer)

    def _undone(self, undone: "Undone") -> None:
        from office.landing.undo import undone_words

        self.gate_log = None
        self.say(undone_words(undone))

"""The attempts side by side, above the diff of one or between two."""

from functools import partial
from typing import TYPE_CHECKING, cast

from textual.containers import Vertical
from textual.widgets import Static

from office.base.errors import OfficeError
from office.base.text import counted
from panes.shared.keys import key
from panes.shared.table import Column, Table
from panes.shared.theme import BAD, MUTED, Cell, line, text
from panes.work.actions import gate
from panes.work.diff_rows import Diff
from panes.work.diff_view import DiffView

if TYPE_CHECKING:
    from office.landing.plan import MergePreview
    from office.status.ranking import Attempt
    from office.tasks.model import Task
    from panes.work.app import WorkPane
    from panes.work.race.data import RaceData


class RaceView(Vertical):
    BINDINGS = [
        key("race.pick", "m", "Pick", "Approve this attempt. Once it has landed, the others are cancelled."),
        key("race.compare", "space", "Compare", "Show how the others differ from this one, or stop that."),
        key("race.open", "enter", "Open", "Open this attempt as any change. Esc comes back."),
        key("race.review", "v", "Review", "Have each attempt reviewed that could land. This costs tokens."),
        key("race.withdraw", "x", "Withdraw", "Take the picked attempt out of the queue."),
        key("race.next_hunk", "right_square_bracket", "Hunk", "Go to the next hunk.", action="jump(1)"),
        key(
            "race.previous_hunk",
            "left_square_bracket",
            "Previous hunk",
            "Go to the hunk before.",
            action="jump(-1)",
            footer=False,
        ),
    ]

    def __init__(self) -> None:
        self._summary = Static(markup=False, id="standing")
        self._cells: dict[str, list[Cell]] = {}
        self.attempts: Table[Attempt] = Table(
            [Column()],
            key=lambda attempt: attempt.key,
            cells=lambda attempt: self._cells[attempt.key],
            empty="",
            title="Attempts, best first",
            id="attempts",
        )
        self.view = DiffView()
        self.data: RaceData | None = None
        self._race_id: str | None = None
        self._wanted: str | None = None  # The attempt that the person has moved to.
        self._against: str | None = None
        super().__init__(self._summary, self.attempts, self.view, id="race")
        self.display = False

    @property
    def _pane(self) -> "WorkPane":
        return cast("WorkPane", self.app)

    def load(self, race: "Task") -> None:
        pane, snapshot = self._pane, self._pane.snapshot
        if race.id != self._race_id:
            self._race_id, self.data, self._wanted, self._against = race.id, None, None, None
            self._show_nothing("loading…")

        def read() -> "RaceData":
            from panes.work.race.data import Wish, load

            assert snapshot
            return load(pane.office, race, snapshot, Wish(self._wanted, self._against, halves), self.data)

        halves = pane.in_halves
        pane.fetch("race", read, self._show, partial(self._failed, race))

    def _show(self, data: "RaceData") -> None:
        from panes.work.race import render

        race, attempts, before = data.comparison.race, data.comparison.attempts, self.data
        if race.id != self._race_id:
            return
        self.data = data
        self._summary.update(render.summary(race))
        self._cells = {each.key: render.cells(each, race, self._against) for each in attempts}
        self.attempts.columns = render.columns(list(self._cells.values()), self._pane.size.width - 2)
        self.attempts.styles.height = max(1, len(attempts)) + 3
        self.attempts.show(attempts)
        if self._wanted is None and data.attempt:  # Until the person moves it, the cursor is on the best.
            self.attempts.move_to(data.attempt.key)
        title = render.diff_title(data.attempt, data.against)
        if before is None or before.diff is not data.diff:
            same = before is not None and title == render.diff_title(before.attempt, before.against)
            self.view.show_diff(data.diff, "", keep_place=same)
        self.view.border_title = line(title)
        self._pane.refresh_footer()

    def _failed(self, race: "Task", error: OfficeError) -> None:
        if race.id == self._race_id:
            self.data = None
            self._show_nothing(text(f"{error.message} {error.fix}", BAD))

    def _show_nothing(self, why: Cell) -> None:
        self._summary.update(line(why))
        self.attempts.show([])
        self.view.border_title = line("Diff")
        self.view.show_diff(Diff(), "")

    def on_table_moved(self, event: Table.Moved) -> None:
        event.stop()
        if event.by_user and event.item:
            self._wanted = event.item.key
            self._pane.load()

    # Keys

    def _why_no_attempt(self) -> str | None:
        return None if self.attempts.current else "There is no attempt here."

    def why_not_pick(self) -> str | None:
        from office.status.actions import why_not

        pane, attempt = self._pane, self.attempts.current
        if (reason := pane.why_offline() or self._why_no_attempt()) or not attempt:
            return reason
        if any(pane.asked.just_approved(each.task) for each in self.attempts.items):
            return "An attempt is in the queue already."
        return why_not(pane.chosen, "pick") or why_not(attempt.task, "merge")

    def action_pick(self) -> None:
        from office.landing.plan import plan_merge
        from panes.work.dialogs import MergeDialog

        pane, attempt = self._pane, self.attempts.current
        assert attempt

        def offer(plan: "MergePreview") -> None:
            if plan.refusal:
                raise OfficeError(plan.refusal.code, plan.refusal.message, "Press Enter to open the attempt.")
            pane.open_dialog(MergeDialog(plan, attempt.task.overlaps), partial(gate.approve, pane))

        pane.perform("Looking", partial(plan_merge, pane.office, attempt.task), offer)

    def why_not_compare(self) -> str | None:
        return None if len(self.attempts.items) > 1 else "There is nothing to compare."

    def action_compare(self) -> None:
        current, keys = self.attempts.current_key, [each.key for each in self.attempts.items]
        if current == self._against or current is None:
            self._against = None
        else:
            self._against, self._wanted = current, keys[(keys.index(current) + 1) % len(keys)]
            self.attempts.move_to(self._wanted)
        self._pane.load()

    def stop_comparing(self) -> None:
        self._against = None
        self.screen.set_focus(self.attempts)
        self._pane.load()

    def why_not_open(self) -> str | None:
        return self._why_no_attempt()

    def action_open(self) -> None:
        if attempt := self.attempts.current:
            self._wanted = attempt.key
            self._pane.choose(attempt.task.id)

    def why_not_review(self) -> str | None:
        unread = self.data and self.data.comparison.unreviewed
        return self._pane.why_offline() or (None if unread else "No attempt that could land lacks a review.")

    def action_review(self) -> None:
        from office.keeper.asking import ask_reviews

        assert self.data
        pane, comparison = self._pane, self.data.comparison
        said = f"Reviewing {counted(len(comparison.unreviewed), 'attempt')}…"
        gate.ask(pane, partial(ask_reviews, pane.office, comparison), said)

    def _queued(self) -> "Task | None":
        return next((each.task for each in self.attempts.items if each.task.place), None)

    def why_not_withdraw(self) -> str | None:
        return None if self._queued() else "No attempt is in the queue."

    def action_withdraw(self) -> None:
        gate.withdraw(self._pane, self._queued())

    def action_jump(self, step: int) -> None:
        if not self.view.jump(self.view.diff.hunk_rows, step, above=1):
            self._pane.say(f"There is no hunk {'below' if step > 0 else 'above'}.", MUTED)

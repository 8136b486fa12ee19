"""The dialogs before a merge: of one task, and of several."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, cast

from textual.content import Content
from textual.widget import Widget

from office.landing.gate import Options
from office.landing.plan import Plan
from panes.shared.containers import Page
from panes.shared.dialogs import Dialog
from panes.shared.keys import key
from panes.shared.lines import TextRow, labelled
from panes.shared.look import BAD, GOOD, MUTED, STRONG, WARN, Cell, line, lines, text
from panes.shared.table import Column, Table
from panes.work.wording import plan_rows

if TYPE_CHECKING:
    from panes.shared.frame import Frame

Request = tuple[str, Options]
_WIDTH = 76


def _hanging(rows: Sequence[TextRow], width: int) -> Content:
    return lines(
        line((" " * len(row.mark) if place else row.mark, row.mark_style), part)
        for row in rows
        for place, part in enumerate(text(row.text, row.style).wrap(max(10, width - len(row.mark))))
    )


def _request(plan: Plan, squash_message: str | None) -> Request:
    """Just what the dialog showed, whatever harness.toml says by now."""
    squash, tip = squash_message is not None, plan.change.tip
    return plan.key, Options(squash=squash, message=squash_message, pull_request=plan.pull_request, tip=tip)


class MergeDialog(Dialog[list[Request]]):
    """It merges the very commit that it shows."""

    BINDINGS = [
        key("merge.yes", "y", "Merge", "Run the gate, and land the change if it passes."),
        key("merge.squash", "s", "Squash", "Land one commit, or all as they are."),
        key("merge.message", "e", "Edit message", "Squash, with a message of your own."),
        key("merge.no", "n", "No", "Leave everything as it is.", action="back"),
    ]

    def __init__(self, plan: Plan) -> None:
        branch, base = plan.change.branch, plan.change.base
        pushing = f"Push {branch} for a pull request into {base}?"
        super().__init__(pushing if plan.pull_request else f"Merge {branch} into {base}?")
        self._plan, self._squash, self._message = plan, plan.squash, plan.message
        self._page = Page()

    def body(self) -> Iterable[Widget]:
        self._show()
        yield self._page

    def _show(self) -> None:
        rows = plan_rows(self._plan)
        rows += labelled("lands as", "one commit, squashed" if self._squash else "its own commits, rebased")
        rows += labelled("message", self._message, MUTED) if self._squash else []
        self._page.show(_hanging(rows, min(_WIDTH, self.app.size.width) - 7))

    def action_yes(self) -> None:
        self.answer([_request(self._plan, self._message if self._squash else None)])

    def action_squash(self) -> None:
        self._squash = not self._squash
        self._show()

    def action_message(self) -> None:
        def keep(message: str) -> None:
            self._squash, self._message = True, message
            self._show()

        ask = partial(cast("Frame", self.app).ask, value=self._message, multiline=True)
        ask("The squashed commit's message", keep, check=lambda message: Options(message=message))


class QueueDialog(Dialog[list[Request]]):
    """All that can land are marked at first. They land from the top."""

    BINDINGS = [
        key("queue.yes", "y", "Merge", "Merge the marked changes, one after the other."),
        key("queue.mark", "space", "Mark", "Take this change into the queue, or out of it."),
        key("queue.earlier", "K", "Earlier", "Move this change up.", action="shift(-1)"),
        key("queue.later", "J", "Later", "Move this change down.", action="shift(1)"),
        key("queue.no", "n", "No", "Leave everything as it is.", action="back"),
    ]

    def __init__(self, plans: Sequence[Plan], titles: dict[str, str]) -> None:
        super().__init__(f"Merge several into {plans[0].change.base}?")
        self._plans, self._titles = list(plans), titles
        self._marked = {plan.key for plan in plans if not plan.refusal}
        self._detail = Page(id="queue-detail")
        self._list = Table[Plan](
            [Column(width=1), Column(width=9), Column(), Column(width=17, right=True)],
            key=lambda plan: plan.key,
            cells=self._cells,
        )
        self._list.styles.height = min(len(plans), 7)

    def body(self) -> Iterable[Widget]:
        yield self._list
        yield self._detail

    def on_mount(self) -> None:
        self._list.show(self._plans)

    def _cells(self, plan: Plan) -> tuple[Cell, ...]:
        notes = ["touches .harness"] * plan.change.touches_harness + ["has verify"] * bool(plan.verify)
        note = (plan.refusal.code, BAD) if plan.refusal else (next(iter(notes), ""), WARN)
        mark = ("✓", GOOD) if plan.key in self._marked else ("·", MUTED)
        return line(mark), line((plan.key, STRONG)), self._titles[plan.key], line(note)

    def on_table_moved(self, event: Table.Moved) -> None:
        event.stop()
        if plan := self._list.current:
            rows = labelled("not now", plan.refusal.message, BAD) if plan.refusal else []
            self._detail.show(
                _hanging(rows + plan_rows(plan), min(_WIDTH, self.app.size.width) - 7), plan.key
            )

    def action_mark(self) -> None:
        if plan := self._list.current:
            self._marked ^= {plan.key}
            self._list.refresh()
            self.refresh_bindings()

    def action_shift(self, step: int) -> None:
        if plan := self._list.current:
            at = self._plans.index(plan)
            self._plans.insert(max(0, at + step), self._plans.pop(at))
            self._list.show(self._plans)
            self._list.move_to(plan.key)

    def why_not_yes(self) -> str | None:
        return None if self._marked else "No change is marked."

    def action_yes(self) -> None:
        marked = (plan for plan in self._plans if plan.key in self._marked)
        self.answer([_request(plan, plan.message if plan.squash else None) for plan in marked])

"""The dialogs before a merge: of one task, and of several."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, cast

from textual.content import Content
from textual.widget import Widget

from office.keeper.asking import Options
from office.landing.plan import Plan
from office.tasks.state import State
from panes.shared.containers import Page
from panes.shared.dialogs import Dialog
from panes.shared.keys import key
from panes.shared.lines import TextRow, labelled
from panes.shared.look import BAD, GOOD, MUTED, STRONG, WARN, Cell, line, lines, text
from panes.shared.table import Column, Table
from panes.work.data import Offer
from panes.work.render import size_of
from panes.work.render_gate import plan_rows

if TYPE_CHECKING:
    from panes.shared.frame import Frame

Approval = tuple[str, Options]
_WIDTH, _LARGE = 76, 100


def _hanging(rows: Sequence[TextRow], width: int) -> Content:
    return lines(
        line((" " * len(row.mark) if place else row.mark, row.mark_style), part)
        for row in rows
        for place, part in enumerate(text(row.text, row.style).wrap(max(10, width - len(row.mark))))
    )


def _approval(plan: Plan, squash_message: str | None) -> Approval:
    """Just what the dialog showed, whatever harness.toml says by now."""
    squash, tip = squash_message is not None, plan.change.tip
    return plan.key, Options(squash=squash, message=squash_message, pull_request=plan.pull_request, tip=tip)


class MergeDialog(Dialog[list[Approval]]):
    """It merges the very commit that it shows."""

    BINDINGS = [
        key("merge.yes", "y", "Merge", "Put this commit into the queue. It lands if it passes."),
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
        self.answer([_approval(self._plan, self._message if self._squash else None)])

    def action_squash(self) -> None:
        self._squash = not self._squash
        self._show()

    def action_message(self) -> None:
        def keep(message: str) -> None:
            self._squash, self._message = True, message
            self._show()

        ask = partial(cast("Frame", self.app).ask, value=self._message, multiline=True)
        ask("The squashed commit's message", keep, check=lambda message: Options(message=message))


class QueueDialog(Dialog[list[Approval]]):
    """Those that are ready to merge are marked at first. They land from the top."""

    BINDINGS = [
        key("queue.yes", "y", "Merge", "Put the marked changes into the queue."),
        key("queue.mark", "space", "Mark", "Take this change into the queue, or out of it."),
        key("queue.earlier", "K", "Earlier", "Move this change up.", action="shift(-1)"),
        key("queue.later", "J", "Later", "Move this change down.", action="shift(1)"),
        key("queue.no", "n", "No", "Leave everything as it is.", action="back"),
    ]

    def __init__(self, offers: Sequence[Offer]) -> None:
        super().__init__(f"Merge several into {offers[0].plan.change.base}?")
        self.add_class("-large")
        self._offers = sorted(offers, key=lambda offer: offer.task.state is not State.READY)
        self._marked = {it.task.key for it in offers if it.task.state is State.READY and not it.plan.refusal}
        self._detail = Page(id="queue-detail")
        longest = max(len(offer.task.key) for offer in offers)
        self._list = Table[Offer](
            [
                Column(width=1),
                Column(width=longest),
                Column(),
                Column(width=11, right=True),
                Column(width=13),
                Column(width=8),
            ],
            key=lambda offer: offer.task.key,
            cells=self._cells,
        )
        self._list.styles.height = min(len(offers), 7)

    def body(self) -> Iterable[Widget]:
        yield self._list
        yield self._detail

    def on_mount(self) -> None:
        self._list.show(self._offers)

    def _cells(self, offer: Offer) -> tuple[Cell, ...]:
        task, plan, read = offer
        if task.state is not State.READY:
            verdict = task.state.value, BAD if task.check == "failed" or plan.refusal else WARN
        elif plan.run:
            verdict = ("flaky", WARN) if plan.run.check.flaky else ("passed", GOOD)
        else:
            verdict = "no check", WARN
        return (
            line(("✓", GOOD) if task.key in self._marked else ("·", MUTED)),
            line((task.key, STRONG)),
            line(("! ", f"bold {WARN}") if plan.sensitive else "", task.title),
            size_of(plan.change),
            line(verdict),
            line(("read", MUTED) if read else ("not read", WARN)),
        )

    def on_table_moved(self, event: Table.Moved) -> None:
        event.stop()
        if offer := self._list.current:
            plan = offer.plan
            rows = labelled("not now", plan.refusal.message, BAD) if plan.refusal else []
            self._detail.show(
                _hanging(rows + plan_rows(plan), min(_LARGE, self.app.size.width) - 7), plan.key
            )

    def why_not_mark(self) -> str | None:
        offer = self._list.current
        return offer.plan.refusal.message if offer and offer.plan.refusal else None

    def action_mark(self) -> None:
        if offer := self._list.current:
            self._marked ^= {offer.task.key}
            self._list.refresh()
            self.refresh_bindings()

    def action_shift(self, step: int) -> None:
        if offer := self._list.current:
            at = self._offers.index(offer)
            self._offers.insert(max(0, at + step), self._offers.pop(at))
            self._list.show(self._offers)
            self._list.move_to(offer.task.key)

    def why_not_yes(self) -> str | None:
        return None if self._marked else "No change is marked."

    def action_yes(self) -> None:
        marked = (offer.plan for offer in self._offers if offer.task.key in self._marked)
        self.answer([_approval(plan, plan.message if plan.squash else None) for plan in marked])

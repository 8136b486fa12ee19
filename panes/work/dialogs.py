"""The dialog before one change is approved."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, cast

from textual.content import Content
from textual.widget import Widget

from office.keeper.asking import Options
from office.landing.plan import MergePreview
from panes.shared.containers import Page
from panes.shared.dialogs import Dialog
from panes.shared.keys import key
from panes.shared.lines import TextRow, labelled
from panes.shared.theme import MUTED, WARN, line, lines, text
from panes.work.render_gate import plan_rows

if TYPE_CHECKING:
    from panes.shared.frame import Frame

Approval = tuple[str, Options]
_WIDTH = 76


def _hanging(rows: Sequence[TextRow], width: int) -> Content:
    return lines(
        line((" " * len(row.mark) if place else row.mark, row.mark_style), part)
        for row in rows
        for place, part in enumerate(text(row.text, row.style).wrap(max(10, width - len(row.mark))))
    )


def _approval(plan: MergePreview, squash_message: str | None) -> Approval:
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

    def __init__(self, plan: MergePreview, overlaps: Sequence[str]) -> None:
        branch, base = plan.change.branch, plan.change.base
        pushing = f"Push {branch} for a pull request into {base}?"
        super().__init__(pushing if plan.pull_request else f"Merge {branch} into {base}?")
        self._plan, self._squash, self._message = plan, plan.squash, plan.message
        self._overlaps, self._page = overlaps, Page()

    def body(self) -> Iterable[Widget]:
        self._show()
        yield self._page

    def _show(self) -> None:
        rows = plan_rows(self._plan)
        if self._overlaps:
            rows += labelled(
                "warning", f"It conflicts with {', '.join(self._overlaps)}, not landed yet.", WARN
            )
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

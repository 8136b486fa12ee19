"""Approving changes from a list. The dialog shows each one's size, its check, and if it was read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from textual.widget import Widget

from office.base.errors import OfficeError
from office.base.text import counted
from office.context import Office
from office.keeper import asking, life
from office.landing.plan import MergePreview, plan_merge
from office.records.last_viewed import Looked
from office.records.requests import Outcome, Request
from office.tasks.model import Task
from panes.shared.app import PaneApp
from panes.shared.containers import Page
from panes.shared.dialogs import Dialog
from panes.shared.keys import key
from panes.shared.table import Column, Table
from panes.shared.theme import BAD, GOOD, INFO, MUTED, STRONG, WARN, Cell, line, line_counts, lines, text

_CHECKS = {
    "passed": ("✓ passed", GOOD),
    "failed": ("✘ failed", BAD),
    "running": ("◐ running", INFO),
    "none": ("no check", WARN),
    None: ("not run", WARN),
}


@dataclass(frozen=True)
class Offer:
    task: Task
    plan: MergePreview
    read: bool | None  # None: an earlier state of it was.

    @property
    def wish(self) -> tuple[str, asking.Options]:
        """Just what the dialog showed, whatever harness.toml says by now."""
        plan = self.plan
        return plan.key, asking.Options(
            squash=plan.squash, pull_request=plan.pull_request, tip=plan.change.tip
        )


class ApprovalDialog(Dialog[list[Offer]]):
    """They land from the top. One that is known to fail is not marked at first, unless it is the only one."""

    CSS = "ApprovalDialog .dialog > Page { margin-top: 1; max-height: 35vh; }"
    BINDINGS = [
        key("queue.yes", "y", "Merge", "Put the marked changes into the queue."),
        key("queue.mark", "space", "Mark", "Take this change into the queue, or out of it."),
        key("queue.earlier", "K", "Earlier", "Move this change up.", action="shift(-1)"),
        key("queue.later", "J", "Later", "Move this change down.", action="shift(1)"),
        key("queue.no", "n", "No", "Leave everything as it is.", action="back", footer=False),
    ]

    def __init__(self, offers: Sequence[Offer], marked: Sequence[Offer] | None = None) -> None:
        first = offers[0].plan
        what = first.key if len(offers) == 1 else counted(len(offers), "change")
        how = f"Push {what} for a pull request" if first.pull_request else f"Merge {what}"
        super().__init__(f"{how} into {first.change.base}?")
        self.add_class("-large")
        self._offers = list(offers)
        sound = (each for each in offers if not each.plan.refusal and each.task.check != "failed")
        marked = list(sound if len(offers) > 1 else offers) if marked is None else marked
        self._marked = {each.task.id for each in marked}
        self._detail = Page()
        keys = max(line(each.plan.key).cell_length for each in offers)
        self._list = Table[Offer](
            [
                Column(width=1),
                Column(width=keys),
                Column(),
                Column(width=11),
                Column(width=9),
                Column(width=9),
            ],
            key=lambda offer: offer.task.id,
            cells=self._cells,
        )

    def body(self) -> Iterable[Widget]:
        yield self._list
        yield self._detail

    def on_mount(self) -> None:
        self._list.styles.height = min(len(self._offers), self.app.size.height // 3 + 1)
        self._list.styles.margin = 0
        self._list.show(self._offers)

    def _cells(self, offer: Offer) -> tuple[Cell, ...]:
        task, plan = offer.task, offer.plan
        read = {True: ("read", GOOD), False: ("not read", WARN), None: ("has moved", WARN)}[offer.read]
        flag = ("! ", f"bold {BAD if plan.refusal else WARN}") if _cautions(offer) else ""
        files = plan.change.files
        return (
            line(("✓", GOOD) if task.id in self._marked else ("·", MUTED)),
            line((task.key, STRONG)),
            line(flag, task.title),
            line_counts(sum(file.added for file in files), sum(file.removed for file in files)),
            line(_CHECKS[task.check]),
            line(read),
        )

    def on_table_moved(self, event: Table.Moved) -> None:
        event.stop()
        if offer := self._list.current:
            facts = (text(each, MUTED) for each in offer.plan.lines() if each not in offer.plan.warnings)
            self._detail.show(lines([*_cautions(offer), *facts]), offer.task.id)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return len(self._offers) > 1 or action not in ("mark", "shift") or not self._marked

    def action_mark(self) -> None:
        if offer := self._list.current:
            self._marked ^= {offer.task.id}
            self._list.refresh()
            self.refresh_bindings()

    def action_shift(self, step: int) -> None:
        if offer := self._list.current:
            at = self._offers.index(offer)
            self._offers.insert(max(0, at + step), self._offers.pop(at))
            self._list.show(self._offers)
            self._list.move_to(offer.task.id)

    def why_not_yes(self) -> str | None:
        return None if self._marked else "No change is marked."

    def action_yes(self) -> None:
        self.answer([offer for offer in self._offers if offer.task.id in self._marked])


def _cautions(offer: Offer) -> list[Cell]:
    plan, overlaps = offer.plan, offer.task.overlaps
    clash = [f"It conflicts with {', '.join(overlaps)}: the later one will be refused."] if overlaps else []
    refusal = [text(plan.refusal.message, BAD)] if plan.refusal else []
    return [*refusal, *(text(words, WARN) for words in (*plan.warnings, *clash))]


def approve(app: PaneApp, tasks: list[Task]) -> None:
    def ask(offers: list[Offer]) -> None:
        if len(offers) == 1 and (refusal := offers[0].plan.refusal):
            raise refusal
        app.open_dialog(ApprovalDialog(offers), queue)

    def queue(offers: list[Offer]) -> None:
        app.acted_on([offer.task for offer in offers])
        app.perform("Approving", partial(_queue, app.office, offers), report)

    def report(asked: list[Request | Outcome]) -> None:
        keys = [each.key for each in asked if isinstance(each, Request)]
        said = f"In the queue: {', '.join(keys)}." if keys else ""
        if refusals := [each.refusal for each in asked if isinstance(each, Outcome) and each.refusal]:
            causes = "\n".join(filter(None, [said, *(each.message for each in refusals)]))
            raise OfficeError(refusals[0].code, causes, refusals[0].fix)
        app.say(said or "Merged already.")

    app.perform("Looking", lambda: [offer_of(app.office, task) for task in tasks], ask)


def offer_of(office: Office, task: Task) -> Offer:
    plan, looked = plan_merge(office, task), office.store.get(Looked, task.id)
    return Offer(task, plan, (looked.tip == plan.change.tip or None) if looked else False)


def _queue(office: Office, offers: list[Offer]) -> list[Request | Outcome]:
    asked = asking.approve(office, [offer.wish for offer in offers])
    life.start(office)
    return asked

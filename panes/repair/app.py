"""The Repair pane. It works with no server and with a broken harness.toml, which is when it is needed."""

import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING

from textual.widget import Widget

from office.base.clock import local_time, now
from office.base.errors import OfficeError
from panes.repair import rows
from panes.shared.app import PaneApp
from panes.shared.containers import Page, Split
from panes.shared.dialogs import Choice
from panes.shared.keys import key
from panes.shared.table import Table
from panes.shared.theme import BAD, GOOD, MUTED, WARN, line, lines, text

if TYPE_CHECKING:
    from office.repair.rows import Row

_GLANCE_SECONDS = 4
_RECHECK_SECONDS = 120
_FRESH_SECONDS = 10  # For someone who is looking.


class RepairPane(PaneApp):
    HEADING = "Repair"
    LIVE = False
    CSS = """
    #detail { height: 8; }
    Screen.-wide #detail { height: 1fr; }
    Screen.-wide #checks { width: 2fr; }
    """
    BINDINGS = [
        key("repair.fix", "f", "Fix", "Apply the chosen row's fix. One that costs money asks first."),
        key("repair.fix_all", "F", "Fix all", "Apply every fix that loses nothing."),
        key("repair.try_model", "t", "Try model", "Ask each agent's model for one word, which costs tokens."),
    ]

    def body(self) -> Iterable[Widget]:
        self.checks: Table[Row] = Table(
            rows.COLUMNS, key=lambda row: row.check, cells=rows.cells, title="Checks", id="checks"
        )
        self.checks.show_unknown("checking…")
        self.detail = Page(title="Detail", id="detail")
        self._rows: list[Row] = []
        self._trials: list[Row] = []
        self._stamp: object = None
        self._checked_at = self._fixed_at = 0.0
        self._fixing = self._steered = False
        yield Split(self.checks, self.detail)

    def on_mount(self) -> None:
        self.set_interval(_GLANCE_SECONDS, lambda: self._look(_RECHECK_SECONDS))
        self.call_after_refresh(self.reload)

    def reload(self) -> None:
        self._trials = []  # They would stand under the time of the new check.
        self._look(0)

    def on_app_focus(self) -> None:
        self._look(_FRESH_SECONDS)

    def on_table_moved(self, event: Table.Moved) -> None:
        self._show_detail()
        if event.by_user:
            self._steered = True
            self._look(_FRESH_SECONDS)

    def _look(self, older_than: float) -> None:
        """Check again if something has plainly changed, or if the last look is too old."""

        def look() -> "list[Row] | None":
            from office.repair.change_stamp import stamp_of
            from office.repair.checks import run_checks
            from office.session.navigate import is_shown

            seen, age = stamp_of(self.folder), time.monotonic() - self._checked_at
            # Checking starts the harness, which is too dear for a pane that nobody sees.
            if seen == self._stamp and (age < older_than or not (self.alone or is_shown())):
                return None
            self._stamp, self._checked_at = seen, time.monotonic()
            return run_checks(self.folder)

        def looked(found: "list[Row] | None") -> None:
            if found is not None and not self._fixing and asked_at > self._fixed_at:
                self._show(found)

        asked_at = time.monotonic()
        if not older_than:
            self._stamp = None  # So that this look is not lost in a burst of lighter ones.
        if not self._fixing:
            self.fetch("checks", look, looked, self._show_error)

    def _show(self, found: "list[Row]") -> None:
        from office.repair.checks import summary

        self._rows, every = found, [*found, *self._trials]
        self.checks.show(rows.grouped(every))
        if not self._steered and self.checks.items:
            self.checks.move_to(self.checks.items[0].check)
        states = {row.state for row in every}
        if "fail" in states:
            colour = BAD
        elif "warn" in states:
            colour = WARN
        else:
            colour = GOOD
        self.set_subject(line((summary(every), colour)))
        self.checks.border_subtitle = line((f"checked {local_time(now())}", MUTED))
        self._show_detail()

    def _show_error(self, error: OfficeError) -> None:
        self._rows, self.checks.empty = [], "nothing could be checked"
        self.checks.show([])
        self.set_subject(line(("not checked", BAD)))
        self.detail.show(lines([text(error.message), text(error.fix)]))

    def _show_detail(self) -> None:
        if row := self.checks.current:
            self.detail.show(rows.detail(row), row.check)
        elif self._rows:
            self.detail.show("")
        self.refresh_footer()

    def why_not_fix(self) -> str | None:
        row = self.checks.current
        if self._fixing or row is None:
            return "A fix is under way." if self._fixing else "No row is chosen."
        if row.state == "ok" or row.waits_for:
            return row.detail if row.waits_for else f"Nothing is wrong with {row.check}."
        return None if row.fixable or row.offer else f"office cannot fix this for you. {row.fix}"

    def why_not_fix_all(self) -> str | None:
        if self._fixing:
            return "A fix is under way."
        return None if any(row.fixable for row in self._rows) else "There is nothing that office can fix."

    def action_fix(self) -> None:
        from office.repair.checks import accept_offer, apply_fix, decide

        if (row := self.checks.current) and row.keep:
            choices = [Choice(True, "Put it back"), Choice(False, "Keep it as it is")]
            work_for = partial(decide, self.folder, row.check, progress=self.progress)
            self.pick(
                row.check,
                choices,
                lambda put_back: self._fix("Saving", partial(work_for, put_back)),
                message=text(row.detail),
            )
        elif row and row.offer:
            work = partial(accept_offer, self.folder, row.check, self.progress)
            message = lines([text(row.detail), "", text(row.fix, MUTED)])
            allows = row.offer_verb == "allow"
            question = "Let agents and checks read and write that?" if allows else f"Turn on {row.check}?"
            self.confirm(question, message, partial(self._fix, "Saving", work))
        elif row:
            self._fix(f"Fixing {row.check}", lambda: apply_fix(self.folder, row.check, self.progress))

    def action_fix_all(self) -> None:
        from office.repair.checks import fix_all

        self._fix("Fixing", lambda: fix_all(self.folder, self.progress))

    def _fix(self, doing: str, work: "Callable[[], list[Row]]") -> None:
        def done(found: "list[Row]") -> None:
            self._fixing = self._steered = False
            self._trials = []
            self._fixed_at = time.monotonic()
            self._show(found)
            fixed = ", ".join(row.check for row in found if row.fixed)
            self.say(f"Fixed {fixed}." if fixed else "Checked again after the fix.", GOOD if fixed else MUTED)

        def failed(error: OfficeError) -> None:
            self._fixing = False
            self.fail(error)
            self.reload()

        self._fixing = True
        self.refresh_footer()
        self.perform(doing, work, done, failed)

    def action_try_model(self) -> None:
        from office.repair.checks import try_models

        def done(found: "list[Row]") -> None:
            self._trials, self._steered = found, True
            self._show(self._rows)
            if found:
                self.checks.move_to(found[0].check)

        self.confirm(
            "Try the models?",
            "Each agent's model is asked for one word. This costs a few tokens.",
            lambda: self.perform("Trying", lambda: try_models(self.folder, self.progress), done),
        )

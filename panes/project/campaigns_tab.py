"""The campaigns tab: each campaign's result, and the report of the chosen one."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast

from office.base.errors import OfficeError
from panes.project.campaign_report import rendered
from panes.shared.app import PaneApp
from panes.shared.containers import Page, Split
from panes.shared.keys import key
from panes.shared.table import Column, Table
from panes.shared.theme import BAD, MUTED, WARN, Cell, line, lines, text

if TYPE_CHECKING:
    from office.campaigns.report import Listed
    from office.campaigns.summary import Summary
    from office.context import Office

_REFRESH_SECONDS = 2
_HOW_TO_START = (
    "A campaign finds out which model, harness, role or tools do better on your repository.\n\n"
    "office campaign new FILE --commits HEAD --model A --model B\n"
    "office campaign check FILE\noffice campaign run FILE"
)


class Row(NamedTuple):
    file: str
    cells: tuple[Cell, ...]
    page: tuple[str, ...] = ()
    summary: "Summary | None" = None
    problem: str = ""


class CampaignsTab(Split):
    SCOPED_CSS = False
    DEFAULT_CSS = """
    CampaignsTab > Table { max-height: 5; }
    Screen.-wide CampaignsTab > Table { max-height: 100%; }
    """
    BINDINGS = [
        key("project.use_winner", "w", "Use the winner", "Make the arm that is ahead the default agent."),
    ]

    def __init__(self) -> None:
        self._list = Table[Row](
            [Column("CAMPAIGN"), Column("RUNS", 9, right=True), Column("RESULT", share=3)],
            key=lambda row: row.file,
            cells=lambda row: row.cells,
            empty="no campaign has run yet",
            title="Campaigns",
        )
        self._report = Page(title="Report")
        super().__init__(self._list, self._report, id="campaigns")

    def on_mount(self) -> None:
        self.set_interval(_REFRESH_SECONDS, lambda: self.load() if self.display else None)

    def load(self) -> None:
        pane = cast(PaneApp, self.app)
        pane.fetch("campaigns", partial(_rows, pane.folder), self._show, self._show_failure)

    def on_table_moved(self) -> None:
        row = self._list.current
        if row and row.summary:
            width = self._report.size.width - self._report.styles.scrollbar_size_vertical
            report = lines([rendered(row.page, width), "", text(row.file, MUTED)])
        else:
            report = text(row.problem, BAD) if row else text(_HOW_TO_START, MUTED)
        self._report.show(report, row and row.file)
        self.refresh_bindings()

    def on_resize(self) -> None:
        if self._list.current:
            self.call_after_refresh(self.on_table_moved)

    def on_table_selected(self) -> None:
        self._report.focus()

    def why_not_use_winner(self) -> str | None:
        if not (row := self._list.current) or not row.summary:
            return "No campaign with a result is chosen."
        if not row.summary.winner:
            return "No arm is ahead."
        return cast(PaneApp, self.app).why_offline()

    def action_use_winner(self) -> None:
        from office.campaigns.default_agent import chosen_arm, grounds

        pane, row = cast(PaneApp, self.app), self._list.current
        assert row and row.summary
        arm = chosen_arm(row.summary, None)
        set_up = row.summary.arms[arm].set_up
        thinking = f", thinking {set_up.thinking}" if set_up.thinking else ""
        effect = f"New tasks will go to an agent with {set_up.model} on {set_up.harness}{thinking}."
        work = partial(_make_default, pane.office, row.summary, arm)
        pane.confirm(
            f"Make {arm} the default agent?",
            f"{grounds(row.summary, arm)}\n\n{effect} It is added if there is none.",
            lambda: pane.perform("Choosing the default agent", work, pane.say),
        )

    def _show(self, rows: list[Row]) -> None:
        self._list.show(rows)
        self.on_table_moved()

    def _show_failure(self, error: OfficeError) -> None:
        self._list.show_unknown(line((error.message, BAD)))
        self._report.show(text(f"{error.message} {error.fix}", BAD))


def _make_default(office: "Office", summary: "Summary", arm: str) -> str:
    from office.campaigns.default_agent import make_default

    return make_default(office, arm, summary.arms[arm].set_up).text


def _rows(folder: Path) -> list[Row]:
    from office.campaigns.report import list_campaigns

    return [_row(listed) for listed in list_campaigns(folder)]


def _row(listed: "Listed") -> Row:
    from office.campaigns.page import page

    file, summary = str(listed.file), listed.summary
    if summary is None:
        return Row(file, (listed.file.stem, "?", line(("cannot be read", BAD))), problem=listed.problem)
    result = line(("scripted model: " if summary.scripted else "", WARN), summary.verdict)
    cells = (summary.name, f"{summary.counted_runs}/{summary.planned_runs}", result)
    return Row(file, cells, tuple(page(summary)[2:]), summary)

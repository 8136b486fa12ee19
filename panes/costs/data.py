"""What the pane shows, worked out off the screen's thread."""

from dataclasses import dataclass
from datetime import date
from functools import partial

from textual.content import Content

from office.base.clock import local_time, now
from office.base.errors import OfficeError
from office.context import Office
from office.costs import limits
from office.costs.budget import reached
from office.costs.money import dollars, short_count
from office.costs.report import GROUPINGS, By, Row, Spending, load_spending
from office.costs.total import Cost, Total
from office.status.overview import today_in_all
from office.tasks.model import Snapshot
from panes.costs.plot import DAYS
from panes.shared.money import places_for, with_places
from panes.shared.theme import BAD, GOOD, INFO, MUTED, STRONG, WARN, Cell, line, lines

_GAUGE = 10
_OUTCOME_STYLES = {"merged": GOOD, "cancelled": WARN}


@dataclass(frozen=True)
class View:
    spending: Spending
    rows: dict[By, list[Row]]
    days: dict[date, Total]
    summary: Content
    note: str
    each_task: float | None
    own_limits: dict[str, float]
    families: dict[str, limits.BudgetUse]
    attempts: set[str]  # Their ids. Their race has the budget.
    places: int  # Of every amount.

    def row_cells(self, by: By, row: Row) -> list[Cell]:
        figures = [f"{row.total.runs:,}", f"{row.total.reviews:,}", *_tokens(row.total)]
        if by == "agent" and self.spending.wins:
            figures.insert(0, row.wins.text)
        if by != "task":
            return [row.name, *figures, _money(row.total, self.places)]
        limit = self.own_limits.get(row.id, None if row.id in self.attempts else self.each_task)
        with_children = row.id in self.families and self.families[row.id].reached
        used_up = row.outcome == "not merged" and (with_children or reached(row.total, limit))
        state = ("budget used", BAD) if used_up else (row.outcome, _OUTCOME_STYLES.get(row.outcome, MUTED))
        budget = "" if limit is None else with_places(dollars(limit), self.places)
        return [
            line((row.name, INFO)),
            row.title,
            line(state),
            *figures,
            budget,
            _money(row.total, self.places),
        ]

    def cost_cells(self, cost: Cost) -> list[Cell]:
        one = Total.of([cost])
        source = "subscription" if cost.money.subscription else cost.money.source
        return [
            line(("running", GOOD)) if cost.live else local_time(cost.at),
            line((self.spending.task_key(cost), INFO)),
            "review" if cost.kind == "review" else self.spending.agent_name(cost),
            cost.model,
            *_tokens(one),
            line(("" if one.usd is None else source, MUTED)),
            line((with_places(one.amount, self.places), WARN if one.usd is None else "")),
        ]


def load_view(office: Office, snapshot: Snapshot) -> View:
    spending = load_spending(office, snapshot)
    days, total = spending.daily(now().astimezone().date(), DAYS), spending.total
    marks = {"~ estimate": total.estimated, "+ leaves some out": total.amount.endswith("+")}
    marks["* subscription"] = total.subscription
    places = places_for(total.priced_usd)
    return View(
        spending,
        {by: spending.rows(by) for by in GROUPINGS},
        days,
        _summary(office, spending, days[max(days)], places),
        "  ".join(mark for mark, used in marks.items() if used),
        office.config.budget.task_usd,
        limits.own_limits(office),
        limits.family_standings(office, spending.costs),
        {task.id for task in snapshot.tasks if task.race_id},
        places,
    )


def _summary(office: Office, spending: Spending, today: Total, places: int) -> Content:
    total, outcomes, even = spending.total, spending.outcomes(), partial(with_places, places=places)
    month, each = limits.month_standing(office, spending.costs), office.config.budget.task_usd
    of_today = (f"   today {today.amount}" if spending.costs else "") + _today_elsewhere()
    facts: dict[str, Cell] = {
        "In all": line((even(total.text), STRONG), (even(of_today), MUTED)),
        "Tokens": total.tokens_text if spending.costs else "none",
        "This month": line(_gauge(month), (even(month.text), BAD if month.reached else "")),
        "Each task": "no budget" if each is None else even(f"at most {dollars(each)}"),
        "Merged": even(outcomes.merged_text),
        "Cancelled": even(outcomes.cancelled_text),
    }
    return lines(line((f"{label:<12}", MUTED), fact) for label, fact in facts.items())


def _today_elsewhere() -> str:
    try:
        total, projects = today_in_all()
    except OfficeError:  # Another project's trouble must not hide this one's costs.
        return "   today in all projects: not known"
    return f"   today in all {projects} projects {total.amount}" if projects > 1 else ""


def _gauge(standing: limits.BudgetUse) -> Cell:
    if standing.limit is None:
        return ""
    part = 1.0 if standing.reached else standing.spent.priced_usd / standing.limit
    full = int(part * _GAUGE)
    if standing.reached:
        style = BAD
    elif part >= 0.8:
        style = WARN
    else:
        style = GOOD
    return line(("█" * full, style), ("░" * (_GAUGE - full), MUTED), " ")


def _tokens(total: Total) -> list[str]:
    counts = [total.input_tokens, total.output_tokens, total.cached_tokens]
    return [short_count(count) if total.tokens_known else "?" for count in counts]


def _money(total: Total, places: int) -> Content:
    return line(
        (with_places(total.amount, places), WARN if total.usd is None else STRONG),
        "*" if total.subscription else "",
    )

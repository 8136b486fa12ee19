from datetime import date, timedelta

import pytest

from office.config import settings
from office.costs.ledger import record_review
from office.costs.limits import own_limits, set_project_limit
from office.costs.total import Total
from office.tasks.actions import cancel
from office.tasks.chosen import chosen
from office.tasks.filing import Draft, file_task
from panes.costs.plot import bars
from tests.support.panes import SMALL, WIDE, both_sizes, open_pane, unreachable
from tests.support.spending import record_run, used
from tests.support.tasks import change, merge

pytestmark = pytest.mark.usefixtures("midday")


def spend(office):
    landed = change(office, "Add a STATUS.md", {"STATUS.md": "ok\n"})
    merge(office, landed.key)
    dropped = cancel(office, file_task(office, Draft(title="Rewrite [red]it[/] in 日本語", assign="no")))
    going = file_task(office, Draft(title="Try another model", assign="no"))
    record_run(office, landed.id, used(1.25, input=240_000, output=12_000, cache_read=1_900_000))
    record_review(office, landed.id, "ocr", used(0.00084))
    plan = used(model="claude-sonnet-4-5", provider="anthropic", input=90_000, subscription=True)
    record_run(office, dropped.id, plan, agent="Second")
    record_run(office, going.id, used(model="mystery"))
    set_project_limit(office, "month", 5)
    return landed, dropped, going


@both_sizes
async def test_snapshots(office, steady, snapshot, size):
    with unreachable():
        async with open_pane("costs", office, size) as pane:
            await pane.see("not known")
            assert await pane.picture() == snapshot(name="unreachable")
    async with open_pane("costs", office, size) as pane:
        await pane.see("no runs or reviews yet", "live")
        assert await pane.picture() == snapshot(name="empty")
    spend(office)
    async with open_pane("costs", office, size) as pane:
        await pane.see("unpriced", "live")
        assert await pane.picture() == snapshot(name="full")


async def test_keys_set_budgets_and_prices_and_the_figures_follow(office):
    landed, dropped, going = spend(office)
    async with open_pane("costs", office, SMALL) as pane:
        await pane.see("(1 unpriced")
        await pane.press("k")
        await pane.until(lambda: chosen(office) == dropped.id, "the row's task to be chosen")
        await pane.press("k", "enter")
        await pane.see(f"Runs and reviews of {landed.key}", "<$0.01")
        await pane.gone("Enter Runs")
        await pane.press("escape")
        await pane.gone("Runs and reviews of")
        assert not pane.shows("By day")
        record_run(office, landed.id, used(0.001), days_ago=1)
        await pane.see("By day")

        await pane.press("b")
        await pane.see("each month", f"{landed.key} alone")
        await pane.press("down", "down", "enter")
        await pane.see(f"Budget for {landed.key}")
        await pane.type("lots")
        await pane.press("enter")
        await pane.see("is not an amount")
        await pane.press("ctrl+u")
        await pane.type("0.005")
        await pane.press("enter")
        await pane.see("alone is $0.005")
        assert own_limits(office) == {landed.id: 0.005}

        await pane.press("b", "enter")
        await pane.see("Budget for each month")
        await pane.press("end", "ctrl+u")
        await pane.type("1")
        await pane.press("enter")
        await pane.see("of $1.00, used up")

        await pane.press("right_parenthesis")
        await pane.see("(reviews)", "Second")
        await pane.press("p")
        await pane.see("Set a price for")
        await pane.press("enter")
        await pane.see("Price of scripted/mystery")
        await pane.type("3 15")
        await pane.press("enter")
        await pane.gone("unpriced")
        assert settings.load().prices["scripted/mystery"].output == 15

        record_review(office, going.id, "ocr", used(40))
        await pane.see("$41.53")
        with unreachable(pane.app):
            pane.app.action_reload()
            await pane.see("stale since", "$41.53")


@pytest.mark.parametrize("size", [(30, 4), (76, 6), WIDE])
def test_the_plot_fits_shows_the_smallest_amount_and_marks_the_unknown(size):
    days = {date(2026, 3, 1) + timedelta(days=day): Total() for day in range(30)}
    days[date(2026, 3, 28)] = Total(runs=1, priced=1, priced_usd=120)
    days[date(2026, 3, 29)] = Total(runs=1, unpriced_runs=1)
    days[date(2026, 3, 30)] = Total(runs=1, priced=1, priced_usd=0.0001)

    drawn = [line.plain for line in bars(days, *size)]

    assert len(drawn) == size[1] and max(map(len, drawn)) <= size[0]
    assert drawn[0].startswith("$120.00 ┤") and "█" in drawn[0]
    assert drawn[-3].index("█") < drawn[-2].index("?") < drawn[-3].index("▁")

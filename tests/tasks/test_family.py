"""Tasks under a parent: one budget, one cancel, and a tree on Board."""

from office.costs.budget import exceeded
from office.costs.ledger import record_review
from office.costs.limits import set_task_limit
from office.records.runs import Usage
from office.tasks import actions
from office.tasks.lookup import list_tasks
from office.tasks.state import State
from tests.support.panes import open_pane, row
from tests.support.tasks import change, merge, unassigned


async def test_children_share_a_budget_fold_away_and_are_cancelled_unless_they_have_landed(office):
    parent, other = unassigned(office, "Whole"), unassigned(office, "Other")
    landed = change(office, "Landed", {"a": "a\n"}, parent=parent.key)
    middle = unassigned(office, "Middle", parent=parent.key)
    leaf = unassigned(office, "Leaf", parent=middle.key)
    merge(office, landed.key)
    assert (landed.parent, leaf.parent) == (parent.key, middle.key)

    set_task_limit(office, parent.id, 1)
    for task in (landed, other):
        record_review(office, task.id, "ocr", Usage(input=1, reported_usd=0.6))
    assert exceeded(office, leaf.id) is None
    record_review(office, middle.id, "ocr", Usage(input=1, reported_usd=0.6))
    assert exceeded(office, leaf.id) == f"{parent.key}'s budget of $1.00 is used up: $1.20 spent."
    assert exceeded(office, parent.id) and not exceeded(office, other.id)

    async with open_pane("board", office) as pane:
        await pane.see(
            row(parent, "▾ Whole", "$1.20"), row(landed, "├ Landed"), row(leaf, "  └ Leaf"), "Todo  4"
        )
        await pane.press("g", "j", "z")
        await pane.see(row(parent, "▸ Whole"), "Todo  4")
        assert not pane.shows("Leaf")
        await pane.press("/", *"leaf")
        await pane.see(row(leaf, "Leaf"), "Todo  1")

    actions.cancel(office, parent)
    states = {task.title: task.state for task in list_tasks(office)}
    gone = dict.fromkeys(("Whole", "Middle", "Leaf"), State.GONE)
    assert states == {**gone, "Landed": State.MERGED, "Other": State.TODO}

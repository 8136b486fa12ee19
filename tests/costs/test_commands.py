import csv
import os

import pytest

from office.base.clock import now
from office.base.processes import ProcessId
from office.costs.budget import exceeded
from office.costs.ledger import record_review, today_text
from office.costs.limits import set_price, set_project_limit, set_task_limit
from office.costs.parse import parse_price
from office.tasks.actions import cancel
from office.tasks.filing import Draft, file_task
from tests.support.spending import record_run, used
from tests.support.tasks import change, merge

pytestmark = pytest.mark.usefixtures("midday")


def test_costs_by_task_agent_model_and_day(sandbox, office):
    def costs(*args):
        return sandbox.json("costs", *args, cwd=office.folder)

    assert costs()["rows"] == []
    landed = change(office, "Land it", {"a.txt": "a\n"})
    merge(office, landed.key)
    dropped = cancel(office, file_task(office, Draft(title='=HYPERLINK("x"), [red]', assign="no")))
    record_run(office, landed.id, used(0.5, cache_read=4000), days_ago=40)
    record_review(office, landed.id, "ocr", used(0.00004))
    record_run(office, dropped.id, used(model="mystery"), agent="Second")

    report = costs()
    assert (report["input_tokens"], report["output_tokens"], report["cache_read_tokens"]) == (3000, 300, 4000)
    assert (report["usd"], report["unpriced_runs"]) == (0.50004, 1)
    assert [(row["task"], row["outcome"], row["usd"]) for row in report["rows"]] == [
        (landed.key, "merged", 0.50004),
        (dropped.key, "cancelled", None),
    ]
    assert (report["merged"]["usd_per_task"], report["cancelled"]["usd"]) == (0.50004, None)
    assert [row["agent"] for row in costs("--by", "agent")["rows"]] == ["Builder", "(reviews)", "Second"]
    assert costs("--by", "day")["rows"][0]["day"] == str(now().astimezone().date())
    assert today_text(office) == "$0.00004+"

    _, row = csv.DictReader(sandbox.run("costs", "--csv", cwd=office.folder).stdout.splitlines())
    assert (row["title"], row["usd"], row["unpriced_runs"]) == ('\'=HYPERLINK("x"), [red]', "", "1")
    shown = sandbox.run("costs", "--by", "model", cwd=office.folder).stdout
    assert "$0.50+ (1 unpriced)" in shown and "office costs price" in shown

    assert sandbox.json("costs", "price", "scripted/mystery", "3", "15")["scripted/mystery"]["output"] == 15
    report = costs()
    assert (report["usd"], report["estimated_usd"], report["unpriced_runs"]) == (0.50454, 0.0045, 0)
    assert sandbox.json("costs", "price", "Scripted/Mystery", "none") == {}
    assert sandbox.json("costs", "price", "scripted/mystery", "3", status=2)["error"] == "usage"


def test_budgets_are_set_shown_and_refuse_new_work(sandbox, model, office):
    def run(*args, **options):
        return sandbox.json(*args, cwd=office.folder, **options)

    task = file_task(office, Draft(title="Costly", assign="no"))
    record_run(office, task.id, used(2))
    assert run("budget", "--task", "1", "--month", "lots", status=2)["error"] == "usage"
    assert office.config.budget.task_usd is None

    shown = run("budget", "--task", "$1.50", "--month", "50")
    assert (shown["task_usd"], shown["month_usd"], shown["month"]["spent_usd"]) == (1.5, 50, 2)
    refused = run("task", "assign", task.key, "yes", status=1)
    assert refused["error"] == "over-budget" and "$1.50 is used up: $2.00 spent" in refused["message"]
    assert "$2.00 of $3.00" in sandbox.run("budget", task.key, "3", cwd=office.folder).stdout
    assert exceeded(office, task.id) is None

    assert run("budget", "--month", "2")["month"]["reached"]
    assert run("task", "new", "More", status=1)["error"] == "over-budget"
    assert not model.requests


def test_what_counts_against_a_budget(office):
    record_run(office, "a", used(100), days_ago=40)
    record_run(office, "b", used(0.1, subscription=True))
    record_run(office, "b", used(model="mystery"))
    record_review(office, "b", "ocr", used(0.7))
    record_run(office, "c", used(model="mystery"), process=ProcessId.of(os.getpid()))
    assert not any(exceeded(office, task_id) for task_id in ("", "a", "b", "c"))

    set_project_limit(office, "month", 0.81)
    assert not any(exceeded(office, task_id) for task_id in ("", "a", "b"))
    assert "office costs price scripted/mystery" in exceeded(office, "c")
    set_price("mystery", parse_price("0 0"))
    assert exceeded(office, "c") is None

    set_project_limit(office, "month", 0.8)
    assert "month's budget of $0.80" in exceeded(office, "")
    set_project_limit(office, "month", None)
    set_project_limit(office, "task", 1)
    assert exceeded(office, "a") and not exceeded(office, "b") and not exceeded(office, "")
    set_task_limit(office, "b", 0)
    assert exceeded(office, "b")
    set_task_limit(office, "b", None)
    assert not exceeded(office, "b")

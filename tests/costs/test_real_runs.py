"""Tokens and budgets with a real harness under the real Paperclip."""

import pytest

from office.agents.team import default_agent, set_agent
from office.costs.ledger import run_cost, task_cost
from office.costs.limits import set_price, set_project_limit
from office.costs.parse import parse_price
from office.paperclip import agents, runs
from office.records.runs import RunRecord
from office.runtime.programs import pi_starter
from office.tasks import actions
from office.tasks.filing import Draft, file_task
from office.tasks.lookup import get_task
from office.tasks.state import State
from tests.support.model import MODEL, UNPRICED_MODEL, USD_PER_REPLY, finish, hang, say, shell
from tests.support.waiting import wait_for


def ended_runs(office, task, count):
    """The task's first runs, oldest first, once they are over for Paperclip and for the launcher."""

    def first():
        found = runs.task_runs(office.api, task.id)[::-1][:count]
        records = [office.store.get(RunRecord, run.id) for run in found]
        over = not any(each and each.live for each in (*found, *records))
        return found if len(found) == count and over else None

    return wait_for(first, f"{count} runs to end")


def replies(office, run):
    cost = run_cost(office, run)
    count = cost.usage.output // 100
    assert (cost.usage.input, cost.usage.output) == (1000 * count, 100 * count)
    return count


def test_tokens_of_a_stopped_run_and_of_the_run_that_resumes_it(harness_name, model, office):
    model.tokens.cached = 300
    waiting = hang()
    model.script(shell("true"), shell("true"), shell("true"), waiting)
    task = file_task(office, Draft(title="Stop and go"))
    wait_for(waiting.reached.is_set, "the fourth request")
    wait_for(lambda: task_cost(office, task.id, []).input_tokens == 3000, "the live count")
    actions.stop_run(office, get_task(office, task.key))
    ended_runs(office, task, 1)

    model.script(*finish({"a.txt": "a\n"}))
    actions.retry(office, get_task(office, task.key))
    stopped, resumed = ended_runs(office, task, 2)

    assert len(model.requests[-1].results) == 4, "the conversation was continued"
    assert (stopped.status, replies(office, stopped), replies(office, resumed)) == ("cancelled", 3, 2)
    first, second = (run_cost(office, run) for run in (stopped, resumed))
    assert (first.usage.cache_read, second.usage.cache_read) == (900, 600)
    if harness_name in ("pi", "opencode"):
        assert second.money.usd == pytest.approx(2 * (USD_PER_REPLY + 300 * 0.3e-6))
        assert first.money.usd == pytest.approx(second.money.usd * 1.5)
    else:  # It names its price only at the end of a run, or never, so a budget rests on the estimate.
        assert first.money.usd and first.money.estimated and second.money.usd


def test_a_budget_stops_a_run_midway_where_paperclip_records_nothing(model, office):
    set_agent(office, default_agent(office), model=UNPRICED_MODEL)
    set_price(UNPRICED_MODEL, parse_price("0.3 1.5"))
    set_project_limit(office, "task", 0.001)
    # The third reply passes the budget, and what it asks for would go on for ever.
    model.script(shell("true"), shell("true"), shell("sleep 600"), say("Too late."))
    task = file_task(office, Draft(title="Spend"))

    [run] = ended_runs(office, task, 1)

    assert len(model.requests) == replies(office, run) == 3
    money = run_cost(office, run).money
    assert (money.usd, money.source) == (pytest.approx(0.00135), "own price")
    assert not office.api.get(f"/issues/{task.id}/cost-summary")["costCents"]
    stopped = get_task(office, task.key)
    assert stopped.state is State.OVER_BUDGET and "$0.001 is used up" in stopped.reason

    set_project_limit(office, "task", 1)
    model.script(*finish({"a.txt": "a\n"}))
    actions.retry(office, stopped)
    assert ended_runs(office, task, 2)[1].status == "succeeded"


def test_tokens_of_a_run_that_timed_out(model, office):
    builder, waiting = default_agent(office), hang()
    agents.update_agent(office.api, builder.id, {"adapterConfig": {"timeoutSec": 40}})
    model.script(shell("true"), waiting)
    task = file_task(office, Draft(title="Slow"))

    [run] = ended_runs(office, task, 1)

    assert (run.status, replies(office, run)) == ("timed_out", 1)
    assert run_cost(office, run).money.usd == pytest.approx(USD_PER_REPLY)


def test_an_unmanaged_agents_runs_are_counted_from_paperclip_or_its_log(sandbox, model, office):
    env = {"HOME": str(sandbox.home), "PI_OFFLINE": "1", **sandbox.mark}
    config = {"command": str(pi_starter()[0]), "model": MODEL, "env": env}
    body = {"name": "Plain", "role": "engineer", "adapterType": "pi_local", "adapterConfig": config}
    agents.create_agent(office.api, office.company_id, body)
    waiting = hang()
    model.script(shell("true"), say("That is all."))
    model.script(shell("true"), shell("true"), shell("true"), waiting, when="Never ends")

    endless = file_task(office, Draft(title="Never ends", assign="Plain"))
    wait_for(waiting.reached.is_set, "the fourth request")
    [live] = runs.task_runs(office.api, endless.id)
    assert run_cost(office, live).text == "not counted yet"
    log = f"/heartbeat-runs/{live.id}/log"
    wait_for(lambda: office.api.get(log)["content"].count("tool_execution_end") == 3, "the log")
    actions.cancel(office, get_task(office, endless.key))
    short = file_task(office, Draft(title="Short", assign="Plain"))

    for task, count in ((endless, 3), (short, 2)):
        [run] = ended_runs(office, task, 1)
        cost = run_cost(office, run)
        assert office.store.get(RunRecord, run.id) is None
        assert (replies(office, run), cost.model) == (count, MODEL)
        assert cost.money.usd == pytest.approx(count * USD_PER_REPLY)

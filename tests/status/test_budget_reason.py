from office.base.clock import now
from office.costs.limits import set_task_limit
from office.records.runs import Failure, RunRecord
from office.tasks.state import State
from tests.support.spending import used


def test_a_task_that_a_budget_stopped_names_the_budget_as_it_is_now(offline):
    task = offline.file("Dear", by_agent=True)
    offline.edit(task, status="in_progress")
    offline.add_run(task, "failed")
    record = RunRecord(
        task_id=task.id,
        agent_id="builder",
        harness="pi",
        model="coder",
        started_at=now(),
        ended_at=now(),
        usage=used(3),
        failure=Failure("budget", "This task's budget of $1.00 is used up."),
    )
    offline.office.store.put(offline.read(task).last_run.id, record)

    set_task_limit(offline.office, task.id, 2)
    assert offline.read(task).state is State.OVER_BUDGET
    assert offline.read(task).reason.startswith("This task's budget of $2.00 is used up: $3.00 spent.")
    set_task_limit(offline.office, task.id, 5)
    assert "now has room again" in offline.read(task).reason

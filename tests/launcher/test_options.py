"""Options that are edited while a run is live."""

from office.agents.team import default_agent, set_agent
from office.config import settings
from office.config.project import config_path, set_value
from office.gate.reviewers.meter import Meter
from office.records.runs import Usage, log_path
from office.tasks.state import State
from tests.support.model import UNPRICED_MODEL, hang, shell
from tests.support.runs import record_of, record_once, rest, start
from tests.support.waiting import DEADLINE

PRICE = {"input": 3, "output": 15}  # $0.0045 a reply.


def test_a_run_outlasts_faulty_options_and_keeps_the_last_good_budget(model, office):
    own, project = settings.settings_path(), config_path(office.folder)
    set_agent(office, default_agent(office), model=UNPRICED_MODEL)
    settings.save_value(("prices", UNPRICED_MODEL), PRICE)
    set_value(office.folder, "budget.task_usd", "1")
    edits = [
        lambda: set_value(office.folder, "budget.task_usd", "0.025"),  # The sixth reply passes it.
        lambda: project.write_text(project.read_text() + "\ntask_usd = = 9\n"),
        lambda: own.write_text("[prices\n"),
        own.unlink,
        project.unlink,
        lambda: None,
    ]
    pauses = [hang() for _ in edits]
    model.script(*(step for pause in pauses for step in (pause, shell("true"))), hang())
    good = project.read_text()
    task = start(office)
    reader = office.for_live_work()

    for replies, (pause, edit) in enumerate(zip(pauses, edits, strict=True), 1):
        assert pause.reached.wait(DEADLINE)
        edit()
        pause.release()
        record_once(reader, task, lambda run, n=replies: run.usage.input == 1000 * n, "the reply to count")

    record_once(reader, task, lambda run: run.ended_at, "the launcher to end")
    project.write_text(good)
    task = rest(office, task)
    assert task.state is State.OVER_BUDGET and "budget of $0.025 is used up" in task.reason
    assert record_of(office, task).usage.input == 6000
    assert log_path(office.store, task.last_run.id).read_text().count("last good options still hold") == 3


def test_a_review_outlasts_them_too(office):
    set_value(office.folder, "budget.task_usd", "1")
    meter = Meter(office, "a-task", "ocr", None)
    config_path(office.folder).write_text("base = main\n")

    meter.count(Usage(input=1, reported_usd=0.5))
    assert not meter.stop.is_set()
    meter.count(Usage(input=2, reported_usd=1.5))
    assert "budget of $1.00 is used up" in meter.why_stopped

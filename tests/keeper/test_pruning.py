import os
from datetime import timedelta

from office.agents.conversations import conversation_path
from office.base.clock import now
from office.base.files import write_atomic
from office.costs.ledger import recorded_costs
from office.gate.candidate import runs_of
from office.gate.log import log_of, log_path
from office.keeper import pruning
from office.records import runs, timeline
from office.records.runs import RunRecord, Usage


def age(path, days):
    os.utime(path, ((now() - timedelta(days=days)).timestamp(),) * 2)
    return path


def past_run(office, task, days):
    """Its log and its conversation."""
    at, run_id = now() - timedelta(days=days), f"{task.key}-{days}"
    fields = {"task_id": task.id, "agent_id": "a", "harness": "pi", "model": "m", "usage": Usage(input=5)}
    office.store.put(run_id, RunRecord(started_at=at, ended_at=at, **fields))
    office.store.put(run_id, timeline.Entry(at=at, kind="reviewed", text="", task_id=task.id))
    talk = conversation_path(office.store, task.id, "a", "pi").with_suffix(".jsonl")
    for path in (files := (runs.log_path(office.store, run_id), talk)):
        write_atomic(path, "said")
    return files


def test_old_files_of_finished_tasks_go_and_receipts_and_costs_stay(offline):
    offline.check("echo checked; test ! -f bad")
    office, old, recent, still_open = (
        offline.office,
        *(offline.task({name: "x"}) for name in ("a", "b", "bad")),
    )
    receipts = [offline.merge(task) for task in (old, recent)]
    offline.refused(still_open, "check-failed")
    failed = runs_of(office, still_open.id)[-1].check
    gone = [*past_run(office, old, 91), *past_run(office, old, 31), age(log_of(office, old.id), 31)]
    gone.append(age(log_path(office, receipts[0].check.log_file), 31))
    kept = [*past_run(office, recent, 40), *past_run(office, recent, 29), *past_run(office, still_open, 400)]
    kept += [
        age(log_path(office, receipts[1].check.log_file), 29),
        age(log_path(office, failed.log_file), 400),
    ]
    kept.append(age(log_of(office, still_open.id), 400))
    costs, entries = recorded_costs(office), timeline.entries(office.store)

    pruning.prune(office, offline.tasks())

    assert [path for path in gone + kept if path.exists()] == kept
    assert entries.keys() - timeline.entries(office.store).keys() == {f"{old.key}-91"}
    assert recorded_costs(office) == costs and [offline.receipt(task) for task in (old, recent)] == receipts


def test_past_their_room_the_oldest_check_logs_go_first(offline, monkeypatch):
    monkeypatch.setattr(pruning, "CHECK_LOG_BYTES", 35)
    logs = [log_path(offline.office, f"{days}.log") for days in range(5)]
    for days, path in enumerate(logs):
        path.write_text("0123456789")
        age(path, days)

    pruning.prune(offline.office, offline.tasks())

    assert [path for path in logs if path.exists()] == logs[:3]

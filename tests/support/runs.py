"""Watching real runs."""

import psutil

from office.records.runs import RunRecord
from office.tasks.filing import Draft, file_task
from office.tasks.lookup import get_task
from office.tasks.waiting import wait
from tests.support.waiting import DEADLINE, wait_for


def start(office, title="Add a status", **draft):
    return file_task(office, Draft(title=title, **draft))


def rest(office, task):
    return wait(office, task.key, DEADLINE)


def statuses(task):
    """Of its runs, newest first. Paperclip's sweep for stranded tasks may add a withdrawn one at any time."""
    return [run.status for run in task.runs if not run.withdrawn]


def record_of(office, task):
    """The record of the task's newest run."""
    return office.store.get(RunRecord, task.last_run.id) if task.last_run else None


def record_once(office, task, holds, what):
    def found():
        record = record_of(office, get_task(office, task.id))
        return record if record and holds(record) else None

    return wait_for(found, what, every=0.5)


def marked_processes(tree):
    return [
        process
        for process in psutil.process_iter(["environ", "status"])
        if tree.keys() & (process.info["environ"] or {}).keys() and process.info["status"] != "zombie"
    ]

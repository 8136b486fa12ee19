"""Watching real runs."""

import time

import psutil

from office.paperclip import agents, issues
from office.records.runs import RunRecord
from office.status.waiting import wait
from office.tasks.filing import Draft, file_task
from office.tasks.lookup import get_task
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


def working_in(folder):
    seen = (each.info for each in psutil.process_iter(["cwd", "name"]))
    return [each["name"] for each in seen if (each["cwd"] or "").startswith(str(folder))]


def after_a_sweep(office):
    """Wait until Paperclip has been over its idle tasks once more, which it does twice a minute.

    The sign is a task that only the sweep moves: one of an agent that is paused.
    """
    api, company = office.api, office.company_id
    agent = agents.create_agent(api, company, {"name": "Idle", "role": "general", "adapterType": "process"})
    api.post(f"/agents/{agent.id}/pause")
    sign = issues.create_issue(api, company, {"title": "Sign", "status": "todo", "assigneeAgentId": agent.id})
    wait_for(lambda: issues.get_issue(api, sign.id).status == "blocked", "Paperclip's sweep", every=1)
    time.sleep(3)  # For the rest of that sweep.

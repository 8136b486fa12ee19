"""Runs. Every list here is newest first."""

from datetime import datetime

import msgspec

from office.paperclip.client import Paperclip, part
from office.paperclip.models import Run, RunContext

_GROWING_LIMITS = (20, 200, 1000)
_LIVE_RUNS_LIMIT = 50


def list_runs(api: Paperclip, company_id: str, back_to: datetime | None = None) -> list[Run]:
    """The company's runs: all of them, or at least those created at `back_to` or later."""
    path = f"/companies/{part(company_id)}/heartbeat-runs"
    # The server cannot page this list or filter it by time, so ask for more until it reaches back.
    for limit in _GROWING_LIMITS if back_to else ():
        runs = api.get(path, {"limit": limit}, into=list[Run])
        if len(runs) < limit or (back_to and runs[-1].created_at < back_to):
            return runs
    return api.get(path, into=list[Run])


def task_runs(api: Paperclip, task_id: str) -> list[Run]:
    """A task's runs, without `error` and `last_output_at`, which `get_run` has."""
    rows = api.get(f"/issues/{part(task_id)}/runs")
    context = RunContext(issue_id=task_id)
    # The server also lists runs of other tasks that only commented on this one.
    return [
        msgspec.structs.replace(msgspec.convert({**row, "id": row["runId"]}, Run), context_snapshot=context)
        for row in rows
        if row.get("contextIssueId", task_id) == task_id
    ]


def get_run(api: Paperclip, run_id: str) -> Run:
    return api.get(f"/heartbeat-runs/{part(run_id)}", into=Run)


def running_now(api: Paperclip, company_id: str) -> list[tuple[str, str | None]] | None:
    """Each run's task id and agent's name.

    None when there are too many: Paperclip cuts that list, and has no second page.
    """
    live = api.get(f"/companies/{part(company_id)}/live-runs")
    if len(live) >= _LIVE_RUNS_LIMIT:
        return None
    running = (run for run in live if run["status"] == "running")
    return [(run["issueId"], run.get("agentName")) for run in running if run.get("issueId")]


def read_log(api: Paperclip, run_id: str, offset: int, most_bytes: int) -> tuple[str, bool]:
    """A piece of it, and whether more follows."""
    page = api.get(f"/heartbeat-runs/{part(run_id)}/log", {"offset": offset, "limitBytes": most_bytes})
    return page["content"], page.get("nextOffset") is not None


def cancel_run(api: Paperclip, run_id: str) -> None:
    api.post(f"/heartbeat-runs/{part(run_id)}/cancel")

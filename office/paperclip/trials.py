"""The throwaway company of a campaign's run, with an agent whose key reaches nothing outside it."""

import time

from office.base.errors import OfficeError
from office.paperclip import agents, issues, runs
from office.paperclip.client import Paperclip, part
from office.paperclip.models import Company

_START_SECONDS = 180
_WIND_DOWN_SECONDS = 15


def create_stand_in(api: Paperclip, company_id: str, seconds: int) -> tuple[str, str]:
    """An agent's id and key. Paperclip takes an agent's writes only within a run, so its runs just sleep."""
    body = {
        "name": "Agent",
        "role": "engineer",
        "adapterType": "process",
        "adapterConfig": {"command": "sleep", "args": [str(seconds)], "graceSec": 1},
        "runtimeConfig": {"heartbeat": {"maxConcurrentRuns": 1}},
    }
    agent = agents.create_agent(api, company_id, body)
    return agent.id, str(api.post(f"/agents/{part(agent.id)}/keys", {"name": "campaign"})["token"])


def start_run(api: Paperclip, company_id: str, agent_id: str, task_id: str) -> str:
    """Give the task to the agent, and return the id of its run once that has started."""
    issues.update_issue(api, task_id, {"assigneeAgentId": agent_id})
    deadline, said = time.monotonic() + _START_SECONDS, f"no run started within {_START_SECONDS} s"
    while time.monotonic() < deadline:
        run = next(iter(runs.list_runs(api, company_id)), None)
        if run and not run.live:
            said = run.error or run.status
            break
        if run and run.process_pid:
            return run.id
        time.sleep(0.1)
    raise OfficeError(
        "refused", f"Paperclip did not start the trial's run: {said}.", "See `office server logs`."
    )


def remove_company(api: Paperclip, name: str) -> list[str]:
    """Delete the company of exactly this name, if there is one. Returns its id and those of its agents."""
    removed = []
    for company in api.get("/companies", into=list[Company]):
        if company.name == name:
            for agent in agents.list_agents(api, company.id):
                api.post(f"/agents/{part(agent.id)}/pause")
                removed.append(agent.id)
            for run in runs.list_runs(api, company.id):
                if run.process_pid:
                    _let_wind_down(api, run.id)
            api.delete(f"/companies/{part(company.id)}")
            removed.append(company.id)
    return removed


def _let_wind_down(api: Paperclip, run_id: str) -> None:
    """A cancelled run goes on writing for a moment. Clearing its scratch folder is the last that it does."""
    deadline = time.monotonic() + _WIND_DOWN_SECONDS
    while time.monotonic() < deadline:
        if any(
            "scratch" in str(event.get("message"))
            for event in api.get(f"/heartbeat-runs/{part(run_id)}/events")
        ):
            return
        time.sleep(0.1)

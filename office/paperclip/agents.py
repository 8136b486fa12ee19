"""Agents."""

from typing import Any

from office.paperclip.client import Paperclip, part
from office.paperclip.models import Agent


def list_agents(api: Paperclip, company_id: str) -> list[Agent]:
    return api.get(f"/companies/{part(company_id)}/agents", into=list[Agent])


def create_agent(api: Paperclip, company_id: str, body: dict[str, Any]) -> Agent:
    return api.post(f"/companies/{part(company_id)}/agents", body, into=Agent)


def update_agent(api: Paperclip, agent_id: str, changes: dict[str, Any]) -> Agent:
    return api.patch(f"/agents/{part(agent_id)}", changes, into=Agent)


def wake(api: Paperclip, agent_id: str, task_id: str) -> None:
    body = {"source": "on_demand", "reason": "retry", "payload": {"issueId": task_id}}
    api.post(f"/agents/{part(agent_id)}/wakeup", body)

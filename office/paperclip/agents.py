"""Agents."""

from typing import Any

import msgspec

from office.paperclip.client import Paperclip, part
from office.paperclip.models import Agent


class SetUp(msgspec.Struct, frozen=True, rename="camel"):
    adapter_type: str
    adapter_config: dict[str, Any]
    metadata: dict[str, Any]


def own_agent(api: Paperclip) -> Agent:
    """The one whose run's token `api` has."""
    return api.get("/agents/me", into=Agent)


def list_agents(api: Paperclip, company_id: str) -> list[Agent]:
    return api.get(f"/companies/{part(company_id)}/agents", into=list[Agent])


def create_agent(api: Paperclip, company_id: str, body: dict[str, Any]) -> Agent:
    return api.post(f"/companies/{part(company_id)}/agents", body, into=Agent)


def update_agent(api: Paperclip, agent_id: str, changes: dict[str, Any]) -> Agent:
    return api.patch(f"/agents/{part(agent_id)}", changes, into=Agent)


def hire(api: Paperclip, company_id: str, name: str, set_up: SetUp, most_runs: int) -> Agent:
    body = {
        **msgspec.to_builtins(set_up),
        "name": name,
        "role": "engineer",
        "runtimeConfig": {"heartbeat": {"maxConcurrentRuns": most_runs}},
        "permissions": {"canCreateAgents": False},
    }
    return create_agent(api, company_id, body)


def change_set_up(api: Paperclip, agent_id: str, set_up: SetUp) -> Agent:
    return update_agent(api, agent_id, msgspec.to_builtins(set_up))


def configure(api: Paperclip, agent_id: str, config: dict[str, Any]) -> Agent:
    """Settings of its adapter that are not named stay."""
    return update_agent(api, agent_id, {"adapterConfig": config})


def replace_config(api: Paperclip, agent_id: str, config: dict[str, Any], metadata: dict[str, Any]) -> Agent:
    """The only way to take a setting away."""
    changes = {"adapterConfig": config, "replaceAdapterConfig": True, "metadata": metadata}
    return update_agent(api, agent_id, changes)


def limit_runs(api: Paperclip, agent: Agent, most: int) -> Agent:
    heartbeat = {**agent.runtime_config.get("heartbeat", {}), "maxConcurrentRuns": most}
    return update_agent(api, agent.id, {"runtimeConfig": {**agent.runtime_config, "heartbeat": heartbeat}})


def pause(api: Paperclip, agent_id: str) -> Agent:
    return api.post(f"/agents/{part(agent_id)}/pause", into=Agent)


def resume(api: Paperclip, agent_id: str) -> Agent:
    return api.post(f"/agents/{part(agent_id)}/resume", into=Agent)


def terminate(api: Paperclip, agent_id: str) -> None:
    api.post(f"/agents/{part(agent_id)}/terminate")


def wake(api: Paperclip, agent_id: str, task_id: str) -> None:
    body = {"source": "on_demand", "reason": "retry", "payload": {"issueId": task_id}}
    api.post(f"/agents/{part(agent_id)}/wakeup", body)

"""Projects and their workspaces."""

from typing import Any

from office.paperclip.client import Paperclip, part
from office.paperclip.models import Project, TaskWorkspace


def list_projects(api: Paperclip, company_id: str) -> list[Project]:
    projects = api.get(f"/companies/{part(company_id)}/projects", into=list[Project])
    return [project for project in projects if project.archived_at is None]


def get_project(api: Paperclip, project_id: str) -> Project:
    return api.get(f"/projects/{part(project_id)}", into=Project)


def create_project(api: Paperclip, company_id: str, name: str, folder: str, machine: str) -> Project:
    body = {"name": name, "workspace": _workspace(folder, {"machine": machine})}
    return api.post(f"/companies/{part(company_id)}/projects", body, into=Project)


def set_folder(api: Paperclip, project: Project, folder: str, machine: str) -> None:
    path, workspace = f"/projects/{part(project.id)}/workspaces", project.primary_workspace
    if workspace:
        metadata = {**(workspace.metadata or {}), "machine": machine}
        api.patch(f"{path}/{part(workspace.id)}", {"cwd": folder, "metadata": metadata})
    else:
        api.post(path, _workspace(folder, {"machine": machine}))


def set_policy(api: Paperclip, project_id: str, policy: dict[str, Any]) -> None:
    """Paperclip replaces the whole policy, so `policy` must hold what is to stay."""
    api.patch(f"/projects/{part(project_id)}", {"executionWorkspacePolicy": policy})


def list_task_workspaces(api: Paperclip, company_id: str, project_id: str) -> list[TaskWorkspace]:
    query = {"projectId": project_id, "summary": "true"}
    return api.get(f"/companies/{part(company_id)}/execution-workspaces", query, into=list[TaskWorkspace])


def _workspace(folder: str, metadata: dict[str, str]) -> dict[str, Any]:
    return {"sourceType": "local_path", "cwd": folder, "isPrimary": True, "metadata": metadata}

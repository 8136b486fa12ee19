"""Projects and their workspaces."""

from pathlib import Path
from typing import Any

from office.base.clock import now
from office.paperclip.client import Paperclip, part, timestamp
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


def use_worktrees(api: Paperclip, project: Project, base_ref: str, parent: Path, branch_prefix: str) -> None:
    """Give each task a worktree in `parent`, branched from `base_ref`. The rest of the policy stays."""
    policy = project.execution_workspace_policy or {}
    strategy = {
        **(policy.get("workspaceStrategy") or {}),
        "type": "git_worktree",
        "baseRef": base_ref,
        "worktreeParentDir": str(parent),
        "branchTemplate": branch_prefix + "{{issue.identifier}}",
    }
    strategy.pop("existingBranch", None)
    wanted = {**policy, "enabled": True, "defaultMode": "isolated_workspace", "workspaceStrategy": strategy}
    if wanted != policy:
        set_policy(api, project.id, wanted)


def delete_project(api: Paperclip, project_id: str) -> None:
    api.delete(f"/projects/{part(project_id)}")


def archive_project(api: Paperclip, project_id: str) -> None:
    api.patch(f"/projects/{part(project_id)}", {"archivedAt": timestamp(now())})


def list_task_workspaces(api: Paperclip, company_id: str, project_id: str) -> list[TaskWorkspace]:
    query = {"projectId": project_id, "summary": "true"}
    return api.get(f"/companies/{part(company_id)}/execution-workspaces", query, into=list[TaskWorkspace])


def _workspace(folder: str, metadata: dict[str, str]) -> dict[str, Any]:
    return {"sourceType": "local_path", "cwd": folder, "isPrimary": True, "metadata": metadata}

"""What keeps an agent out of the user's checkout. office starts no run unless all of it holds."""

from pathlib import Path
from typing import Any

from office.base.errors import OfficeError
from office.context import BRANCH_PREFIX, Office
from office.git.repo import branch_ref
from office.paperclip import access, projects
from office.paperclip.models import Project

SWITCH_OFF = "Isolated workspaces are off on this Paperclip, so an agent would work in your own checkout."


def policy_problem(office: Office, project: Project) -> str | None:
    policy = project.execution_workspace_policy or {}
    strategy = policy.get("workspaceStrategy") or {}
    isolated = policy.get("enabled") and policy.get("defaultMode") == "isolated_workspace"
    if not isolated or strategy.get("type") != "git_worktree" or strategy.get("existingBranch"):
        return "The project does not give each task a worktree, so an agent would work in your own checkout."
    if strategy.get("baseRef") != branch_ref(office.base):
        start = strategy.get("baseRef") or "a branch that Paperclip guesses"
        return f"Worktrees would start from {start}, not from the local branch {office.base}."
    parent = Path(strategy.get("worktreeParentDir") or "")
    if not parent.is_absolute() or parent.is_relative_to(project.folder or office.folder):
        return "Worktrees would be made inside your checkout."
    return None


def restore_policy(office: Office, project: Project) -> None:
    """Give each task a worktree from the local base. The project's own worktree commands stay."""
    policy: dict[str, Any] = project.execution_workspace_policy or {}
    strategy = {
        **{
            key: value
            for key, value in (policy.get("workspaceStrategy") or {}).items()
            if key != "existingBranch"
        },
        "type": "git_worktree",
        "baseRef": branch_ref(office.base),
        # The same place and name as a task taken by hand, so that it can go to an agent later.
        "worktreeParentDir": str(office.worktrees_dir),
        "branchTemplate": BRANCH_PREFIX + "{{issue.identifier}}",
    }
    wanted = {**policy, "enabled": True, "defaultMode": "isolated_workspace", "workspaceStrategy": strategy}
    if wanted != policy:
        projects.set_policy(office.api, project.id, wanted)


def require_isolation(office: Office) -> None:
    project = projects.get_project(office.api, office.project_id)
    problem = policy_problem(office, project) if access.isolation_switch(office.api) else SWITCH_OFF
    if problem:
        raise OfficeError("not-isolated", problem, "Run `office repair --fix`.")
    require_base(office)


def require_base(office: Office) -> None:
    if office.repo.tip(office.base) is None:
        raise OfficeError(
            "bad-config",
            f"The base branch {office.base} does not exist.",
            "Name another with `office config set base BRANCH`.",
        )

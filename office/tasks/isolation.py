"""What keeps an agent out of the user's checkout. office starts no run unless all of it holds."""

from pathlib import Path

from office.base.errors import OfficeError
from office.base.progress import Progress, quiet
from office.context import BRANCH_PREFIXES, Office
from office.git.repo import branch_ref
from office.paperclip import access, projects
from office.paperclip.models import Project
from office.records.branch_prefix import BranchPrefix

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
    template = str(strategy.get("branchTemplate") or "")
    if template.startswith(BRANCH_PREFIXES) and not template.startswith(office.branch_prefix):
        return (
            f"Paperclip would name the branches {template}, and office looks for {office.branch_name('KEY')}."
        )
    return None


def free_branch_prefix(office: Office) -> str:
    """The prefix under which git can make task branches. It stays as it is while any such branch exists."""
    own = office.repo.branch_tips()
    if any(name.startswith(office.branch_prefix) for name in own):
        return office.branch_prefix
    # One on a remote would refuse the push of a pull request. Some file systems ignore case.
    taken = {name.casefold() for name in (*own, *office.repo.remote_branches())}
    for prefix in (office.branch_prefix, *BRANCH_PREFIXES):
        if prefix.removesuffix("/") not in taken:
            return prefix
    names = " and ".join(prefix.removesuffix("/") for prefix in BRANCH_PREFIXES)
    raise OfficeError(
        "git",
        f"There are branches called {names}, so git has no room for the branches of tasks.",
        "Rename one of them with `git branch --move`.",
    )


def settle_branch_prefix(office: Office, progress: Progress = quiet) -> None:
    """Before a task's branch is made: get out of the way of a branch of the user's."""
    before, prefix = office.branch_prefix, free_branch_prefix(office)
    if prefix != before:
        office.store.put(BranchPrefix.KEY, BranchPrefix(prefix=prefix))
        progress(f"There is a branch called {before[:-1]}, so the branches of tasks are named {prefix}KEY.")
        if not office.binding.elsewhere:
            restore_policy(office, projects.get_project(office.api, office.project_id))


def restore_policy(office: Office, project: Project) -> None:
    """Give each task a worktree from the local base. The project's own worktree commands stay."""
    # The same place and name as a task taken by hand, so that it can go to an agent later.
    projects.use_worktrees(
        office.api, project, branch_ref(office.base), office.worktrees_dir, office.branch_prefix
    )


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

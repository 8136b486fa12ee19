"""A task's change as git has it now."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from office.base.errors import OfficeError
from office.config.harness import FOLDER
from office.context import Office
from office.git import changes, history, replay, worktrees
from office.git.changes import Commit, FileChange, FileDiff
from office.git.remotes import Upstream
from office.git.repo import Repo
from office.git.worktrees import Uncommitted
from office.records.landing import Receipt
from office.tasks.model import Task
from office.tasks.sharing import require_here


@dataclass(frozen=True, kw_only=True)
class Change:
    """The commits `fork`..`tip`. Of a merged task: what landed, and then `receipt` is set."""

    branch: str
    base: str
    base_tip: str
    fork: str
    tip: str  # The same as `fork` while the task has no branch.
    worktree: Path | None = None  # None when there is no such folder on this machine.
    commits: list[Commit] = field(default_factory=list)
    files: list[FileChange] = field(default_factory=list)
    uncommitted: list[Uncommitted] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    receipt: Receipt | None = None

    @property
    def harness_paths(self) -> list[str]:
        """What it touches under .harness/, where the gate's own rules are."""
        paths = dict.fromkeys(path for file in self.files for path in (file.old_path, file.path))
        return [path for path in paths if path.partition("/")[0].casefold() == FOLDER]

    @property
    def touches_harness(self) -> bool:
        return bool(self.harness_paths)


def branch_of(office: Office, task: Task) -> str:
    return task.branch or office.branch_name(task.key)


def worktree_of(office: Office, task: Task) -> Path | None:
    """The task's own worktree. An agent that ran without isolation has none: that folder is the user's."""
    path = Path(task.worktree) if task.worktree else office.worktree_path(task.key)
    return path if (path / ".git").is_file() and path.resolve() != office.folder else None


def base_tip(office: Office) -> str:
    if tip := office.repo.tip(office.base):
        return tip
    raise OfficeError(
        "bad-config",
        f"There is no branch {office.base}, which harness.toml names as the base.",
        "Name the right one with: office config set base BRANCH",
    )


def load_change(office: Office, task: Task, onto: Upstream | None = None) -> Change:
    """With `onto`, it is set against the upstream. The base's unpushed commits are no part of it."""
    repo, branch, local = office.repo, branch_of(office, task), base_tip(office)
    tip, receipt = repo.tip(branch), office.store.get(Receipt, task.id)
    landed_tip = receipt.tip if receipt else None
    if not receipt:
        require_here(task)
    elif tip and tip != receipt.tip and not repo.is_ancestor(tip, local):
        receipt = None  # Work went on after the landing, and that is the change now.
    target = (repo.resolve(onto.tracking) if onto else None) or local
    if receipt:
        fork, tip, commits = (
            receipt.before,
            receipt.commit,
            changes.commits(repo, receipt.before, receipt.commit),
        )
    elif tip:
        fork = repo.fork_point(local, tip, target)
        fork = fork if fork in (local, tip) else start_of(repo, office.base, fork, tip, landed_tip)
        commits = changes.commits(repo, local, tip, target, fork)
    else:
        fork, tip, commits = local, local, []
    worktree = worktree_of(office, task)
    return Change(
        branch=branch,
        base=onto.name if onto else office.base,
        base_tip=target,
        fork=fork,
        tip=tip,
        worktree=worktree,
        commits=commits,
        files=changes.diffstat(repo, fork, tip) if commits else [],
        uncommitted=worktrees.uncommitted(worktree) if worktree else [],
        conflicts=[]
        if receipt or fork in (target, tip)
        else replay.combined(repo, target, fork, tip).conflicts,
        receipt=receipt,
    )


def start_of(repo: Repo, base: str, fork: str, tip: str, landed_tip: str | None = None) -> str:
    """Where a branch's own work begins: after `fork`, if the base has its first commits under other ids.

    That is so once the base was rebased, and when work went on after a squashed or rebased landing.
    """
    for later in (history.rewritten_start(repo, base, fork, tip), landed_tip and repo.resolve(landed_tip)):
        if later and repo.is_ancestor(fork, later) and repo.is_ancestor(later, tip):
            fork = later
    return fork


def with_files_anew(office: Office, task: Task, change: Change) -> Change:
    """The same commits, with the worktree as it is now."""
    worktree = worktree_of(office, task)
    return replace(change, worktree=worktree, uncommitted=worktrees.uncommitted(worktree) if worktree else [])


def load_diff(office: Office, change: Change, since: str | None = None) -> list[FileDiff]:
    """The change's lines, or only what differs from the tip `since` that the user saw earlier."""
    if since:
        return changes.diff_since(office.repo, change.fork, since, change.tip)
    return changes.diff(office.repo, change.fork, change.tip)


def load_uncommitted_diff(change: Change) -> list[FileDiff]:
    """The lines of what is in the worktree and in no commit."""
    if not change.worktree or not change.uncommitted:
        return []
    checkout = Repo(change.worktree)
    return changes.diff(checkout, "HEAD", worktrees.tree_of_files(checkout))


def commit_leftovers(office: Office, task: Task, message: str = "") -> str:
    """Commit what was left uncommitted in the task's worktree, and return the commit."""
    require_idle(task)
    change = load_change(office, task)
    if not change.worktree or not change.uncommitted:
        raise OfficeError("nothing-to-commit", f"{task.key} has no uncommitted files.", "Merge it as it is.")
    require_settled(task, change)
    checkout = Repo(change.worktree)
    if checkout.current_branch() != change.branch:
        raise _off_branch(task, change)
    return worktrees.commit_everything(checkout, message.strip() or f"Commit what was left of {task.key}")


def require_idle(task: Task) -> None:
    if task.live_run:
        raise run_is_live(task)


def run_is_live(task: Task) -> OfficeError:
    fix = f"Wait for it with `office task wait {task.key}`, or stop it."
    return OfficeError("run-live", f"{task.key} has a run that is live or queued.", fix)


def require_settled(task: Task, change: Change) -> None:
    """Refuse when the worktree has work that its branch does not show."""
    if not change.worktree:
        return
    checkout = Repo(change.worktree)
    if operation := worktrees.operation_under_way(checkout):
        raise OfficeError(
            "dirty",
            f"A git {operation} is under way in the worktree of {task.key}.",
            f"Finish it or abort it in {change.worktree}, or send the task back.",
        )
    if checkout.current_branch() != change.branch and not any(
        checkout.is_ancestor("HEAD", commit) for commit in (change.tip, change.base_tip)
    ):
        raise _off_branch(task, change)


def _off_branch(task: Task, change: Change) -> OfficeError:
    return OfficeError(
        "dirty",
        f"The worktree of {task.key} has left the branch {change.branch}, which lacks the work done there.",
        f"In {change.worktree}, bring that work onto {change.branch} and switch back to it.",
    )

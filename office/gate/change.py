"""A task's change as git has it now."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from office.base.errors import OfficeError
from office.base.text import one_line
from office.config.project import FOLDER
from office.context import Office
from office.git import changes, reflog, refs, replay, worktrees
from office.git.changes import Commit, FileChange, FileDiff, listed
from office.git.remotes import Upstream
from office.git.repo import Repo
from office.git.worktrees import Uncommitted
from office.records.branches import Bypass
from office.records.landing import Receipt
from office.tasks.lineage import own_start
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
    left_out: list[str] = field(default_factory=list)  # On its branch, from a base that has dropped them.

    @property
    def left_out_words(self) -> str:
        ids = listed([commit[:12] for commit in self.left_out], 3)
        return f"Only its own commits count. It started from some that {self.base} no longer has: {ids}."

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
    left_out: list[str] = []
    if receipt:
        fork, tip, commits = (
            receipt.before,
            receipt.commit,
            changes.commits(repo, receipt.before, receipt.commit),
        )
    elif tip and (found := office.store.get(Bypass, task.id)) and repo.resolve(found.before):
        fork = repo.fork_point(found.before, tip)
        commits = changes.commits(repo, fork, tip)
    elif tip:
        fork, left_out = own_start(office, task.id, branch, tip, local, target, landed_tip=landed_tip)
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
        left_out=left_out,
    )


def with_files_anew(office: Office, task: Task, change: Change) -> Change:
    """The same commits, with the worktree as it is now."""
    worktree = worktree_of(office, task)
    return replace(change, worktree=worktree, uncommitted=worktrees.uncommitted(worktree) if worktree else [])


def load_diff(office: Office, change: Change, since: str | None = None, context: int = 3) -> list[FileDiff]:
    """The change's lines, or only what differs from the tip `since` that the user saw earlier."""
    if since:
        return changes.diff_since(office.repo, change.fork, since, change.tip, context)
    return changes.diff(office.repo, change.fork, change.tip, context)


def load_uncommitted_diff(change: Change, context: int = 3) -> list[FileDiff]:
    """The lines of what is in the worktree and in no commit."""
    if not change.worktree or not change.uncommitted:
        return []
    checkout = Repo(change.worktree)
    return changes.diff(checkout, "HEAD", worktrees.tree_of_files(checkout), context)


def commit_leftovers(office: Office, task: Task, message: str = "") -> str:
    """Commit what was left uncommitted in the task's worktree, and return the commit."""
    require_idle(task)
    from office.workspace.committing import commit_everything  # It loads the sandbox and every harness.

    change = load_change(office, task)
    if not change.worktree or not change.uncommitted:
        raise OfficeError("nothing-to-commit", f"{task.key} has no uncommitted files.", "Merge it as it is.")
    require_settled(task, change)
    checkout = Repo(change.worktree)
    on = checkout.current_branch()
    if on != change.branch and (on == office.base or checkout.resolve("HEAD") != change.tip):
        raise _off_branch(task, change)
    commit = commit_everything(office, checkout, message.strip() or one_line(task.title))
    if on != change.branch:
        refs.set_branch(office.repo, change.branch, commit, change.tip, reflog.FOLLOWED)
    return commit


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
    if operation := worktrees.confined_operation(checkout):
        raise OfficeError(
            "dirty",
            f"A git {operation} is under way in the sandbox of {task.key}.",
            f"Send the task back, or give that up with `git reset --hard` in {change.worktree}.",
        )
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

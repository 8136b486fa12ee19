"""Removing a task's worktree and branch, and never with them anything that exists nowhere else."""

from dataclasses import dataclass
from pathlib import Path

from office.base.errors import OfficeError
from office.context import Office
from office.gate.change import base_tip, branch_of, require_idle, worktree_of
from office.git import branch_move, changes, refs, submodules, worktrees
from office.git.changes import listed
from office.git.repo import Repo
from office.records.landing import Receipt, Undone
from office.tasks.model import Task
from office.workspace import previews


@dataclass(frozen=True)
class Losses:
    """What removing a worktree and its branch would delete for good."""

    commits: list[str]
    files: list[str]

    def __bool__(self) -> bool:
        return bool(self.commits or self.files)

    @property
    def text(self) -> str:
        kinds = (("unmerged commits", self.commits), ("uncommitted files", self.files))
        return "; ".join(f"{kind}: {listed(names)}" for kind, names in kinds if names)


def losses(office: Office, task: Task) -> Losses:
    """For a cancelled task the branch stays, so only what is not on it counts."""
    branch, receipt = branch_of(office, task), office.store.get(Receipt, task.id)
    tip = office.repo.tip(branch)
    safe = [receipt.tip] if receipt else []
    safe += [tip] if tip and task.status == "cancelled" else []
    return _losses(office, worktree_of(office, task), tip, safe)


def clean_up(office: Office, task: Task, confirmed: Losses | None = None) -> None:
    """Remove the worktree, and the branch unless the task is cancelled.

    What would be lost must be just what the user has `confirmed`; otherwise this refuses and names it.
    """
    require_idle(task)
    branch = branch_of(office, task)
    tip, lost = office.repo.tip(branch), losses(office, task)
    if lost and lost != confirmed:
        raise OfficeError(
            "needs-confirmation",
            f"Cleaning up {task.key} would delete {lost.text}.",
            f"Confirm with: office merge {task.key} --clean-up --yes",
        )
    _remove(
        office, office.repo, worktree_of(office, task), branch, None if task.status == "cancelled" else tip
    )


def after_landing(office: Office, repo: Repo, receipt: Receipt) -> str | None:
    """Clean up after a landing, or say why not."""
    tip = repo.tip(receipt.branch)
    worktree = Path(receipt.worktree) if receipt.worktree else None
    try:
        present = worktree if worktree and (worktree / ".git").is_file() else None
        if lost := _losses(office, present, tip, [receipt.tip]):
            return f"The worktree and the branch are kept, for they have {lost.text}."
        _remove(office, repo, worktree, receipt.branch, tip)
    except OfficeError as error:
        return f"The clean-up was left undone: {error.message}"
    except OSError as error:
        return f"The clean-up was left undone: {error}"
    return None


def restore(office: Office, repo: Repo, undone: Undone) -> None:
    """Give a task that is no longer merged its branch and worktree again. Newer work on them stays."""
    receipt, tip = undone.receipt, undone.tip
    now_at, worktree = repo.tip(receipt.branch), Path(receipt.worktree or office.worktree_path(receipt.key))
    checkouts = [
        each.path
        for each in worktrees.list_worktrees(repo)
        if each.branch == receipt.branch and not each.missing
    ]
    if now_at is None:
        refs.set_branch(repo, receipt.branch, tip, None, "branch: restored by office")
    elif now_at == (undone.branch_was or receipt.tip) != tip:
        branch_move.move(repo, receipt.branch, now_at, tip, "branch: restored by office")
    for path in checkouts:  # A kill may have left it without its files.
        worktrees.finish_filling(repo, path)
    if not checkouts:
        worktrees.add(repo, worktree, receipt.branch, receipt.base)


def _losses(office: Office, worktree: Path | None, tip: str | None, safe: list[str]) -> Losses:
    heads = [tip] if tip else []
    files = []
    if worktree:
        checkout = Repo(worktree)
        heads += filter(None, [checkout.resolve("HEAD")])
        files = [file.path for file in worktrees.uncommitted(worktree)]
        files += (
            f"{path} (a submodule's own commits)" for path in submodules.only_here(checkout, office.folder)
        )
    unsafe = {head for head in heads if head not in safe}
    commits = {
        commit.sha: f"{commit.sha[:12]} {commit.subject}"
        for head in sorted(unsafe)
        for commit in changes.commits(office.repo, base_tip(office), head, *safe)
    }
    return Losses(list(commits.values()), files)


def _remove(office: Office, repo: Repo, worktree: Path | None, branch: str, tip: str | None) -> None:
    if worktree:
        previews.stop_in(office, worktree)
        worktrees.remove(repo, worktree, force=True)
    if not tip or branch == office.base:
        return
    for other in worktrees.list_worktrees(repo):
        if other.branch == branch and other.missing and not other.locked:
            worktrees.remove(repo, other.path)
        elif other.branch == branch:
            raise OfficeError(
                "git", f"{branch} is checked out in {other.path}.", "Switch that checkout away."
            )
    refs.delete_branch(repo, branch, tip)

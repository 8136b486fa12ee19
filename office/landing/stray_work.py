"""Work that is in a task's worktree but not on its branch: the branch is brought to it."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from office.base.errors import OfficeError
from office.context import Office
from office.gate.change import branch_of, worktree_of
from office.git import branch_move, changes, hand_over, history, reflog, refs, replay, worktrees
from office.git.repo import Repo, branch_ref
from office.records.branches import RunWatch
from office.records.landing import Receipt
from office.tasks.lineage import own_start, remember
from office.tasks.model import Task


def gather_all(office: Office, tasks: Iterable[Task]) -> list[str]:
    """A person's checkout stays on the branch that they chose. The task's branch follows it."""
    places = {each.path.resolve(): each for each in worktrees.list_worktrees(office.repo)}
    busy = {*office.store.all(Receipt), *(watch.task_id for watch in office.store.all(RunWatch).values())}
    told = []
    for task in tasks:
        if task.id in busy or task.live_run or not (path := worktree_of(office, task)):
            continue
        branch, place = branch_of(office, task), places.get(path.resolve())
        if place and (place.branch != branch or not (place.head or "").strip("0")):
            with suppress(OfficeError):  # The gate then refuses it, and says why.
                told += [f"{task.key}: {words}" for words in gather(office, task.id, branch, path)]
    return told


def gather(office: Office, task_id: str, branch: str, worktree: Path) -> list[str]:
    """Move the branch to the worktree's commit, unless that would lose work or take in somebody else's."""
    repo, checkout = office.repo, Repo(worktree)
    if worktrees.operation_under_way(checkout) or not (base := repo.tip(office.base)):
        return []
    on, tip = checkout.current_branch(), repo.tip(branch)
    head = checkout.resolve("HEAD") or (reflog.last_head(checkout) if on == branch else None)
    if not head or head == tip or on == office.base:
        return []
    new, log = history.graph(repo, head, base, *filter(None, [tip])), reflog.moves(checkout, "HEAD")
    made = new.keys() & {move.commit for move in log if move.made_it}
    if not new or (tip and log and not made):  # It is only looking at other work.
        return []
    if tip and not _supersedes(office, task_id, branch, head, tip, base):
        return []
    if any(each.branch == branch for each in worktrees.list_worktrees(repo) if tip and not each.missing):
        return []  # Somebody has it checked out elsewhere.
    remember(office, task_id, own=made)
    refs.set_branch(repo, branch, head, tip, reflog.FOLLOWED)
    where = "its deleted branch" if on == branch else on or "a detached HEAD"
    return [f"the work on {where} is now on {branch}"]


def after_run(office: Office, watch: RunWatch) -> list[str]:
    """Also puts the worktree back on its branch: Paperclip starts no run in one that has left it."""
    repo, checkout, branch = office.repo, Repo(Path(watch.worktree)), watch.branch
    if not (checkout.path / ".git").is_file() or worktrees.operation_under_way(checkout):
        return []
    told = gather(office, watch.task_id, branch, checkout.path)
    head, tip, base = checkout.resolve("HEAD"), repo.tip(branch), repo.tip(office.base)
    if not head or not base:
        return told
    if checkout.current_branch() != branch:
        if tip is None or (repo.is_ancestor(head, base) and repo.is_ancestor(tip, head)):
            refs.set_branch(repo, branch, head, tip, "reset: to its worktree")
        elif head != tip and set(reflog.made_in(checkout)) & set(history.graph(repo, head, base, tip)):
            return told  # Two lines of work. The gate refuses that, and the agent is asked to join them.
        worktrees.switch_if_possible(checkout, branch)
    return told or _left_on_another_branch(office, watch, checkout, base)


def _left_on_another_branch(office: Office, watch: RunWatch, checkout: Repo, base: str) -> list[str]:
    """The agent worked on a branch of its own, then went back to the task's, which has nothing."""
    repo, tip, made = office.repo, office.repo.tip(watch.branch), reflog.made_in(checkout)
    if not tip or not made or not repo.is_ancestor(tip, base) or repo.is_ancestor(made[0], base):
        return []
    tips = hand_over.own_branches(checkout) | repo.branch_tips()
    other = next((name for name, at in tips.items() if at == made[0]), None)
    # One that was reset to the base was given up on purpose.
    if not other or made[0] in reflog.made_on(repo, watch.branch):
        return []
    remember(
        office, watch.task_id, own=set(made) & {each.sha for each in changes.commits(repo, base, made[0])}
    )
    moved = branch_move.move(repo, watch.branch, tip, made[0], reflog.FOLLOWED)
    return [f"the work on {other} is now on {watch.branch}"] if moved else []


def _supersedes(office: Office, task_id: str, branch: str, head: str, tip: str, base: str) -> bool:
    """Whether `head` has all the work of `tip`, be it amended, rebased or squashed."""
    repo = office.repo
    if repo.is_ancestor(tip, head):
        return True
    fork = own_start(office, task_id, branch, tip, base).fork
    ours, theirs = (
        {(each.date, each.message) for each in changes.commits(repo, base, one, other, fork)}
        for one, other in ((tip, head), (head, tip))
    )
    if ours <= theirs or replay.combined(repo, head, fork, tip) == (repo.tree(head), []):
        return True
    # It came from this worktree in the first place, and has been rewritten there.
    last, on = reflog.moves(repo, branch_ref(branch))[:1], history.branches_with(repo, tip)
    return bool(last) and last[0].action == reflog.FOLLOWED and on == [branch]

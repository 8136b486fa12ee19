"""What happened outside office: a task merged with plain git or on GitHub."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import dropwhile

from msgspec.structs import replace

from office.base.clock import now
from office.base.errors import OfficeError
from office.context import Office
from office.gate.change import branch_of, worktree_of
from office.git import changes, history, reflog, remotes, reverts
from office.git.repo import Repo, branch_ref
from office.landing import journal
from office.landing.receipt import merged_words
from office.records.branches import Bypass, RunWatch
from office.records.landing import Journal, Receipt, Seen, Undone
from office.records.remotes import PullRequest
from office.tasks.lineage import own_start, remember
from office.tasks.model import Task

_MOST_MOVES = 50


def recognise(office: Office, tasks: Iterable[Task]) -> list[str]:
    """Give each task whose change is in the base a receipt, and say which. The caller holds `base_lock`."""
    tips, store = office.repo.branch_tips(), office.store
    base_name, prefix = office.base, office.branch_prefix  # Each is read from a file.
    if (base := tips.get(base_name)) is None:
        return []
    receipts, moving, told = store.all(Receipt), store.all(Journal), []
    seen, pulls = store.all(Seen), store.all(PullRequest)
    undecided = {*store.all(Bypass), *(watch.task_id for watch in store.all(RunWatch).values())}
    for task in tasks:
        branch, earlier, pull = task.branch or prefix + task.key, seen.get(task.id), pulls.get(task.id)
        tip = tips.get(branch) or (earlier.tip if earlier else None)
        landed_tip = receipts[task.id].tip if task.id in receipts else None
        settled = landed_tip and not pull and tip in (None, landed_tip)
        if settled or task.id in moving or task.id in undecided or task.live_run or branch == base_name:
            continue
        # One branch that git cannot read must not stop the rest. Loading its change shows the error.
        with suppress(OfficeError):
            receipt = _through_github(office.repo, pull, base) if pull else None
            looked = earlier and (earlier.tip, earlier.base_tip) == (tip, base)
            if tip and tip != landed_tip and not receipt and not looked:
                receipt = _look(office, task, base, tip, earlier, landed_tip)
            if receipt and not _was_reverted(office, task.id, receipt):
                way = f"by {receipt.pull_request}" if receipt.pull_request else "outside office"
                told += [f"{task.key} was {merged_words(receipt)} {way}"]
                told += journal.record_outside(office, task.id, receipt)
    return told


def _was_reverted(office: Office, task_id: str, receipt: Receipt) -> bool:
    """A teammate's revert leaves the branch here in the base's history."""
    undone = office.store.get(Undone, task_id)
    return bool(undone and undone.how == "reverted" and undone.receipt.commit == receipt.commit)


def _through_github(repo: Repo, pull: PullRequest, base: str) -> Receipt | None:
    """The receipt, once the base holds what was pushed, or the commit that GitHub names as its merge."""
    gated, named = pull.gated, pull.merge_commit
    if repo.is_ancestor(gated.commit, base):
        commit = history.entry_point(repo, base, gated.commit)
        span = (gated.before if commit == gated.commit else history.first_parent(repo, commit), commit)
    elif found := history.absorbed_at(repo, gated.before, base, gated.before, gated.commit):
        span = found
    elif named and repo.resolve(named) and repo.is_ancestor(named, base):
        span = (history.first_parent(repo, named), named)
    else:
        return None
    theirs = remotes.upstream_of(repo, gated.base)
    if pull.state != "merged" and not (theirs and repo.is_ancestor(span[1], theirs.tracking)):
        return None  # It was merged here by hand, and GitHub knows nothing of that.
    landed = replace(
        gated, how="pull-request", pull_request=pull.url, before=span[0], commit=span[1], landed_at=now()
    )
    if repo.tree(landed.commit) == repo.tree(gated.commit):
        return landed
    # What landed is not what was checked, so the receipt must not say that it passed.
    note = f"The gate saw {gated.commit[:12]}. What GitHub merged has other content too."
    return replace(landed, check=None, manifest=[], notes=[*gated.notes, note])


def _look(
    office: Office, task: Task, base: str, tip: str, earlier: Seen | None, landed_tip: str | None
) -> Receipt | None:
    repo, branch, span, own = office.repo, branch_of(office, task), None, tip
    fork = own_start(office, task.id, branch, tip, base, landed_tip=landed_tip).fork
    known = earlier if earlier and earlier.tip == tip and earlier.fork != tip else None
    if fork != tip:
        since = known.base_tip if known and repo.resolve(known.base_tip) else fork
        span = history.absorbed_at(repo, since, base, fork, tip) if fork != base else None
        # After a rebase of the base, a landing and its revert are both new to the branch.
        while span and (revert := reverts.revert_of(repo, base, task.key, *span)):
            span = history.absorbed_at(repo, revert, base, fork, tip)
    elif repo.is_ancestor(tip, base) and (
        merged := _merged_work(repo, branch, office.base, known, landed_tip)
    ):
        own = merged
        span, fork = _merged_span(repo, office.base, base, own, known)
        remember(office, task.id, own=history.graph(repo, own, fork))
    if span is None:
        office.store.put(task.id, Seen(tip=tip, fork=fork, base_tip=base, branch=branch))
        return None
    worktree = worktree_of(office, task)
    return Receipt(
        key=task.key,
        base=office.base,
        before=span[0],
        commit=span[1],
        tip=tip,
        landed_at=now(),
        how="by-hand",
        branch=branch,
        worktree=str(worktree) if worktree else None,
        squashed=not repo.is_ancestor(tip, base),
        patch_id=changes.patch_id(repo, fork, own),
    )


def _merged_work(
    repo: Repo, branch: str, name: str, known: Seen | None, landed_tip: str | None
) -> str | None:
    """The task's last commit, if the base has it. A branch with no commit of its own is in the base too."""
    if not repo.tip(branch):
        return known.tip if known else None
    if known:
        return None if reflog.only_started_from(repo, branch, name) else known.tip
    own = reflog.last_made_on(repo, branch)
    is_new = own and not (landed_tip and repo.resolve(landed_tip) and repo.is_ancestor(own, landed_tip))
    return own if own and is_new and repo.is_ancestor(own, branch_ref(name)) else None


def _merged_span(
    repo: Repo, name: str, base: str, tip: str, known: Seen | None
) -> tuple[tuple[str, str], str]:
    """For a tip that is in the base's history: the base before and after, and where the change began."""
    commit = history.entry_point(repo, base, tip)
    if commit != tip:
        before = history.first_parent(repo, commit)
    elif known:
        before = known.fork
    else:
        before = _fork_before_merge(repo, name, tip)
    return (before, commit), repo.fork_point(before, tip)


def _fork_before_merge(repo: Repo, base: str, tip: str) -> str:
    """Where `tip` left the base, as the base was just before it took `tip` in."""
    moves = reflog.moves(repo, branch_ref(base))[:_MOST_MOVES]
    lacks = [(move.commit, not repo.is_ancestor(tip, move.commit)) for move in moves]
    older = dropwhile(lambda each: each[1], lacks)  # A rebase since then has given `tip` another id.
    was = next((was for was, lacking in older if lacking), None)
    return repo.fork_point(was or history.first_parent(repo, tip), tip)

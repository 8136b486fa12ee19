"""A run that moved the base itself. Nothing is built on that until the person has decided."""

from pathlib import Path

from msgspec.structs import replace

from office.base.clock import now
from office.context import Office
from office.git import changes, history, reflog
from office.git.reflog import Move
from office.git.repo import Repo, branch_ref
from office.records.branches import Bypass, Lineage, RunWatch
from office.records.landing import Receipt, Undone
from office.tasks.lineage import remember

_UNLOGGED = "unlogged"


def look(office: Office, watch: RunWatch) -> RunWatch:
    """Go through the base's moves since the last look. The caller holds `base_lock`, and keeps the result."""
    repo, checkout = office.repo, Repo(Path(watch.worktree))
    if (tip := repo.tip(watch.base)) in (None, watch.base_tip) or not history.existing(
        repo, [watch.base_tip]
    ):
        return replace(watch, base_tip=tip or watch.base_tip)
    log = reflog.moves(repo, branch_ref(watch.base))
    last = Move(*watch.last_move) if watch.last_move else None
    moves = (log[: log.index(last)] if last in log else []) or [Move(str(tip), _UNLOGGED, 0)]
    here = reflog.moves(checkout, "HEAD") if (checkout.path / ".git").is_file() else []
    own = {move.commit for move in here if move.made_it}
    own |= set((office.store.get(Lineage, watch.task_id) or Lineage()).own)
    landed, before = {each.commit for each in office.store.all(Receipt).values()}, watch.base_tip
    for move in reversed(moves):
        gained = history.graph(repo, move.commit, before)
        rewound = not gained and move.commit != before and not move.action
        approved = move.action.startswith(("office: ", "pull")) or (gained and move.commit in landed)
        if not approved and (rewound or own & gained.keys()):
            remember(office, watch.task_id, own=own & gained.keys())
            # A move from the user's checkout is in that checkout's own log too.
            certain = move in here or not (move.action or move in reflog.moves(repo, "HEAD") or rewound)
            _record(office, watch, before, move.commit, certain, rewound)
        before = move.commit
    return replace(watch, base_tip=before, last_move=log[0] if log else None)


def forget_settled(office: Office) -> None:
    """Drop what the person has put right with git, and follow what they have rebased."""
    repo = office.repo
    for task_id, found in office.store.all(Bypass).items():
        base, undone = repo.tip(found.base), office.store.get(Undone, task_id)
        if base is None:
            continue
        if len(history.existing(repo, [found.before, found.commit])) < 2 or (
            (undone and undone.undone_at > found.at and undone.receipt.commit == found.commit)
            or (found.rewound and repo.is_ancestor(found.before, base))
        ):
            office.store.delete(Bypass, task_id)
        elif not repo.is_ancestor(found.commit, base):
            if twins := history.twins(repo, found.before, found.commit, base):
                before = history.first_parent(repo, twins[0])
                office.store.put(task_id, replace(found, before=before, commit=twins[-1]))
            else:
                office.store.delete(Bypass, task_id)


def as_landing(office: Office, found: Bypass, branch: str, worktree: Path | None) -> Receipt:
    """The move as if it were a merge made by hand, for taking it back or letting it stand."""
    return Receipt(
        key=found.key,
        base=found.base,
        before=found.before,
        commit=found.commit,
        tip=office.repo.tip(branch) or found.commit,
        landed_at=found.at,
        how="by-hand",
        branch=branch,
        worktree=str(worktree) if worktree else None,
        patch_id=changes.patch_id(office.repo, found.before, found.commit),
        notes=[f"It bypassed the gate: {found.words}."],
    )


def _record(office: Office, watch: RunWatch, before: str, commit: str, certain: bool, rewound: bool) -> None:
    found = Bypass(
        key=watch.key,
        base=watch.base,
        before=before,
        commit=commit,
        at=now(),
        certain=certain,
        rewound=rewound,
    )
    if earlier := office.store.get(Bypass, watch.task_id):
        found = replace(
            earlier,
            commit=commit,
            certain=earlier.certain or certain,
            rewound=office.repo.is_ancestor(commit, earlier.before),
            mixed=earlier.mixed or earlier.commit not in (before, commit),
        )
    office.store.put(watch.task_id, found)

r"""Telling a task's own commits from those that it got from the base, however the base was rewritten since.

The task began at S. Then the base was reset, so S is no longer in it:

    A---B---C        base
     \
      S---x---y      the task's branch

To git, the change is S, x and y. Here it is x and y: the fork is S, and S is left out. What shows that
S came from the base is the stored `Lineage`, and failing that, the reflogs of the base and of the branch.
"""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from office.base.errors import OfficeError
from office.base.locks import locked
from office.context import Office
from office.git import history, reflog, replay
from office.git.repo import branch_ref
from office.records.branches import Lineage
from office.records.landing import Undone

_MOST_STARTS = 50
_MOST_COMMITS = 1000


class Start(NamedTuple):
    """The change is what differs between `fork` and the tip."""

    fork: str
    left_out: list[str]  # Commits that the branch got from the base, and that the base no longer has.


def own_start(
    office: Office, task_id: str, branch: str, tip: str, *bases: str, landed_tip: str | None = None
) -> Start:
    """Where the own work of a branch begins. `landed_tip` is where it was when it last landed."""
    repo, known = office.repo, office.store.get(Lineage, task_id)
    lacking, shared = history.graph(repo, tip, *bases), history.shared(repo, tip, *bases)
    own = set(known.own if known else _own_of_undone(office, task_id))
    left_out: list[str] = []
    dropped: dict[str, str] = {}
    if not lacking.keys() <= own or (shared and shared not in (*own, *(known.starts if known else ()))):
        own |= reflog.made_on(repo, branch)
    if not lacking.keys() <= set(known.own if known else ()):
        left_out, dropped = _from_the_base(office, branch, tip, bases, lacking, own, known or Lineage())
    heads = history.heads({commit: lacking[commit] for commit in left_out})
    starts = [*([shared] if shared and shared not in own else []), *heads]
    remember(
        office, task_id, starts, [*(lacking.keys() - set(left_out)), *own.intersection([shared])], dropped
    )
    fork = replay.joined(repo, [*heads, *filter(None, [shared])]) if heads else shared
    fork = fork or repo.fork_point(bases[0], tip)  # Which says that they share no history.
    # After a squashed or rebased landing, the base has the branch's first commits under other ids.
    if landed_tip in lacking and all(repo.is_ancestor(each, landed_tip) for each in (*heads, shared) if each):
        return Start(landed_tip, [])
    return Start(fork, left_out)


def note_start(office: Office, task_id: str, branch: str) -> None:
    """Look at a branch now, before git can forget where it came from."""
    if (tip := office.repo.tip(branch)) and (base := office.repo.tip(office.base)):
        with suppress(OfficeError):  # Loading its change shows the error.
            own_start(office, task_id, branch, tip, base)


def remember(
    office: Office,
    task_id: str,
    starts: Iterable[str] = (),
    own: Iterable[str] = (),
    dropped: dict[str, str] | None = None,
) -> None:
    starts, own = list(starts), sorted(own)

    def with_news(known: Lineage) -> Lineage:
        return Lineage(
            starts=list(dict.fromkeys([*known.starts, *starts]))[-_MOST_STARTS:],
            own=list(dict.fromkeys([*known.own, *own]))[-_MOST_COMMITS:],
            dropped=dict(list((known.dropped | (dropped or {})).items())[-_MOST_COMMITS:]),
        )

    known = office.store.get(Lineage, task_id) or Lineage()
    if with_news(known) != known:
        # Reading must work on a full disk.
        with suppress(OSError), locked(office.store.lock_path("lineage"), "noting where a branch began"):
            office.store.put(task_id, with_news(office.store.get(Lineage, task_id) or Lineage()))


def _from_the_base(
    office: Office,
    branch: str,
    tip: str,
    bases: tuple[str, ...],
    lacking: history.Graph,
    own: set[str],
    known: Lineage,
) -> tuple[list[str], dict[str, str]]:
    r"""Those among `lacking` that are not the task's, and fingerprints of what the base has dropped.

    After a plain `git rebase`, the dropped S is back under a new id, and is known by its fingerprint:

        A---B---C            base
                 \
                  S'--x'--y'  the task's branch
    """
    repo = office.repo
    starts = history.existing(repo, [*known.starts, *reflog.started_at(repo, branch, office.base)])
    undone = history.existing(repo, (each.receipt.commit for each in office.store.all(Undone).values()))
    former = [*starts, *undone, *(move.commit for move in reflog.moves(repo, branch_ref(office.base)))]
    never = history.graph(repo, tip, *bases, *former)
    inherited = {commit for commit in lacking if commit not in never and commit not in own}
    lost = [each for each in history.lacked_by(repo, bases, [*starts, *inherited]) if each not in own]
    dropped = known.dropped | history.fingerprints(repo, lost[:_MOST_COMMITS])
    copies = Counter(mark for commit, mark in dropped.items() if commit not in lacking)
    marks = history.fingerprints(repo, [each for each in lacking if each not in inherited]) if copies else {}
    for commit, parents in lacking.items():
        leads = all(parent in inherited or parent not in lacking for parent in parents)
        if leads and commit not in inherited and copies[marks.get(commit, "")] > 0:
            copies[marks[commit]] -= 1
            inherited.add(commit)
    return [commit for commit in lacking if commit in inherited], dropped


def _own_of_undone(office: Office, task_id: str) -> list[str]:
    """For a landing from before lineages were kept: the base has had these, but got them from here."""
    undone = office.store.get(Undone, task_id)
    if not undone or len(history.existing(office.repo, [undone.receipt.tip, undone.receipt.before])) < 2:
        return []
    return list(history.graph(office.repo, undone.receipt.tip, undone.receipt.before))

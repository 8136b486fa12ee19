"""What git says of the branches, read once for all the tasks of one look."""

import msgspec

from office.base.errors import OfficeError
from office.context import Office
from office.git import history
from office.records.landing import Seen, landings_on


class Branches(msgspec.Struct, frozen=True):
    tips: dict[str, str]
    unmerged: set[str] | None  # None: git could not say.
    problem: str = ""
    lost: frozenset[str] = frozenset()  # Commits that a receipt names, and that the base lacks.


def read_branches(office: Office) -> Branches:
    tips: dict[str, str] = {}
    try:
        # First, so that a landing in between is not taken for a lost one.
        landed = {each.commit for each in landings_on(office.store, office.base).values()}
        tips = office.repo.branch_tips()
        if office.base not in tips:
            return Branches(tips, None, f"the base branch {office.base} does not exist")
        lost = frozenset(history.not_in(office.repo, tips[office.base], landed))
        # A new branch, or a move of the base, after the tips were read belongs to the next look.
        unmerged = office.repo.unmerged_branches(tips[office.base])
        return Branches(tips, unmerged & tips.keys(), lost=lost)
    except OfficeError as error:
        return Branches(tips, None, error.message)


def without_idle(office: Office, branches: Branches) -> Branches:
    """After a rebase of the base, git calls a branch unmerged that holds only the base's old commits."""
    if not branches.unmerged:
        return branches
    base = branches.tips[office.base]
    seen = office.store.all(Seen).values()
    idle = {(each.branch, each.tip) for each in seen if (each.fork, each.base_tip) == (each.tip, base)}
    tips = branches.tips
    # By branch: an undone task and one that started from its landing are at the same commit.
    busy = {name for name in branches.unmerged if idle.isdisjoint((it, tips.get(name)) for it in (name, ""))}
    return msgspec.structs.replace(branches, unmerged=busy)

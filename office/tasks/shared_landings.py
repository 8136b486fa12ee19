"""Which of the landings that teammates tell of count here. The base decides, so the order of news does not.

A receipt is taken once its commit is on the base and has not been reverted there. Only the base takes it away
again: that its copy is gone from the task says nothing.
"""

import hashlib
import re
from contextlib import suppress

from msgspec.structs import replace

from office.base.errors import OfficeError
from office.context import Office
from office.git import history, reverts
from office.records.landing import Journal, Receipt, Seen, Undone
from office.records.remotes import PullRequest
from office.records.sharing import FromElsewhere
from office.tasks.sharing import sharing_lock

_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


def confirm_landings(office: Office) -> None:
    store, receipts = office.store, office.store.all(Receipt)
    due = [key for key, each in store.all(FromElsewhere).items() if _is_news(each, receipts.get(key))]
    if not due or not (base := (tips := office.repo.branch_tips()).get(office.base)):
        return
    for task_id in set(due) - store.damaged_tasks().keys() - _moving(office):
        with sharing_lock(office), suppress(OfficeError):  # A copy that git cannot follow counts for nothing.
            if shared := store.get(FromElsewhere, task_id):
                _confirm(office, task_id, shared, base, tips)


def _is_news(shared: FromElsewhere, own: Receipt | None) -> bool:
    if own is None:
        return bool(shared.landings or shared.merged_pull)
    return any(each.commit != own.commit or _says_more(each, own) for each in shared.landings)


def _moving(office: Office) -> set[str]:
    return {task_id for task_id, entry in office.store.all(Journal).items() if entry.step != "recorded"}


def _confirm(office: Office, task_id: str, shared: FromElsewhere, base: str, tips: dict[str, str]) -> None:
    store, repo = office.store, office.repo
    own, undone, pull = (
        store.get(Receipt, task_id),
        store.get(Undone, task_id),
        store.get(PullRequest, task_id),
    )
    told = [*shared.landings, *([shared.merged_pull.gated] if shared.merged_pull else [])]
    branch = next((each.branch for each in told if each.branch in tips), office.branch_name(told[0].key))
    tip = tips.get(branch)
    facts = (base, tip, own and own.commit, pull and pull.tip, told, shared.merged_pull)
    if (digest := hashlib.sha256(ascii(facts).encode()).hexdigest()) == shared.weighed:
        return
    here = [
        each for each in (*shared.landings, *_by_github(office, shared, base)) if _is_on(office, each, base)
    ]
    best, reverted = own, []
    for each in here:
        if _is_reverted(office, each, base, (undone, shared.undone)):
            reverted.append(each.commit)
        elif _replaces(office, each, best):
            best = each
    if best and best is not own:
        # Other work on a branch here is still to be merged, and a pull request of ours is followed as such.
        idle = tip is None or shared.covers(tip) or tip in (own and own.tip, undone and undone.tip)
        if (idle or repo.is_ancestor(tip or "", base)) and not pull:
            earlier = own.earlier if own and own.commit == best.commit else own
            known = tip or repo.resolve(best.tip) or best.commit
            store.put(
                task_id,
                replace(
                    best,
                    tip=known,
                    branch=branch if tip else best.branch,
                    worktree=None,
                    earlier=earlier,
                    from_teammate=True,
                ),
            )
            store.delete(Undone, task_id)
            store.delete(Seen, task_id)
    store.put(task_id, replace(shared, weighed=digest, reverted=reverted))


def _is_reverted(office: Office, receipt: Receipt, base: str, known: tuple[Undone | None, ...]) -> bool:
    """An undo makes no commit of its own when the base has lost the change already."""
    of_it = (
        each for each in known if each and each.how == "reverted" and each.receipt.commit == receipt.commit
    )
    if any(_is_in(office, each.commit, base) for each in of_it):
        return True
    return reverts.revert_of(office.repo, base, receipt.key, receipt.before, receipt.commit) is not None


def _by_github(office: Office, shared: FromElsewhere, base: str) -> list[Receipt]:
    """For a pull request that was merged while its own office was closed."""
    pull, repo = shared.merged_pull, office.repo
    if not pull or not _is_in(office, pull.merge_commit or "", base):
        return []
    before, commit = history.span_with_patch(repo, pull.merge_commit or "", pull.gated.patch_id)
    unchecked = replace(pull.gated, check=None, manifest=[], how="by-hand")
    return [replace(unchecked, before=before, commit=commit, pull_request=pull.url)]


def _replaces(office: Office, one: Receipt, other: Receipt | None) -> bool:
    if other is None or one.commit == other.commit:
        return other is None or _says_more(one, other)
    return _is_in(office, other.commit, one.before)  # It landed again, afterwards.


def _says_more(one: Receipt, other: Receipt) -> bool:
    """Whoever only found the change on the base knows nothing of its check and review."""
    return other.how == "by-hand" != one.how


def _is_on(office: Office, receipt: Receipt, base: str) -> bool:
    ours = receipt.base == office.base
    return ours and _is_in(office, receipt.commit, base) and _is_in(office, receipt.before, receipt.commit)


def _is_in(office: Office, commit: str, tip: str) -> bool:
    is_known = _COMMIT.fullmatch(commit) and office.repo.resolve(commit)
    return bool(is_known) and office.repo.is_ancestor(commit, tip)

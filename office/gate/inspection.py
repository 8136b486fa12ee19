"""What git says of the open changes. Worked out once, by whoever looks first, and stored for the others."""

import dataclasses
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from msgspec.structs import replace

from office.base.clock import now
from office.base.errors import OfficeError
from office.base.locks import locked
from office.base.text import storable
from office.context import Office
from office.gate.change import Change, load_change, require_settled, worktree_of
from office.gate.refusals import require_landable
from office.gate.review import is_of
from office.git import branch_move, changes, worktrees
from office.records.gate import Inspection, Refusal, Sensitive
from office.records.landing import Review
from office.records.remotes import PullRequest
from office.records.requests import Setback
from office.tasks.model import Task

IN_THE_WAY = ("dirty", "git-busy")
_MOST_PATHS = 500


def inspect(
    office: Office, tasks: Iterable[Task], base_tip: str, worktrees_too: bool
) -> dict[str, Inspection]:
    """By task id. Files change without any sign, so they are looked at again only with `worktrees_too`."""
    tasks = list(tasks)
    inspector = _Inspector(office, base_tip, office.store.among(Review, [task.id for task in tasks]))
    found = office.store.all(Inspection)
    if outdated := [task for task in tasks if not inspector.holds(task, found.get(task.id))]:
        # Every pane sees a move of the base at the same moment.
        with locked(office.store.lock_path("inspecting"), "looking at the changes"):
            found = office.store.all(Inspection)
            for task in outdated:
                if not inspector.holds(task, earlier := found.get(task.id)):
                    found[task.id] = inspector.keep(task, earlier, inspector.anew(task, earlier))
    for task in tasks if worktrees_too else ():
        if task not in outdated and not task.live_run:
            found[task.id] = inspector.keep(task, found[task.id], inspector.files(task, found[task.id]))
    return {task.id: found[task.id] for task in tasks}


class _Inspector:
    def __init__(self, office: Office, base_tip: str, reviews: dict[str, Review]) -> None:
        self._office, self._base_tip = office, base_tip
        self._reviews, self._setbacks = reviews, office.store.all(Setback)

    def holds(self, task: Task, seen: Inspection | None) -> bool:
        wanted = (task.tip, self._base_tip, _last_run(task), self._review_of(task))
        return seen is not None and (seen.tip, seen.base_tip, seen.last_run, seen.review_of) == wanted

    def keep(self, task: Task, earlier: Inspection | None, seen: Inspection) -> Inspection:
        if seen != earlier:
            with suppress(OSError):  # It is only a cache, and reading must work on a full disk.
                self._office.store.put(task.id, seen)
        return seen

    def anew(self, task: Task, earlier: Inspection | None) -> Inspection:
        from office.gate.sensitive import sensitive_parts

        office, review = self._office, self._reviews.get(task.id)
        earlier = earlier if earlier and earlier.tip == task.tip and not earlier.problem else None
        seen = Inspection(
            tip=task.tip or "",
            base_tip=self._base_tip,
            since=earlier.since if earlier else now(),
            key=task.key,
            branch=task.branch or "",
            last_run=_last_run(task),
            review_of=self._review_of(task),
        )
        try:
            change = load_change(office, task)
            same = earlier if earlier and earlier.fork == change.fork else None
            paths = list(
                {storable(path): None for file in change.files for path in (file.old_path, file.path)}
            )
            seen = replace(
                seen,
                fork=change.fork,
                tree=same.tree if same else office.repo.tree(change.tip),
                paths=paths if len(paths) <= _MOST_PATHS else None,
                size=(sum(file.added for file in change.files), sum(file.removed for file in change.files)),
                conflicts=[storable(path) for path in change.conflicts],
                sensitive=same.sensitive if same else sensitive_parts(office, task, change),
                sensitive_since_push=_sensitive_since_push(office, task, change),
                review_holds=review is not None and is_of(office, review, change),
            )
            return self._with_files(task, seen, change)
        except OfficeError as error:
            return replace(seen, problem=storable(error.message))

    def files(self, task: Task, seen: Inspection) -> Inspection:
        if seen.problem:
            return self.anew(task, seen)
        office, worktree = self._office, worktree_of(self._office, task)
        try:
            change = Change(
                branch=task.branch or "",
                base=office.base,
                base_tip=seen.base_tip,
                fork=seen.fork,
                tip=seen.tip,
                worktree=worktree,
                uncommitted=worktrees.uncommitted(worktree) if worktree else [],
            )
            return self._with_files(task, seen, change)
        except OfficeError:  # A landing may have removed the worktree just now.
            return self.anew(task, seen)

    def _with_files(self, task: Task, seen: Inspection, change: Change) -> Inspection:
        unsettled = ""
        try:
            require_settled(task, change)
        except OfficeError as error:
            unsettled = storable(error.message)
        return replace(
            seen,
            uncommitted=[storable(file.path) for file in change.uncommitted[:_MOST_PATHS]],
            more_uncommitted=len(change.uncommitted[_MOST_PATHS:]),
            unsettled=unsettled,
            in_the_way=self._in_the_way(task, seen, change),
        )

    def _in_the_way(self, task: Task, seen: Inspection, change: Change) -> Refusal | None:
        """The exact answer costs many git commands, so it is sought only where there is a sign of trouble."""
        if self._office.config.landing == "pr" or seen.conflicts or seen.paths == [] or task.live_run:
            return None
        setback, (busy, edited) = self._setbacks.get(task.id), self._users_work
        refused = setback and setback.refusal and setback.refusal.code in IN_THE_WAY
        if busy or refused or (edited and (seen.paths is None or not edited.isdisjoint(seen.paths))):
            try:
                require_landable(self._office, change)
            except OfficeError as error:
                return Refusal.of(error) if error.code in IN_THE_WAY else None
        return None

    @cached_property
    def _users_work(self) -> tuple[bool, set[str]]:
        checkouts = branch_move.checkouts_of(self._office.repo, self._office.base)
        busy = any(map(worktrees.operation_under_way, (self._office.repo, *checkouts)))
        return busy, {storable(file.path) for each in checkouts for file in worktrees.uncommitted(each.path)}

    def _review_of(self, task: Task) -> tuple[str, str] | None:
        review = self._reviews.get(task.id)
        return (review.fork, review.commit) if review else None


def _sensitive_since_push(office: Office, task: Task, change: Change) -> list[Sensitive] | None:
    """The person approved what was pushed. What a rebase has brought along since is not the task's."""
    from office.gate.sensitive import sensitive_parts

    pull = office.store.if_whole(PullRequest, task.id)
    if not pull or not office.repo.resolve(pull.tip):
        return None
    own = {path for file in change.files for path in (file.old_path, file.path)}
    own |= {entry.path for entry in pull.gated.manifest}
    files = [it for it in changes.diffstat(office.repo, pull.tip, change.tip) if own & {it.old_path, it.path}]
    return sensitive_parts(office, task, dataclasses.replace(change, fork=pull.tip, files=files))


def _last_run(task: Task) -> str:
    """A run that ends may leave files behind without a commit."""
    return next((run.id for run in task.runs if not run.live), "")

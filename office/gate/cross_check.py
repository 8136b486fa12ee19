"""Running an attempt of a race against the tests that another attempt wrote."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from office.base.clock import now
from office.base.errors import OfficeError
from office.base.locks import locked
from office.base.text import storable
from office.context import Office
from office.gate import check, manifest
from office.gate.change import Change, load_change
from office.gate.log import Watch
from office.gate.recipe import Recipe, task_recipe
from office.gate.sensitive import is_test
from office.git import changes, overlay, replay
from office.records import timeline
from office.records.races import CrossCheck, CrossChecks
from office.tasks.model import Task


class Pairing(NamedTuple):
    """A cross-check that is due."""

    race: Task
    attempt: Task
    author: Task
    recipe: str
    alone: bool  # It has failed beside other checks, which may have been in its way.

    @property
    def words(self) -> str:
        return f"{self.attempt.key} against the tests of {self.author.key}"


def cross_check(office: Office, pairing: Pairing, watch: Watch, crowded: Callable[[], bool]) -> str:
    """Store the result, also that it cannot be run. `crowded` says whether another check ran beside it."""
    attempt, author = pairing.attempt, pairing.author
    recipe = task_recipe(office, attempt.id, "exact")
    found = CrossCheck(
        tip=attempt.tip or "", author_tip=author.tip or "", recipe=pairing.recipe, at=now(), result="not run"
    )
    try:
        ours, theirs = load_change(office, attempt), load_change(office, author)
        if (ours.tip, theirs.tip, recipe.digest) != (found.tip, found.author_tip, found.recipe):
            return "something changed before it began"
        found = _run(office, found, ours, theirs, recipe, watch)
    except OfficeError as error:
        watch.stop_if_cancelled()
        found = replace(found, reason=storable(error.message))
    found = replace(found, unconfirmed=found.result == "failed" and crowded())
    ended = now()
    _keep(office, pairing, found)
    words = f"{pairing.words}: {found.result}" + (f" ({found.reason})" if found.reason else "")
    if not found.unconfirmed:
        race = (pairing.race.id, pairing.race.key)
        timeline.record(office.store, found.at, "cross-checked", words, race, at=ended)
    return words + (", beside other checks" if found.unconfirmed else "")


def _run(
    office: Office, found: CrossCheck, ours: Change, theirs: Change, recipe: Recipe, watch: Watch
) -> CrossCheck:
    """Both are set on the same base first, so that neither lacks what the other got from it."""
    repo, base = office.repo, ours.base_tip
    own, other = (replay.combined(repo, base, each.fork, each.tip) for each in (ours, theirs))
    tests = [
        entry
        for entry in changes.entries(repo, base, other.tree)
        if is_test(entry.path) and entry.new_mode not in (changes.ABSENT, changes.SUBMODULE)
    ]
    if own.conflicts or any(map(is_test, other.conflicts)):
        return replace(found, reason=f"one of them conflicts with {ours.base}")
    if not tests:
        return replace(found, reason="it wrote no test")
    tree = overlay.with_files(repo, own.tree, tests)
    if tree == own.tree:
        return replace(found, result="passed", reason="it has the same tests")
    commit = overlay.scratch_commit(repo, tree, base, "Cross-check")
    result, _ = check.check(office, recipe, commit, manifest.build(repo, base, commit), ours.worktree, watch)
    if result.failed_at == "setup":  # No test has run, so it says nothing of the attempt.
        return replace(found, check=result, reason=result.failure)
    return replace(found, check=result, result="failed" if result.result == "failed" else "passed")


def _keep(office: Office, pairing: Pairing, found: CrossCheck) -> None:
    with locked(office.store.lock_path("cross-checks"), "storing a cross-check"):
        stored = office.store.get(CrossChecks, pairing.attempt.id)
        earlier = stored.by_author if stored else {}
        office.store.put(pairing.attempt.id, CrossChecks(by_author={**earlier, pairing.author.id: found}))

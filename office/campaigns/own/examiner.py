"""Trying a commit against one of the user's tasks, with the project's check and the tests that landed."""

import posixpath
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from office.base.errors import OfficeError
from office.campaigns.checkouts import Commands, copy_at
from office.campaigns.cleanup import tracked
from office.campaigns.file import OwnTask
from office.campaigns.own import tripwire
from office.campaigns.own.blend import check_out_blend
from office.campaigns.own.protected import Protected
from office.campaigns.scenario import Origin
from office.config.check import place_check
from office.gate.sensitive import is_test
from office.git.changes import listed
from office.git.repo import Repo
from office.records.sandbox import Sandbox

FAILS_AS_LANDED = "what landed does not pass in a fresh checkout"
PASSES_ANYWAY = "its tests and the check pass without the change, so they cannot judge it"


class Trial(NamedTuple):
    failure: str | None
    set_aside: list[str]
    set_up_failed: bool = False
    missed_tripwire: bool = False  # It passed, and passed again with a test that must fail.


class Examiner:
    """`task` has its commits and its repository spelled out."""

    def __init__(
        self, task: OwnTask, sandbox: Sandbox | None = None, cancel: threading.Event | None = None
    ) -> None:
        self._task, self._sandbox, self._cancel = task, sandbox, cancel
        self._protected = Protected(task)

    def examine(self, source: Path, commit: str) -> Trial:
        """An arm's answer. What may have failed for everyone is tried on what landed before it counts."""
        trial = self._try(source, commit, with_tripwire=True)
        if not (trial.set_up_failed or trial.missed_tripwire):
            return trial
        landed = self._try(self._task.folder, self._task.landed, with_tripwire=True)
        if landed.failure:
            raise OfficeError(
                "setup-failed", f"Even for what landed, {landed.failure}", "Run the campaign again."
            )
        if trial.set_up_failed:  # It may have been the network.
            trial = self._try(source, commit, with_tripwire=True)
        if landed.missed_tripwire and self.passes_untouched():
            cause = "The check now passes without any change, so it judges nothing."
            raise OfficeError(
                "check-blind", cause, "See what has changed on this machine, then run it again."
            )
        if trial.missed_tripwire and not landed.missed_tripwire:
            return trial._replace(
                failure="its code keeps the tests from running: one that must fail passed too"
            )
        return trial

    def why_unfit(self) -> str | None:
        """A judge must tell the landed work from no work."""
        task = self._task
        if failure := self._try(task.folder, task.landed).failure:
            return f"{FAILS_AS_LANDED}: {failure}"
        before = self._try(task.folder, task.before)
        if not before.failure:
            return PASSES_ANYWAY
        failure = before.failure if before.set_up_failed else None
        if not failure and self.changed_settings():  # An arm starts from the old ones.
            with self._commands() as commands:
                copy_at(commands.repo, Origin(task.folder, task.before))
                failure = commands.set_up(task.setup)
        return failure and f"before the change, {failure}"

    def changed_settings(self) -> list[str]:
        """Those that the landed change touched. Every arm is given them."""
        return sorted(filter(self._protected.is_setting, self._protected.changed))

    def passes_untouched(self) -> bool:
        return not self._try(self._task.folder, self._task.before).failure

    def _try(self, source: Path, commit: str, with_tripwire: bool = False) -> Trial:
        task = self._task
        with self._commands() as commands:
            repo = commands.repo
            set_aside, lost = check_out_blend(repo, task, self._protected, source, commit)
            if lost:
                return Trial(f"the tests in {listed(lost, 5)} are gone", set_aside)
            if failure := commands.set_up(task.setup):
                return Trial(failure, set_aside, set_up_failed=True)
            steps = {"verify command": ["sh", "-c", task.verify]} if task.verify.strip() else {}
            if task.check.strip():
                place = repo.path / f".office-check-{repo.path.parent.name}"
                steps = {"check": place_check(task.folder, task.check, place), **steps}
            for name, argv in steps.items():
                if failure := commands.run(argv):
                    return Trial(f"the {name} {failure}", set_aside)
            laid = with_tripwire and tripwire.lay(repo.path, self._landed_tests())
            return Trial(None, set_aside, missed_tripwire=laid and not any(map(commands.run, steps.values())))

    def _landed_tests(self) -> list[str]:
        """Helpers beside the tests are left alone where the names tell them apart."""
        protected = self._protected
        changed = sorted(protected.changed & protected.landed)
        tests = [path for path in changed if protected.is_test(path)]
        named = [path for path in tests if is_test(posixpath.basename(path))]
        return named or tests or [path for path in changed if path.endswith(".rs")]

    @contextmanager
    def _commands(self) -> Iterator[Commands]:
        with tracked(None, on_server=False) as resources:
            repo = Repo(resources.folder / "repository", resources.tree)
            yield Commands(repo, self._task.folder, self._sandbox, self._cancel)

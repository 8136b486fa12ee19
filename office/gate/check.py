"""Running the project's check on one commit, in a checkout that exists only for that."""

import os
import shlex
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from office.base.clock import now
from office.base.errors import OfficeError
from office.base.locks import locked
from office.base.paths import folder_key, private_dir
from office.base.processes import end_tree, new_tree, run_streaming
from office.base.progress import Progress, quiet
from office.base.text import start_of, storable
from office.config.check import place_check
from office.context import Office
from office.gate.log import CheckLog, Watch, log_path
from office.gate.manifest import Manifest, Seal
from office.gate.pointing import Pointing
from office.gate.recipe import Recipe
from office.gate.trial import Probe, break_source
from office.git import review_copy, worktrees
from office.git.changes import listed
from office.git.repo import THROWAWAY_PREFIX, Repo
from office.records.landing import CheckResult
from office.runs.reaper import dying_with_us
from office.workspace.blind import Witness, blind
from office.workspace.environment import worktree_environment
from office.workspace.provision import provision
from office.workspace.sandbox.denials import denied_in
from office.workspace.sandbox.spawn import for_step, required

Part = Literal["setup", "check", "verify"]
_Commands = Iterator[tuple[Part, str, list[str]]]  # Each with its name.


@dataclass(frozen=True)
class _Failure:
    part: Part
    text: str
    comparable: bool  # A command ran to its end and said no, so it is worth asking whether the base passes.


def check(
    office: Office,
    recipe: Recipe,
    commit: str,
    manifest: Manifest,
    source: Path | None,
    watch: Watch,
    probe: Probe | None = None,
) -> tuple[CheckResult, bool]:
    """The result, and whether it is a failure with which the base can be compared."""
    stamp = f"{now():%Y%m%dT%H%M%S}-{commit[:12]}-{os.urandom(2).hex()}"
    started, name = time.monotonic(), f"{quote(watch.key, safe='')}-{stamp}.log"
    sandbox = required(office.sandbox).mechanism if office.sandbox.on else "none"
    with closing(CheckLog(log_path(office, name))) as log:

        def output(text: str) -> None:
            log.write(text)
            watch.say("output", text)

        failure = _Attempt(office, recipe, commit, source, watch, output).as_written(manifest, probe)
    result = CheckResult(
        result="failed" if failure else "passed",
        script_sha256=recipe.script_sha256,
        verify=recipe.verify,
        seconds=round(time.monotonic() - started, 2),
        log=log.tail,
        log_file=name,
        failure=storable(failure.text) if failure else "",
        failed_at=failure.part if failure else None,
        sandbox=sandbox,
        denied=denied_in(office, log.tail) if failure and sandbox != "none" else (),
    )
    return result, bool(failure and failure.comparable)


def try_base(office: Office, recipe: Recipe, commit: str, watch: Watch) -> tuple[CheckResult, bool]:
    """The same commands without the change. What they print is kept, and not shown."""
    return check(office, recipe, commit, {}, None, Watch(office.base, cancel=watch.cancel))


def leftover_checkouts(office: Office) -> list[Path]:
    """Those of this folder's checks. They are left over only while no keeper is running."""
    return sorted(_checkouts_dir(office).glob(f"{THROWAWAY_PREFIX}*"))


def clear_leftovers(office: Office) -> None:
    """End what a killed keeper left running, and remove its checkouts. Only the keeper may call this."""
    _discard(office, leftover_checkouts(office), _marks(office))
    review_copy.discard_leftovers(office.repo)
    # Before there was a keeper, a merge checked by itself, one folder up and under this lock.
    if older := sorted(_checkouts_dir(office).parent.glob(f"{THROWAWAY_PREFIX}*")):
        with suppress(OfficeError), locked(office.store.lock_path("gate"), "merging", timeout=0):
            _discard(office, older, {f"OFFICE_GATE_{folder_key(office.store.root).upper()}": "1"})


def _discard(office: Office, checkouts: list[Path], marks: dict[str, str]) -> None:
    if checkouts:
        end_tree(None, marks)
    for path in checkouts:
        worktrees.discard_detached(office.repo, path)


def _checkouts_dir(office: Office) -> Path:
    return office.store.root.resolve() / "gate" / folder_key(office.folder)


def _marks(office: Office) -> dict[str, str]:
    return {f"OFFICE_CHECK_{folder_key(office.state_dir).upper()}": "1"}


@dataclass(frozen=True)
class _Attempt:
    """One go at the commands, each time in a new checkout."""

    office: Office
    recipe: Recipe
    commit: str
    source: Path | None
    watch: Watch
    output: Progress

    def as_written(self, manifest: Manifest, probe: Probe | None) -> _Failure | None:
        office, recipe = self.office, self.recipe
        with _throwaway(office, self.commit) as checkout:
            seal = Seal(checkout, manifest, checkout.git_dir / "office-sealed-index")
            if failure := self._set_up(checkout):
                return failure
            if paths := seal.broken():
                return _Failure(
                    "setup", f"Before the check ran, tracked files were altered: {listed(paths)}", True
                )
            Witness(office.folder, checkout).before(filter(None, (recipe.script, recipe.verify)))
            places = Pointing(office, checkout).places(recipe)
            commands = _commands(office, recipe, checkout.path)
            if failure := self._run_all(checkout, commands, seal, None if places else probe):
                return failure
        return self._confirm(listed(places, 3), probe) if places else None

    def _confirm(self, places: str, probe: Probe | None) -> _Failure | None:
        """A pass must not be owed to the user's checkout, which `places` name.

        The pass as written is needed too: the path may lead to a script that no change is meant to alter.
        """
        words = f"your checkout is named in {places}, so it runs again with that pointed at the change"
        self.watch.say("check", words)
        self.output(f"\n[office: {words}]\n")
        if not (failure := self._pointed(probe)):
            return None
        base = self.office.repo.tip(self.office.base) or self.commit
        recipe = self.recipe if failure.part == "verify" else self.recipe.with_verify(None)
        if base != self.commit and not replace(self, commit=base, recipe=recipe, output=quiet)._pointed():
            return replace(failure, text=f"{failure.text}, once the full path in {places} led to the change")
        # It fails that way with any change, so all that is left to ask is whether it sees one at all.
        if replace(self, output=quiet)._passes_broken():
            raise blind(
                f"it is named in {places}, and the check fails when that is pointed at the change",
                "Use a relative path there, and have gate.copy bring the ignored files that it needs.",
            )
        self.output("\n[office: the base fails that way too, so the first run counts]\n")
        return None

    def _pointed(self, probe: Probe | None = None) -> _Failure | None:
        office = self.office
        with _throwaway(office, self.commit) as checkout:
            (pointing := Pointing(office, checkout)).rewrite_files()
            failure = self._set_up(checkout, pointing.paths.redirected(office.config.gate.setup))
            commands = _commands(office, self.recipe, checkout.path, pointing)
            return failure or self._run_all(checkout, commands, probe=probe)

    def _passes_broken(self) -> bool:
        with _throwaway(self.office, self.commit) as checkout:
            if not break_source(checkout) or self._set_up(checkout):
                return False
            return not self._run_all(checkout, _commands(self.office, self.recipe, checkout.path))

    def _set_up(self, checkout: Repo, setup: str | None = None) -> _Failure | None:
        try:
            provision(
                self.office,
                checkout.path,
                self.watch.progress("setup"),
                on_output=self.output,
                cancel=self.watch.cancel,
                marks=checkout.env,
                also_from=[self.source] if self.source else [],
                setup=setup,
            )
        except OfficeError as error:
            if error.code != "setup-failed":
                raise
            return _Failure(
                "setup", error.message.partition("\n")[0].rstrip("."), error.details["how"] == "exited"
            )
        return None

    def _run_all(
        self, checkout: Repo, commands: _Commands, seal: Seal | None = None, probe: Probe | None = None
    ) -> _Failure | None:
        office, watch = self.office, self.watch
        for part, name, argv in commands:
            watch.say("check", f"running the {name}")
            if failure := _run(office, part, name, argv, checkout, watch, self.output):
                return failure
            if seal and (paths := seal.broken()):
                return _Failure(part, f"The {name} altered tracked files: {listed(paths)}", True)
        if probe and self.recipe.script:
            probe(checkout, lambda: not _run(office, part, name, argv, checkout, watch, quiet))
        return None


def _run(
    office: Office, part: Part, name: str, argv: list[str], checkout: Repo, watch: Watch, output: Progress
) -> _Failure | None:
    limit = office.config.gate.timeout_seconds
    env = worktree_environment(office.folder, checkout.path) | checkout.env | {"PWD": str(checkout.path)}
    env = (witness := Witness(office.folder, checkout)).watching(env)
    try:
        with for_step(office, checkout.path, name, watch.progress("check")) as enclosure:
            command, env = enclosure.command(argv), enclosure.environment(env)
            ending = run_streaming(
                command, cwd=checkout.path, env=env, on_output=output, timeout=limit, cancel=watch.cancel
            )
    except (FileNotFoundError, PermissionError) as error:
        return _Failure(part, f"The {name} could not start: {argv[0]}: {error.strerror}", True)
    watch.stop_if_cancelled()
    witness.after()
    if ending.how == "timed-out":
        return _Failure(part, f"The {name} timed out after {limit} s (gate.timeout_seconds)", False)
    return None if ending.ok else _Failure(part, f"The {name} failed with exit status {ending.status}", True)


def _commands(office: Office, recipe: Recipe, checkout: Path, pointing: Pointing | None = None) -> _Commands:
    if recipe.script:
        place = checkout / f".{checkout.name}"
        argv = place_check(office.folder, recipe.script, place)
        if pointing:
            for file in list(place.iterdir()):
                pointing.rewrite(file)
        yield "check", "check", argv
    if recipe.verify:
        command = pointing.paths.redirected(recipe.verify) if pointing else recipe.verify
        yield "verify", f"verify command ({start_of(shlex.quote(recipe.verify), 200)})", ["sh", "-c", command]


@contextmanager
def _throwaway(office: Office, commit: str) -> Iterator[Repo]:
    path = private_dir(_checkouts_dir(office) / f"{THROWAWAY_PREFIX}{os.urandom(6).hex()}")
    tree = new_tree()
    try:
        with dying_with_us(tree):
            yield worktrees.add_detached(office.repo.with_env(_marks(office) | tree), path, commit)
    finally:
        worktrees.discard_detached(office.repo, path)

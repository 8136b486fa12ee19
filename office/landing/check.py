"""Running the project's check on one commit, in a checkout that exists only for that."""

import hashlib
import os
import shlex
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from office.base.clock import now
from office.base.errors import OfficeError
from office.base.paths import folder_key, private_dir
from office.base.processes import end_tree, run_streaming
from office.base.progress import Progress
from office.config.check import place_check, read_check
from office.context import Office
from office.git import worktrees
from office.git.changes import listed
from office.git.repo import Repo
from office.landing.events import Watch
from office.landing.manifest import Manifest, Seal, storable
from office.records.landing import CheckResult, checkouts_dir, leftover_checkouts
from office.records.tasks import Verify
from office.tasks.provision import provision, worktree_environment

LOG_TAIL_CHARACTERS = 16_000
LOG_FILE_CHARACTERS = 50_000_000


@dataclass(frozen=True)
class Checks:
    """What must pass. It comes from the adopted folder and office's records, never from the change."""

    script: str | None
    verify: str | None

    @classmethod
    def of(cls, office: Office, task_id: str) -> "Checks":
        record = office.store.get(Verify, task_id)
        return cls(read_check(office.folder), record.command if record and record.command.strip() else None)


@dataclass(frozen=True)
class _Failure:
    text: str
    comparable: bool  # A command ran to its end and said no, so it is worth asking whether the base passes.


def check(
    office: Office,
    checks: Checks,
    commit: str,
    onto: str,
    manifest: Manifest,
    source: Path | None,
    watch: Watch,
) -> CheckResult:
    """Check `commit`, and after a failure `onto` too. The caller holds the gate's lock."""
    if not checks.script and not checks.verify:
        return CheckResult(result="none")
    started, tail, name = time.monotonic(), "", f"{watch.key}-{now():%Y%m%dT%H%M%S}-{commit[:12]}.log"
    with os.fdopen(os.open(log_path(office, name), os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as log:

        def output(text: str) -> None:
            nonlocal tail
            tail = (tail + text)[-LOG_TAIL_CHARACTERS:]
            if log.tell() < LOG_FILE_CHARACTERS:
                log.write(storable(text))
            watch.say("output", text)

        failure = _attempt(office, checks, commit, manifest, source, watch, output)
    seconds, base_fails = round(time.monotonic() - started, 2), None
    if failure and failure.comparable:
        watch.say("base-check", f"{failure.text}; trying the base alone")
        base_fails = _base_fails(office, checks, onto, watch)
    return CheckResult(
        result="failed" if failure else "passed",
        script_sha256=hashlib.sha256(checks.script.encode()).hexdigest() if checks.script else None,
        verify=checks.verify,
        seconds=seconds,
        log=storable(tail),
        log_file=name,
        failure=storable(failure.text) if failure else "",
        base_fails=base_fails,
    )


def explain(result: CheckResult, base: str) -> str:
    """Why a check failed, and whose fault that is."""
    verdicts = {
        True: f" The base fails too, so {base} may be at fault and not this change.",
        False: f" The base passes, so the fault comes with this change and not from {base}.",
        None: " Whether the base fails too is not known.",
    }
    return f"{result.failure}.{verdicts[result.base_fails]}"


def log_path(office: Office, name: str) -> Path:
    return private_dir(office.store.root / "check-logs") / name


def clear_leftovers(office: Office) -> None:
    """End what a killed merge left running, and remove its checkout. The caller holds the gate's lock."""
    if leftovers := leftover_checkouts(office.store):
        end_tree(None, _marks(office))
        for path in leftovers:
            worktrees.discard_detached(office.repo, path)


def _marks(office: Office) -> dict[str, str]:
    return {f"OFFICE_GATE_{folder_key(office.store.root).upper()}": "1"}


def _base_fails(office: Office, checks: Checks, onto: str, watch: Watch) -> bool | None:
    failure = _attempt(office, checks, onto, {}, None, Watch(watch.key, cancel=watch.cancel), lambda _: None)
    return False if failure is None else True if failure.comparable else None


def _attempt(
    office: Office,
    checks: Checks,
    commit: str,
    manifest: Manifest,
    source: Path | None,
    watch: Watch,
    output: Progress,
) -> _Failure | None:
    with _throwaway(office, commit) as checkout:
        seal = Seal(checkout, manifest, checkout.git_dir / "office-sealed-index")
        try:
            provision(
                office,
                checkout.path,
                watch.progress("setup"),
                on_output=output,
                cancel=watch.cancel,
                marks=checkout.env,
                also_from=[source] if source else [],
            )
        except OfficeError as error:
            if error.code != "setup-failed":
                raise
            return _Failure(error.message.partition("\n")[0].rstrip("."), error.details["how"] == "exited")
        if paths := seal.broken():
            return _Failure(f"Before the check ran, tracked files were altered: {listed(paths)}", True)
        for name, argv in _commands(office, checks, checkout.path):
            watch.say("check", f"running the {name}")
            if failure := _run(office, name, argv, checkout, watch, output):
                return failure
            if paths := seal.broken():
                return _Failure(f"The {name} altered tracked files: {listed(paths)}", True)
    return None


def _run(
    office: Office, name: str, argv: list[str], checkout: Repo, watch: Watch, output: Progress
) -> _Failure | None:
    limit = office.config.gate.timeout_seconds
    env = worktree_environment(checkout.path) | checkout.env | {"PWD": str(checkout.path)}
    try:
        ending = run_streaming(
            argv, cwd=checkout.path, env=env, on_output=output, timeout=limit, cancel=watch.cancel
        )
    except (FileNotFoundError, PermissionError) as error:
        return _Failure(f"The {name} could not start: {argv[0]}: {error.strerror}", True)
    watch.stop_if_cancelled()
    if ending.how == "timed-out":
        return _Failure(f"The {name} timed out after {limit} s (gate.timeout_seconds)", False)
    return None if ending.ok else _Failure(f"The {name} failed with exit status {ending.status}", True)


def _commands(office: Office, checks: Checks, checkout: Path) -> Iterator[tuple[str, list[str]]]:
    if checks.script:
        yield "check", place_check(office.folder, checks.script, checkout / f".{checkout.name}")
    if checks.verify:
        yield f"verify command ({shlex.quote(checks.verify)[:200]})", ["sh", "-c", checks.verify]


@contextmanager
def _throwaway(office: Office, commit: str) -> Iterator[Repo]:
    path = private_dir(checkouts_dir(office.store) / f"office-gate-{os.urandom(6).hex()}")
    try:
        yield worktrees.add_detached(office.repo.with_env(_marks(office)), path, commit)
    finally:
        worktrees.discard_detached(office.repo, path)

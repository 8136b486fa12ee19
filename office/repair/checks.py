"""Every check in its order, and applying their fixes."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from office.base.errors import OfficeError, from_os_error
from office.base.progress import Progress, quiet
from office.base.text import did_you_mean
from office.harnesses.registry import HARNESSES
from office.landing.shared_changes import PARTS
from office.repair import agent_checks, git_checks, keeper_checks, project_checks, server_checks, task_checks
from office.repair.base_checks import check_base_try
from office.repair.context import Context
from office.repair.orphaned_worktrees import check_worktrees
from office.repair.record_checks import check_records
from office.repair.rows import Row, from_error, not_checked
from office.repair.sandbox_checks import check_sandbox
from office.repair.shared_git_checks import check_bypasses, check_part


class Check(NamedTuple):
    """`name` is that of its row, or of the row that stands in when it cannot give its own."""

    name: str
    look: Callable[[Context], Iterable[Row]]
    needs: tuple[str, ...] = ()


_ONLINE = ("server", "token")
_TASKS = (*_ONLINE, "folder", "harness.toml", "git", "project")

# Fixes are applied in this order too, so what a fix depends on stands above it.
CHECKS = (
    Check("disk space", server_checks.check_disk),
    Check("programs", server_checks.check_programs),
    Check("settings", server_checks.check_settings),
    Check("records", check_records),
    Check("server", server_checks.check_server),
    Check("token", server_checks.check_token, ("server",)),
    Check("server version", server_checks.check_version, _ONLINE),
    Check("folder", project_checks.check_folder),
    Check("git", git_checks.check_git, ("folder",)),
    Check("git locks", git_checks.check_locks, ("git",)),
    Check("git identity", git_checks.check_identity, ("git",)),
    Check("checkouts", git_checks.check_fitness, ("git",)),
    Check("harness.toml", project_checks.check_config, ("folder",)),
    Check("check.sh", project_checks.check_script, ("folder",)),
    Check("NOTES.md", project_checks.check_notes, ("folder",)),
    Check("git hooks", git_checks.check_hooks, ("git", "harness.toml")),
    Check("base branch", git_checks.check_base, ("git", "harness.toml")),
    *(Check(f"changed {part}", check_part(part), ("git", "harness.toml")) for part in PARTS),
    Check("sandbox", check_sandbox, ("folder",)),
    Check("base check", check_base_try, ("base branch", "check.sh")),
    Check("project", project_checks.check_project, _ONLINE),
    Check("workspace", project_checks.check_workspace, ("project", "folder")),
    Check("worktree policy", project_checks.check_policy, ("project", "harness.toml")),
    Check("isolation switch", project_checks.check_switch, _ONLINE),
    Check("roles", agent_checks.check_roles, ("folder",)),
    Check("agents", agent_checks.check_agents, _TASKS),
    *(
        Check(harness.title, partial(agent_checks.check_harness, harness), _TASKS)
        for harness in HARNESSES.values()
        if not harness.brought_along
    ),
    Check("reviewer", agent_checks.check_reviewer, _TASKS),
    Check("runs", task_checks.check_runs, _TASKS),
    Check("merges", keeper_checks.check_merges, _TASKS),
    Check("bypass", check_bypasses, _TASKS),
    Check("keeper", keeper_checks.check_keeper, _TASKS),
    Check("send-backs", keeper_checks.check_gate, _TASKS),
    Check("held tasks", task_checks.check_holds, _TASKS),
    Check("tasks", task_checks.check_tasks, _TASKS),
    Check("worktrees", check_worktrees, _TASKS),
    Check("panes", task_checks.check_panes, ("folder",)),
)
_TRIAL = Check("model trial", agent_checks.try_models)


def run_checks(folder: Path, progress: Progress = quiet) -> list[Row]:
    """Changes nothing, starts no server and spends no tokens."""
    context, rows = Context(folder, progress), []
    # For each check that cannot be built on, the one to mend first.
    at_fault: dict[str, str] = {}
    for check in CHECKS:
        if cause := next((at_fault[need] for need in check.needs if need in at_fault), None):
            at_fault[check.name] = cause
            rows.append(not_checked(check.name, cause))
            continue
        found = _look(check, context)
        if any(row.state == "fail" or (check.name == "server" and row.state != "ok") for row in found):
            at_fault[check.name] = check.name
        rows += found
    return rows


def apply_fix(folder: Path, check: str, progress: Progress = quiet) -> list[Row]:
    """Look again, fix the one check if it still needs it, and return all rows as they are then."""
    rows = run_checks(folder, progress)
    row = next((row for row in rows if row.check == check), None)
    if row is None:
        fix = did_you_mean(check, [row.check for row in rows], "`office repair` lists them.")
        raise OfficeError("no-such-check", f"There is no check {check!r} now.", fix)
    if row.state == "ok":
        return rows
    if row.remedy is None:
        raise OfficeError("not-fixable", f"office cannot fix this for you. {row.detail}", row.fix)
    row.remedy()
    return _marked(run_checks(folder, progress), {check: None})


def accept_offer(folder: Path, check: str, progress: Progress = quiet) -> list[Row]:
    """Like `apply_fix`, for what the person must agree to. Nothing happens if it is no longer offered."""
    rows = run_checks(folder, progress)
    if offer := next((row.offer for row in rows if row.check == check), None):
        offer()
        return _marked(run_checks(folder, progress), {check: None})
    return rows


def decide(folder: Path, check: str, put_back: bool, progress: Progress = quiet) -> list[Row]:
    """For what changed during a run, and may have been the person's own doing."""
    rows = run_checks(folder, progress)
    row = next((row for row in rows if row.check == check and row.keep), None)
    if row and (action := (row.offer or row.remedy) if put_back else row.keep):
        action()
        return _marked(run_checks(folder, progress), {check: None})
    return rows


def fix_all(folder: Path, progress: Progress = quiet) -> list[Row]:
    """Try each fix once, looking again after each: one often uncovers or cures the next."""
    tried: dict[str, OfficeError | None] = {}
    while True:
        rows = run_checks(folder, progress)
        row = next((row for row in rows if row.fixable and row.check not in tried), None)
        if row is None or row.remedy is None:
            return _marked(rows, tried)
        progress(f"fixing {row.check}: {row.detail}")
        tried[row.check] = None
        try:
            row.remedy()
        except OfficeError as error:
            tried[row.check] = error
        except OSError as error:
            tried[row.check] = from_os_error(error)


def try_models(folder: Path, progress: Progress = quiet) -> list[Row]:
    return _look(_TRIAL, Context(folder, progress))


def summary(rows: list[Row]) -> str:
    counts = Counter("not checked" if row.waits_for else row.state for row in rows)
    return ", ".join(
        f"{counts[word]} {word}" for word in ("fail", "warn", "not checked", "ok") if counts[word]
    )


def _look(check: Check, context: Context) -> list[Row]:
    rows: list[Row] = []
    try:
        for row in check.look(context):
            rows.append(row)
    except OfficeError as error:
        rows.append(from_error(check.name, error))
    except OSError as error:
        rows.append(from_error(check.name, from_os_error(error)))
    return rows


def _marked(rows: list[Row], tried: dict[str, OfficeError | None]) -> list[Row]:
    def outcome(row: Row) -> Row:
        if row.state != "ok" and (error := tried[row.check]):
            return Row(row.check, row.state, f"{row.detail} The fix failed: {error.message}", error.fix)
        return replace(row, fixed=row.state == "ok")

    return [outcome(row) if row.check in tried else row for row in rows]

"""Removing all that office installed. The user's repositories, their branches and `.harness/` stay."""

import os
import shutil
import signal
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from office.base import paths
from office.base.errors import OfficeError
from office.base.processes import ProcessId, end_tree
from office.base.progress import Progress, quiet
from office.context import BRANCH_PREFIXES, Office
from office.git import worktrees
from office.git.repo import branch_ref
from office.keeper import life
from office.records.offices import all_bindings
from office.records.runs import RunRecord
from office.repair.orphaned_worktrees import only_here
from office.runtime import programs, server
from office.session import build, liveness


class Removal(NamedTuple):
    folders: list[Path]
    sessions: list[str]
    lost: list[str]  # Work that exists nowhere else.
    kept: list[str]  # Unmerged branches, which stay in their repositories.


def plan() -> Removal:
    found = Removal([path for path in _removable() if os.path.lexists(path)], [], [], [])
    inspected: set[Path] = set()
    for office in _offices():
        found.sessions.append(office.binding.session)
        if goes_too := any(office.folder.is_relative_to(path.resolve()) for path in found.folders):
            found.lost.append(f"the repository {office.folder}, which lies inside office's own folder")
        found.lost.extend(f"{what} of {office.binding.session}" for what in build.users_work(office.folder))
        with suppress(OfficeError):  # Its worktrees are then named below, as not inspected.
            found.lost.extend(_only_in_worktrees(office))
            inspected.update(worktree.path for worktree in _own_worktrees(office))
            unmerged = [] if goes_too else sorted(office.repo.unmerged_branches(branch_ref(office.base)))
            found.kept.extend(
                f"{name} in {office.folder}" for name in unmerged if name.startswith(BRANCH_PREFIXES)
            )
    root = paths.data_dir().resolve() / "worktrees"
    others = {path for prefix in BRANCH_PREFIXES for path in root.glob(f"*/{prefix}*")} - inspected
    found.lost.extend(
        f"whatever is uncommitted in {path}, whose repository is gone" for path in sorted(others)
    )
    return found


def uninstall(progress: Progress = quiet) -> None:
    offices = _offices()
    for office in offices:
        life.stop(office)
    server.stop(progress)
    for office in offices:
        for record in office.store.all(RunRecord).values():  # Agents of another server run here too.
            if record.ended_at is None:
                end_tree(record.process, record.tree)
        with suppress(OfficeError):  # The repository has gone, and with it what git knew of them.
            for worktree in _own_worktrees(office):
                worktrees.remove(office.repo, worktree.path, force=True)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # This may be running in one of the panes.
    for office in offices:
        _close_panes(office)
    for path in _removable():
        _remove(path)
    runtime = paths.runtime_dir()
    for emptied in (runtime, *([runtime.parent] if runtime.parent.name == paths.APP else [])):
        with suppress(OSError):
            emptied.rmdir()


def _close_panes(office: Office) -> None:
    """A pane saves its draft as it ends, which would bring the state folder back."""
    ours = [pane.pid for pane in liveness.inspect(office.folder) if pane.ok and pane.name != "shell"]
    processes = [ProcessId.of(pid) for pid in ours if pid]
    build.close(office.folder)
    for process in processes:
        end_tree(process)


def _removable() -> list[Path]:
    own = [paths.data_dir(), paths.state_dir(), paths.config_dir()]
    if _runtime_serves_another_home():
        return own
    marks = sorted(paths.runtime_dir().glob(f"{paths.in_runtime('*').name}/{programs.INSTALLED_MARK}"))
    unfinished = map(programs.folder, (*programs.PINS, "node", "tmux"))
    others = map(paths.in_runtime, ("bin", "downloads", "install.lock"))
    return list(dict.fromkeys([*own, *(mark.parent for mark in marks), *unfinished, *others]))


def _runtime_serves_another_home() -> bool:
    ours = server.status().pid
    return any(
        process.pid != ours and str(programs.modules("paperclip")) in (process.info["cmdline"] or ())
        for process in psutil.process_iter(["cmdline"])
    )


def _offices() -> list[Office]:
    return [Office(binding, start_server=False) for binding in all_bindings()]


def _own_worktrees(office: Office) -> list[worktrees.Worktree]:
    data = paths.data_dir().resolve()
    return [each for each in worktrees.list_worktrees(office.repo) if each.path.is_relative_to(data)]


def _only_in_worktrees(office: Office) -> list[str]:
    return [
        f"{worktree.path} {cause}"
        for worktree in _own_worktrees(office)
        if (cause := only_here(office, worktree, worktree.path))
    ]


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)

"""Starting and stopping a folder's keeper. Anything may start it, and there is never more than one."""

import fcntl
import os
import signal
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import office as package
from office.base import formats
from office.base.bell import ring
from office.base.daemons import is_held, opened_lock, spawn, take
from office.base.environment import without_paperclip
from office.base.errors import OfficeError
from office.base.paths import typed_path
from office.base.processes import without_trees
from office.config import credentials
from office.context import Office
from office.records.keeper import Health, Identity, KeeperFiles
from office.tasks.model import Snapshot, Task
from office.tasks.state import Group, State

_STOP_SECONDS = 20.0
_IDENTITY_SECONDS = 2.0
_PACKAGE = Path(package.__file__).parent


def health(office: Office) -> Health:
    return KeeperFiles(office.state_dir).health()


def start(office: Office, variables: Mapping[str, str] | None = None) -> None:
    """Have a keeper of this install, or of a newer one, running. It is not waited for."""
    files = KeeperFiles(office.state_dir)
    files.stopped.unlink(missing_ok=True)
    if is_held(files.life):
        if not _is_outdated(files):
            ring(files.folder)
            _wait_for_identity(files)
            return
        stop(office, by_person=False)
    with opened_lock(files.life) as life:
        while not take(life):
            if is_held(files.life):  # Otherwise it was only being looked at.
                _wait_for_identity(files)
                return
            time.sleep(0.005)
        files.identity.unlink(missing_ok=True)
        files.published.unlink(missing_ok=True)
        installed = installed_at()
        files.pulse.touch()
        argv = [sys.executable, "-P", "-m", "office.keeper", str(office.folder), str(life)]
        pid = spawn(argv, files.folder, {**_environment(office), **(variables or {})}, files.log, life)
        formats.save(files.identity, Identity(pid=pid, install=str(_PACKAGE), installed_at=installed))


def start_quietly(office: Office, variables: Mapping[str, str] | None = None) -> None:
    """Beside other work, which must not fail for it. Panes and Repair say when there is no keeper."""
    with suppress(OfficeError, OSError):
        start(office, variables)


def keep_running(office: Office) -> bool:
    """For what stays open: start it if it is gone, unless a person stopped it. True if it was started."""
    if resting := health(office).state == "resting":
        start_quietly(office)
    return resting


def start_and_wait(office: Office) -> None:
    """Until it has had its first look."""
    restart_if_silent(office)
    deadline = time.monotonic() + _STOP_SECONDS
    while (found := health(office)).running and not found.report and time.monotonic() < deadline:
        time.sleep(0.05)


def restart_if_silent(office: Office) -> None:
    if health(office).state == "silent":
        stop(office, by_person=False)
    start(office)


def stop(office: Office, by_person: bool = True) -> bool:
    """False when none was running. After `by_person`, only a command starts it again, and no open pane."""
    files = KeeperFiles(office.state_dir)
    if by_person and files.folder.is_dir():
        files.stopped.touch()
    was = files.health()
    for number, patience in (
        (signal.SIGTERM, 0 if was.state == "silent" else _STOP_SECONDS),
        (signal.SIGKILL, 5),
    ):
        deadline, signalled = time.monotonic() + patience, None
        while (found := files.health()).running and time.monotonic() < deadline:
            if signalled and found.pid != signalled and not by_person:
                return True  # A pane has started the next one.
            if found.pid and found.pid != signalled and _is_keeper(found.pid):
                with suppress(ProcessLookupError):
                    os.kill(signalled := found.pid, number)
            time.sleep(0.02)
    if files.health().running and by_person:
        raise OfficeError(
            "busy", f"The keeper, process {was.pid}, does not end.", "End that process yourself."
        )
    return was.running


@contextmanager
def wanted(office: Office) -> Iterator[None]:
    """While this lasts, a running keeper does not end for lack of work."""
    with opened_lock(KeeperFiles(office.state_dir).wanted) as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)
        yield


def has_work(snapshot: Snapshot) -> bool:
    """Whether anything can happen that a keeper would have to act on."""
    return any(map(may_move, snapshot.tasks))


def installed_at() -> float:
    return max(path.stat().st_mtime for path in _PACKAGE.rglob("*.py"))


def may_move(task: Task) -> bool:
    if task.plan and task.plan.due:
        return True
    if (
        task.group is Group.DONE
        or task.state is State.ELSEWHERE
        or (task.state is State.UNDONE and not task.tip)
    ):
        return False
    # A person may commit in an open worktree, or merge its branch, at any time.
    return (
        task.group is Group.IN_PROGRESS
        or task.held
        or task.attempts is not None
        or bool(task.tip or task.live_run)
        or task.state is State.QUEUED
    )


def _wait_for_identity(files: KeeperFiles) -> None:
    """Whoever is starting it this moment has yet to write down its pid."""
    deadline = time.monotonic() + _IDENTITY_SECONDS
    while not files.identity.exists() and is_held(files.life) and time.monotonic() < deadline:
        time.sleep(0.01)


def _is_outdated(files: KeeperFiles) -> bool:
    """A keeper notices by itself when its own files are replaced."""
    with suppress(OfficeError):
        if (identity := formats.load(files.identity, Identity)) and identity.install != str(_PACKAGE):
            return not Path(identity.install).exists() or identity.installed_at < installed_at()
    return False


def _is_keeper(pid: int) -> bool:
    """For a moment after a start, the stored pid is still that of the keeper before."""
    import psutil

    try:
        return "office.keeper" in psutil.Process(pid).cmdline()
    except psutil.Error:
        return False


def _environment(office: Office) -> dict[str, str]:
    """It lives long, so it carries a token only where it could not read one."""
    needs_token = office.binding.url and credentials.is_only_in_environment(office.binding.url)
    environment = without_trees(os.environ if needs_token else without_paperclip(os.environ))
    for name in ("OFFICE_HOME", "OFFICE_RUNTIME"):  # It has another working directory.
        if environment.get(name, "").strip():
            environment[name] = str(typed_path(environment[name].strip()).absolute())
    return {name: value for name, value in environment.items() if name not in ("TMUX_PANE", "PWD", "OLDPWD")}

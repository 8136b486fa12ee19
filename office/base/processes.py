"""Child processes: knowing one again later, and ending all that it started."""

from __future__ import annotations

import codecs
import os
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import msgspec

if TYPE_CHECKING:  # Imported where it is used: records hold a ProcessId, and most commands only read them.
    import psutil

_TREE_VARIABLE = "OFFICE_PROCESS_TREE"
_MARKS = (_TREE_VARIABLE, "OFFICE_GATE_", "OFFICE_CHECK_", "OFFICE_LANDING_")


class ProcessId(msgspec.Struct, frozen=True):
    """A pid with its start time, so that a recycled pid is never taken for ours."""

    pid: int
    started: float

    @classmethod
    def of(cls, pid: int) -> ProcessId | None:
        import psutil

        try:
            return cls(pid, _started(psutil.Process(pid)))
        except psutil.Error:
            return None

    def process(self) -> psutil.Process | None:
        import psutil

        try:
            found = psutil.Process(self.pid)
            same = abs(_started(found) - self.started) < 0.005
            return found if same and found.status() != psutil.STATUS_ZOMBIE else None
        except psutil.Error:
            return None

    def alive(self) -> bool:
        return self.process() is not None


def _started(process: psutil.Process) -> float:
    import psutil

    # Counted from boot, because the wall clock moves when a laptop wakes.
    return round(process.create_time() - psutil.boot_time(), 2) if psutil.LINUX else process.create_time()


def new_tree() -> dict[str, str]:
    """A variable to add to a child's environment, by which `end_tree` finds descendants that daemonised."""
    return {f"{_TREE_VARIABLE}_{os.urandom(8).hex().upper()}": "1"}


def without_trees(environment: Mapping[str, str]) -> dict[str, str]:
    """For a process that must outlive the run or the check from which it was started."""
    return {name: value for name, value in environment.items() if not name.startswith(_MARKS)}


def end_tree(root: ProcessId | None, tree: Mapping[str, str] | None = None, grace: float = 2.0) -> None:
    """End a process, its descendants and whatever carries the `tree` mark: politely, then by force."""
    members = _members(root, tree)
    _signal_all(members, signal.SIGTERM)
    _wait_gone(members, grace)
    # A member may have started another while it was ending.
    while members := {member for member in members if _running(member)} | _members(root, tree):
        if not _signal_all(members, signal.SIGKILL) or not _wait_gone(members, 5):
            return


def _members(root: ProcessId | None, tree: Mapping[str, str] | None) -> set[psutil.Process]:
    import psutil

    members: set[psutil.Process] = set()
    if root and (process := root.process()):
        with suppress(psutil.Error):
            members |= {process, *process.children(recursive=True)}
    for other in psutil.process_iter() if tree else ():
        with suppress(psutil.Error):
            if other.pid != os.getpid() and not other.environ().keys().isdisjoint(tree or ()):
                members.add(other)
    return {member for member in members if _running(member)}


def _signal_all(members: set[psutil.Process], number: int) -> bool:
    import psutil

    reached = False
    for member in members:
        with suppress(psutil.Error):
            member.send_signal(number)
            reached = True
    return reached


def _running(process: psutil.Process) -> bool:
    import psutil

    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _wait_gone(members: set[psutil.Process], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while any(map(_running, members)):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


class Ending(NamedTuple):
    how: Literal["exited", "timed-out", "cancelled"]
    status: int

    @property
    def ok(self) -> bool:
        return self.how == "exited" and self.status == 0


def run_streaming(
    argv: Sequence[str | Path],
    *,
    cwd: Path,
    env: Mapping[str, str],
    on_output: Callable[[str], None],
    timeout: float | None = None,
    cancel: threading.Event | None = None,
    tree: Mapping[str, str] | None = None,
) -> Ending:
    """Run a command with no terminal and pass on its output as it comes. Nothing it started outlives it.

    A caller that may itself be killed stores its own `tree` first, to clear up with `end_tree` next time.
    """
    tree = tree or new_tree()
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    deadline = None if timeout is None else time.monotonic() + timeout
    how: Literal["exited", "timed-out", "cancelled"] = "exited"
    with (
        subprocess.Popen(
            argv,
            cwd=cwd,
            env={**env, **tree},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        ) as child,
        selectors.DefaultSelector() as selector,
    ):
        assert child.stdout
        pipe, root = child.stdout.fileno(), ProcessId.of(child.pid)
        selector.register(pipe, selectors.EVENT_READ)

        def pass_on(wait: float) -> bool:
            chunk = os.read(pipe, 65536) if selector.select(wait) else None
            if chunk:
                on_output(decoder.decode(chunk))
            elif chunk is not None:
                with suppress(subprocess.TimeoutExpired):
                    child.wait(wait)
            return bool(chunk)

        try:
            while how == "exited" and child.poll() is None:
                pass_on(0.05)
                if cancel and cancel.is_set():
                    how = "cancelled"
                elif deadline is not None and time.monotonic() > deadline:
                    how = "timed-out"
        finally:
            end_tree(root, tree)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
        while pass_on(0):
            pass
        return Ending(how, child.wait())

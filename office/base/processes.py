"""Child processes: knowing one again later, and ending all that it started."""

from __future__ import annotations

import codecs
import marshal
import os
import selectors
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import msgspec

if TYPE_CHECKING:  # Imported where it is used: records hold a ProcessId, and most commands only read them.
    import socket

    import psutil

_TREE_VARIABLE = "OFFICE_PROCESS_TREE"
_MARKS = (_TREE_VARIABLE, "OFFICE_GATE_", "OFFICE_CHECK_", "OFFICE_LANDING_")
_HOLDER = Path(__file__).with_name("holder.py")
HOLDER_VARIABLE = "OFFICE_HOLDER"
_HOLDERS_ADOPT = sys.platform == "linux"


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
    """End a process, whatever carries the `tree` mark, and all that they started: politely, then by force."""
    members, holders = _members(root, tree)
    if _signal_all(members, signal.SIGTERM):
        _wait_gone(members, grace)
    while members:  # A member may have started another while it was ending.
        found, holders = _members(root, tree)
        members = set(filter(_running, members)) | found
        if not _signal_all(members, signal.SIGKILL) or not _wait_gone(members, 5):
            break
    # Last, so that no orphan gets away meanwhile.
    _signal_all(holders, signal.SIGKILL)
    _wait_gone(holders, 5)


class _Seen(NamedTuple):
    process: psutil.Process
    parent: int
    session: int
    variables: Mapping[str, str]  # Empty where the system hides them.


def _members(
    root: ProcessId | None, tree: Mapping[str, str] | None
) -> tuple[set[psutil.Process], set[psutil.Process]]:
    """Those to end, and apart from them the holders. Never this process."""
    if not root and not tree:
        return set(), set()
    seen = {each.process.pid: each for each in _all_processes()}
    found = {pid for pid, each in seen.items() if not each.variables.keys().isdisjoint(tree or ())}
    found.discard(os.getpid())
    found |= {root.pid} & seen.keys() if root and root.alive() else set()
    holders = {pid for pid, each in seen.items() if each.variables.get(HOLDER_VARIABLE)}
    for holder in [pid for pid in found if seen[pid].variables.get(HOLDER_VARIABLE) == "leads"]:
        found |= {pid for pid, each in seen.items() if _is_hidden_stray(each, seen[holder].process, seen)}
    while more := {pid for pid, each in seen.items() if {each.parent, each.session} & found} - found:
        found |= more
    found.discard(os.getpid())
    return {seen[pid].process for pid in found - holders}, {seen[pid].process for pid in found & holders}


def _all_processes() -> Iterator[_Seen]:
    import psutil

    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            process, variables = psutil.Process(pid), {}
            with suppress(psutil.Error, OSError):
                variables = process.environ()
            with process.oneshot():
                if process.status() != psutil.STATUS_ZOMBIE:
                    yield _Seen(process, process.ppid(), os.getsid(pid), variables)


def _is_hidden_stray(other: _Seen, holder: psutil.Process, seen: Mapping[int, _Seen]) -> bool:
    """macOS has no subreaper, and hides the environment of its own programs, the shells among them.

    So an orphan with no terminal counts too, if it works in the command's folder and all of its session
    began after the command. An older session may have lost its leader, so the leader alone does not tell.
    """
    import psutil

    if other.variables or (other.parent != 1 and other.session in seen):
        return False
    try:
        return (
            other.process.terminal() is None
            and Path(other.process.cwd()).is_relative_to(holder.cwd())
            and all(
                _started(each.process) >= _started(holder)
                for each in seen.values()
                if each.session == other.session
            )
        )
    except psutil.Error:
        return False


def _signal_all(members: set[psutil.Process], number: int) -> bool:
    import psutil

    reached = False
    # Parents first: a harness that saw its command end would ask its model once more.
    for member in sorted(members, key=lambda member: member.pid):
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
    meanwhile: Callable[[], None] = lambda: None,
) -> Ending:
    """Run a command with no terminal and pass on its output as it comes. Nothing it started outlives it.

    `meanwhile` is called many times a second, also while the command is silent.
    A caller that may itself be killed stores its own `tree` first, to clear up with `end_tree` next time.
    """
    tree = tree or new_tree()
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    deadline = None if timeout is None else time.monotonic() + timeout
    how: Literal["exited", "timed-out", "cancelled"] = "exited"
    with _holder(cwd, {**env, **tree}) as (holder, channel), selectors.DefaultSelector() as selector:
        assert holder.stdout
        pipe, root = holder.stdout.fileno(), ProcessId.of(holder.pid)
        os.set_blocking(pipe, False)
        selector.register(pipe, selectors.EVENT_READ)
        selector.register(channel, selectors.EVENT_READ)

        def pass_on() -> bool:
            with suppress(BlockingIOError):
                if chunk := os.read(pipe, 65536):
                    on_output(decoder.decode(chunk))
                    return True
            return False

        try:
            with suppress(ConnectionError):  # It could not start, and its output says why.
                channel.sendall(_order(argv, {**env, **tree}))
            while how == "exited" and all(ready.fileobj is not channel for ready, _ in selector.select(0.05)):
                meanwhile()
                pass_on()
                if cancel and cancel.is_set():
                    how = "cancelled"
                elif deadline is not None and time.monotonic() > deadline:
                    how = "timed-out"
        finally:
            end_tree(root, tree)
            holder.kill()
        while pass_on():
            pass
        if unfinished := decoder.decode(b"", final=True):
            on_output(unfinished)
        return Ending(how, _status(channel, argv[0]))


@contextmanager
def _holder(cwd: Path, env: Mapping[str, str]) -> Iterator[tuple[subprocess.Popen[bytes], socket.socket]]:
    import socket

    # It carries the command's marks, and nothing else that could change how Python starts.
    own = {name: value for name, value in env.items() if name.startswith("OFFICE_")}
    own[HOLDER_VARIABLE] = "adopts" if _HOLDERS_ADOPT else "leads"
    own |= {name: value for name, value in os.environ.items() if name == "LD_LIBRARY_PATH"}
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            holder = subprocess.Popen(
                [sys.executable, "-I", "-S", str(_HOLDER)],
                cwd=cwd,
                env=own,
                stdin=theirs.fileno(),
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        with holder:
            try:
                yield holder, ours
            finally:
                ours.close()


def _order(argv: Sequence[str | Path], env: Mapping[str, str]) -> bytes:
    variables = {os.fsencode(name): os.fsencode(value) for name, value in env.items()}
    import_path = [str(_HOLDER.parents[2]), *filter(os.path.isabs, map(str, sys.path))]
    return marshal.dumps((list(map(os.fsencode, argv)), variables, import_path))


def _status(channel: socket.socket, program: str | Path) -> int:
    """What the holder said before it ended. Without a word, it was killed before the command."""
    with suppress(ConnectionError):
        match channel.recv(64).split():
            case [b"exited", status]:
                return int(status)
            case [b"failed", number]:
                raise OSError(int(number), os.strerror(int(number)), os.fspath(program))
    return -signal.SIGKILL

"""The process behind a preview. It sets the worktree up, runs the command, and records where that listens."""

import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import psutil
from msgspec.structs import replace

from office.base.errors import OfficeError
from office.base.locks import locked
from office.base.processes import ProcessId, end_tree
from office.base.text import safe_text
from office.context import Office, open_office
from office.records.previews import Preview
from office.workspace.environment import worktree_environment
from office.workspace.provision import provision

_STARTING_SECONDS, _LISTENING_SECONDS = 0.2, 2.0


def main(folder: str, task_id: str) -> None:
    office, stopped = open_office(Path(folder), start_server=False), threading.Event()
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopped.set())
    with locked(office.store.lock_path("previews"), "starting a preview"):
        preview = office.store.get(Preview, task_id)
    if preview is None:
        return
    try:
        status = _run(office, task_id, preview, stopped)
    except OfficeError as error:
        _say(error.message)
        status = None
    finally:
        end_tree(None, preview.tree)
    if not stopped.is_set():
        _record(office, task_id, preview := replace(preview, ended=True, status=status))
        _say(f"It {preview.text}." + (" Ctrl+C closes this." if preview.log is None else ""))
        if preview.log:
            return
        stopped.wait()
    _record(office, task_id, preview, forget=True)


def _run(office: Office, task_id: str, preview: Preview, stopped: threading.Event) -> int:
    """The command's exit status."""
    worktree = Path(preview.worktree)
    _say(f"{preview.key}, with PORT={preview.port}: {preview.command}")
    provision(office, worktree, _say, on_output=_print, cancel=stopped, marks=preview.tree)
    environment = worktree_environment(office.folder, worktree) | preview.tree | {"PORT": str(preview.port)}
    child = subprocess.Popen(["sh", "-c", preview.command], cwd=worktree, env=environment)
    root = ProcessId.of(child.pid)
    while not stopped.wait(_LISTENING_SECONDS if preview.listening else _STARTING_SECONDS):
        if child.poll() is not None or not (worktree / ".git").exists():
            break
        if (ports := _listening()) != preview.listening:
            _record(office, task_id, preview := replace(preview, listening=ports))
    if not (worktree / ".git").exists():
        stopped.set()
    end_tree(root)
    return child.wait()


def _listening() -> tuple[int, ...]:
    """A command may ignore the port that it was given, so the address is that of its own sockets."""
    ports: set[int] = set()
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            sockets = process.net_connections("tcp")
            ports |= {each.laddr.port for each in sockets if each.status == psutil.CONN_LISTEN}
    return tuple(sorted(ports))


def _record(office: Office, task_id: str, preview: Preview, forget: bool = False) -> None:
    with locked(office.store.lock_path("previews"), "recording a preview"):
        if (stored := office.store.get(Preview, task_id)) and stored.tree == preview.tree:
            if forget:
                office.store.delete(Preview, task_id)
            else:
                office.store.put(task_id, preview)


def _say(words: str) -> None:
    _print(f"office: {safe_text(words)}\n")


def _print(text: str) -> None:
    with suppress(OSError):  # Its split was closed.
        print(text, end="", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

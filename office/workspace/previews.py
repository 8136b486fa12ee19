"""Starting, listing and ending previews: the project's `run` command in a task's worktree."""

import os
import sys
import threading
import time
from pathlib import Path
from urllib.parse import quote

from msgspec.structs import replace

from office.base.clock import now
from office.base.daemons import opened_lock, spawn
from office.base.environment import without_paperclip
from office.base.errors import OfficeError
from office.base.locks import locked
from office.base.paths import private_dir
from office.base.processes import ProcessId, end_tree, new_tree, without_trees
from office.context import Office
from office.git.repo import Repo
from office.records.previews import Preview
from office.workspace.ports import state_of

_LISTEN_SECONDS = 15.0


def start(office: Office, task_id: str, key: str, worktree: Path) -> Preview:
    """In a split of the office's session, or else in the background. One that is running is left as it is."""
    from office.session.split import open_split

    if not (command := office.config.run.strip()):
        raise OfficeError(
            "no-run-command",
            "This project has no `run` command.",
            "Set one with: office config set run 'COMMAND'. It finds its port in $PORT.",
        )
    if (earlier := office.store.get(Preview, task_id)) and not earlier.running:
        stop(office, task_id)
    # Under the lock, so that the runner finds its record.
    with locked(office.store.lock_path("previews"), "starting a preview"):
        if other := office.store.get(Preview, task_id):
            return other
        port = state_of(Repo(worktree)).port
        preview = Preview(
            key=key, command=command, worktree=str(worktree), port=port, started_at=now(), tree=new_tree()
        )
        argv = [sys.executable, "-P", "-m", "office.workspace.preview_runner", str(office.folder), task_id]
        if (pid := open_split(office.folder, argv)) is None:
            preview = replace(preview, log=str(log := _log_path(office, task_id)))
            log.unlink(missing_ok=True)
            with opened_lock(log) as spare:
                pid = spawn(argv, Path.cwd(), without_trees(without_paperclip(os.environ)), log, spare)
        office.store.put(task_id, preview := replace(preview, process=ProcessId.of(pid)))
    return preview


def once_listening(office: Office, task_id: str, cancel: threading.Event | None = None) -> Preview | None:
    """The preview when it has an address, has ended, or has had its time. None: it was stopped."""
    deadline, cancel = time.monotonic() + _LISTEN_SECONDS, cancel or threading.Event()
    while (preview := office.store.get(Preview, task_id)) and preview.running and not preview.listening:
        if time.monotonic() > deadline or cancel.wait(0.1):
            break
    return preview


def stop(office: Office, task_id: str) -> bool:
    """End it with all that it started. False when there was none."""
    if not (preview := office.store.get(Preview, task_id)):
        return False
    end_tree(preview.process, preview.tree)
    with locked(office.store.lock_path("previews"), "stopping a preview"):
        if (left := office.store.get(Preview, task_id)) and left.tree == preview.tree:
            office.store.delete(Preview, task_id)
    if preview.log:
        Path(preview.log).unlink(missing_ok=True)
    return True


def stop_in(office: Office, worktree: Path) -> None:
    """Before a worktree is removed: a program that went on would write into it again."""
    for task_id, preview in office.store.all(Preview).items():
        if Path(preview.worktree) == worktree:
            stop(office, task_id)


def _log_path(office: Office, task_id: str) -> Path:
    return private_dir(office.state_dir / "previews") / f"{quote(task_id, safe='')}.log"

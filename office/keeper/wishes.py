"""Asking a keeper that works to look again."""

import time
from enum import Enum
from typing import TYPE_CHECKING

from office.base.bell import ring
from office.base.files import change_stamp
from office.context import Office
from office.records.keeper import KeeperFiles

if TYPE_CHECKING:
    from office.tasks.model import Snapshot

_ANSWER_SECONDS = 2.0


class Wish(Enum):
    """What is said in ringing it. Each includes the one before it."""

    POLL = b"p"  # Ask Paperclip what has changed.
    OPEN = b"o"  # Look at the worktrees too.
    RELOAD = b"r"  # Fetch everything anew.


def ask_once(office: Office) -> "Snapshot | None":
    """For a command: every task, as the keeper finds it after this call. None: look for yourself."""
    files, since = KeeperFiles(office.state_dir), time.monotonic()
    health = files.health()
    if health.state != "working" or not health.report:
        return None
    stamp = change_stamp(files.published)
    ring(files.folder, Wish.OPEN.value)
    from office.keeper.publishing import Reader  # Loaded while the keeper looks.

    reader = Reader(files)
    while time.monotonic() - since < _ANSWER_SECONDS:
        before, stamp = stamp, change_stamp(files.published)
        if stamp != before and (found := reader.read()):
            # Without events, it hears of a deleted task only minutes later.
            if not (found.snapshot and found.live and found.files_at):
                return None
            if min(found.polled_at, found.files_at) >= since:
                return found.snapshot
        time.sleep(0.002)
    return None

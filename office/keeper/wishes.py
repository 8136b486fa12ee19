"""Asking a keeper that works to look again. It imports little, so that a command can ask before it loads."""

import time
from contextlib import suppress
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from office.base.bell import ring
from office.base.paths import keeper_dir, office_state_dir

if TYPE_CHECKING:
    from office.context import Office
    from office.tasks.model import Snapshot

_ANSWER_SECONDS = 2.0


class Wish(Enum):
    """What is said in ringing it. Each includes the one before it."""

    POLL = b"p"  # Ask Paperclip what has changed.
    OPEN = b"o"  # Look at the worktrees too.
    RELOAD = b"r"  # Fetch everything anew.


class Asked(NamedTuple):
    keeper: Path  # Its folder.
    at: float


def ask_around(start: Path) -> Asked | None:
    """Ring the keeper of the office that probably holds `start`. A wrong guess costs that keeper one look."""
    with suppress(OSError, RuntimeError):  # Opening the office says what is wrong with the path.
        here = start.resolve()
        for folder in (here, *here.parents):
            if (keeper := keeper_dir(office_state_dir(folder))).is_dir():
                return _ask(keeper)
    return None


def ask_once(office: "Office", ahead: Asked | None = None) -> "Snapshot | None":
    """For a command: every task, as the keeper finds it after it was asked. None: look for yourself."""
    from office.base.files import change_stamp
    from office.records.keeper import KeeperFiles

    files = KeeperFiles(office.state_dir)
    health = files.health()
    if health.state != "working" or not health.report:
        return None
    asked = ahead if ahead and ahead.keeper == files.folder else _ask(files.folder)
    from office.keeper.publishing import Reader  # Loaded while the keeper looks.

    reader, stamp = Reader(files), None
    while time.monotonic() - asked.at < _ANSWER_SECONDS:
        before, stamp = stamp, change_stamp(files.published)
        if stamp != before and (found := reader.read()):
            is_answer = found.polled_at >= asked.at
            # Without events, it hears of a deleted task only minutes later.
            if not found.snapshot or (is_answer and not (found.live and found.files_at)):
                return None
            if is_answer and found.files_at >= asked.at:
                return found.snapshot
        time.sleep(0.002)
    return None


def _ask(keeper: Path) -> Asked:
    asked = Asked(keeper, time.monotonic())
    ring(keeper, Wish.OPEN.value)
    return asked

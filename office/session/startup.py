"""Board goes first: seven panes that load at once would keep the visible one waiting three times as long."""

import os
import time
import zlib
from pathlib import Path

from office.base.paths import private_dir, state_dir

HEAD_START_SECONDS = 2.0


def give_board_a_head_start(folder: Path) -> None:
    private_dir(_marker(folder).parent)
    _marker(folder).touch()


def board_has_drawn(folder: Path) -> None:
    _marker(folder).unlink(missing_ok=True)


def wait_for_board(folder: Path) -> None:
    """Return once Board has drawn or its head start is over. In a session that is not new: at once."""
    marker = _marker(folder)
    try:
        while 0 <= time.time() - marker.stat().st_mtime < HEAD_START_SECONDS:
            time.sleep(0.02)
    except FileNotFoundError:
        return


def _marker(folder: Path) -> Path:
    return state_dir() / "starting" / f"{zlib.crc32(os.fsencode(folder)):08x}"

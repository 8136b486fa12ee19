"""Board goes first: seven panes that load at once would keep the visible one waiting three times as long."""

# pathlib is left out: importing it would double what a waiting pane takes from Board.
import os
import time

VARIABLE = "OFFICE_STARTING"  # In a new session's panes, it names a file that lasts until Board has drawn.
_HEAD_START_SECONDS = 2.0


def board_has_drawn() -> None:
    try:
        os.unlink(os.environ[VARIABLE])  # noqa: PTH108
    except (KeyError, OSError):
        return


def opening_for() -> float | None:
    """The seconds since a new session began. None once Board has drawn or its head start is over."""
    try:
        seconds = time.time() - os.stat(os.environ[VARIABLE]).st_mtime  # noqa: PTH116
    except (KeyError, OSError):
        return None
    return seconds if 0 <= seconds < _HEAD_START_SECONDS else None


def wait_for_board() -> None:
    while opening_for() is not None:
        time.sleep(0.02)

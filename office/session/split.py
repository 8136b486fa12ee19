"""A split in an office's session, for a program that the person wants to watch."""

import os
from collections.abc import Sequence
from pathlib import Path

from office.base.errors import OfficeError
from office.session import listing, tmux


def open_split(folder: Path, argv: Sequence[str]) -> int | None:
    """Start `argv` below the calling pane, or else below Work. Its pid, or None when there is no room for it.

    The keyboard stays where it is, and the split closes when the program ends.
    """
    session = listing.find_session(folder)
    if session is None:
        return None
    own = next((pane for pane in session.panes if pane.id == os.environ.get("TMUX_PANE")), None)
    if not (above := own or session.pane("work")):
        return None
    place = ["-d", "-v", "-l", "25%", "-t", above.id, "-c", tmux.unformatted(str(folder))]
    try:
        [made] = tmux.live(["split-window", *place, "-P", "-F", "#{pane_id} #{pane_pid}", *argv])
    except OfficeError as error:
        if "no space" in error.message:
            return None
        raise
    pane, pid = made.split()
    tmux.live(["set-option", "-q", "-p", "-t", pane, "remain-on-exit", "off"])
    return int(pid)

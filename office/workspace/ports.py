"""A port for each worktree, and the small record that holds it."""

import hashlib
import os
import socket

from office.base import formats
from office.base.locks import locked
from office.git.repo import Repo

_PORTS = range(20000, 30000)  # Below the ports that Linux hands out by itself.
STATE_FILE = "office.json"


class Provisioned(formats.Versioned, kw_only=True):
    """Kept in the worktree's own folder inside .git, so it goes when the worktree does."""

    port: int
    setup_stamp: str = ""


def state_of(checkout: Repo) -> Provisioned:
    own = checkout.git_dir / STATE_FILE
    if state := formats.load_if_whole(own, Provisioned):
        return state
    with locked(checkout.common_dir / "office-ports.lock", "choosing a port"):
        if state := formats.load_if_whole(own, Provisioned):
            return state
        others = checkout.common_dir.glob(f"worktrees/*/{STATE_FILE}")
        taken = {other.port for path in others if (other := formats.load_if_whole(path, Provisioned))}
        # Starting from the path's digest keeps the worktrees of different projects apart too.
        start = int.from_bytes(hashlib.sha256(os.fsencode(checkout.path)).digest()) % len(_PORTS)
        candidates = (*_PORTS[start:], *_PORTS[:start])
        state = Provisioned(port=next(port for port in candidates if port not in taken and _is_free(port)))
        formats.save(own, state)
        return state


def _is_free(port: int) -> bool:
    with socket.socket() as probe:
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            return False
    return True

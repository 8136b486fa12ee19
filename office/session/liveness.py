"""What really runs in each pane. A name, a title or an option proves nothing."""

import shlex
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from office.base.text import one_line
from office.session.layout import PANES, TITLES, is_pane_command
from office.session.listing import Pane, Session, find_session

_SHELLS = {"sh", "ash", "bash", "dash", "zsh", "fish", "ksh", "mksh", "csh", "tcsh", "nu", "elvish", "xonsh"}
_EXEC_SECONDS = 10
_CLOCK_SLACK = 1.5  # A start time is counted from that of the boot, which is in whole seconds.


class PaneState(NamedTuple):
    name: str
    title: str
    state: Literal["live", "missing", "dead", "other"]
    detail: str
    pid: int | None = None

    @property
    def ok(self) -> bool:
        return self.state == "live"


def inspect(folder: Path) -> list[PaneState]:
    """The eight panes in order. Without a session, each is missing."""
    session = find_session(folder)
    return [pane_state(session, pane.name, folder.resolve()) for pane in PANES]


def pane_state(session: Session | None, name: str, folder: Path) -> PaneState:
    title = TITLES[name]
    if not session or not (pane := session.pane(name)):
        return PaneState(name, title, "missing", f"{title} has no tmux pane")
    if not (argv := command_line(session, pane)):
        return PaneState(name, title, "dead", f"{title} has ended")
    if name == "shell" or is_pane_command(argv, name, folder):
        return PaneState(name, title, "live", f"{title} runs as process {pane.pid}", pane.pid)
    return PaneState(name, title, "other", f"{title} runs `{_short(argv)}` instead", pane.pid)


def started_before(folder: Path, moment: float) -> list[PaneState]:
    """The live panes, but for Shell, whose program is older than `moment`."""
    import psutil

    found = []
    for pane in inspect(folder):
        with suppress(psutil.Error):
            if (
                pane.ok
                and pane.name != "shell"
                and psutil.Process(pane.pid).create_time() < moment - _CLOCK_SLACK
            ):
                found.append(pane)
    return found


def command_line(session: Session, pane: Pane) -> list[str]:
    """The arguments of the pane's own process; none once it has ended."""
    if pane.dead:  # It keeps its old pid, which another process may have by now.
        return []
    import psutil  # Not for a new session, whose Board is waiting.

    deadline = time.monotonic() + _EXEC_SECONDS
    try:
        process, server = psutil.Process(pane.pid), psutil.Process(session.server_pid).cmdline()
        # Between tmux's fork and the exec, the command line is tmux's own, or empty.
        while (argv := process.cmdline()) in ([], server) and time.monotonic() < deadline:
            if process.status() == psutil.STATUS_ZOMBIE:
                return []
            time.sleep(0.01)
    except psutil.NoSuchProcess:
        return []
    except psutil.AccessDenied:
        return ["(a program of another user)"]
    return argv


def running_in(session: Session, pane: Pane) -> str | None:
    """What ending this pane would cut short, background jobs included. None for a shell at its prompt."""
    if not (own := command_line(session, pane)):
        return None
    import psutil

    try:
        children = psutil.Process(pane.pid).children(recursive=True)
    except psutil.NoSuchProcess:
        return None
    # tmux's `default-command` puts `sh -c` above the shell that the user types in.
    wrapper = bool(children) and own[1:2] == ["-c"]
    starting = session.folder is not None and is_pane_command(own, "shell", session.folder)
    if not (wrapper or starting or _is_prompt(own)):
        return _short(own)
    for child in () if starting else children:
        try:
            if (argv := child.cmdline()) and not _is_prompt(argv):
                return _short(argv)
        except psutil.NoSuchProcess:
            continue
        except psutil.AccessDenied:
            return "a program of another user"
    return None


def _is_prompt(argv: list[str]) -> bool:
    return Path(argv[0]).name.lstrip("-") in _SHELLS and all(word.startswith("-") for word in argv[1:])


def _short(argv: list[str]) -> str:
    # Not `start_of`: after an upgrade, R in a released pane loads this file beside its own old `base`.
    text = one_line(shlex.join([Path(argv[0]).name, *argv[1:]]))
    return text if len(text) <= 60 else f"{text[:59]}…"

"""Going to a pane or to an office, from inside tmux or outside it."""

import os
import sys
from pathlib import Path
from typing import NoReturn

from office.base.environment import without_paperclip
from office.base.errors import OfficeError
from office.session import listing, tmux
from office.session.layout import TITLES, pane_command
from office.session.listing import Session


def go_to(folder: Path, pane: str) -> None:
    """Show a pane in the folder's session. One that was closed is started again."""
    from office.session.keys import select_commands

    found = listing.require_session(folder).pane(pane)
    if not found:
        from office.session.build import reopen

        reopen(folder)
        found = listing.require_session(folder).pane(pane)
    if not found:
        raise OfficeError("no-pane", f"{TITLES[pane]} did not start.", "Run `office repair`.")
    tmux.live(*select_commands(found.id))


def is_shown() -> bool:
    """Whether a terminal shows the calling pane's window. True when there is no telling."""
    if not (os.environ.get("TMUX") and (pane := os.environ.get("TMUX_PANE"))):
        return True
    try:
        return tmux.run(["display-message", "-p", "-t", pane, "#{window_active_clients}"]).strip() != "0"
    except OfficeError:
        return True


def inside_tmux(sessions: list[Session] | None = None) -> bool:
    """Whether this terminal is a tmux pane. An editor started from one inherits TMUX, but is not one."""
    if not os.environ.get("TMUX"):
        return False
    if "TMUX_PANE" not in os.environ:  # A popup, or a command that a tmux key runs.
        return True
    panes = [
        pane for session in (listing.sessions() if sessions is None else sessions) for pane in session.panes
    ]
    if os.isatty(0):
        return any(pane.tty == os.ttyname(0) and not pane.dead for pane in panes)
    return any(pane.id == os.environ.get("TMUX_PANE") for pane in panes)


def may_run_in(folder: Path) -> bool:
    """Whether this terminal may end with the folder's session. A popup does not say which one it is over."""
    sessions = listing.sessions()
    session, own = listing.find_session(folder, sessions), os.environ.get("TMUX_PANE")
    return bool(session and inside_tmux(sessions) and any(own in (None, pane.id) for pane in session.panes))


def attach(folder: Path, sessions: list[Session] | None = None) -> str:
    """Show the folder's session, and return its name.

    Inside tmux the client switches. Outside, this process becomes the client and the call does not return.
    """
    sessions = listing.sessions() if sessions is None else sessions
    session = listing.require_session(folder, sessions)
    require_screen(sessions)
    if not inside_tmux(sessions):
        _become(attach_command(session), without_paperclip())
    tmux.run(["switch-client", "-t", session.id])
    return session.name


def attach_command(session: Session) -> list[str]:
    return [str(tmux.program()), "-u", "attach-session", "-t", session.id]


def require_screen(sessions: list[Session]) -> None:
    """Refuse when there is nowhere to show a session."""
    if not inside_tmux(sessions):
        _require_terminal()
    elif not _is_watched(sessions):
        raise OfficeError("no-terminal", "No terminal shows this tmux session.", "Attach to it first.")


def detach() -> None:
    """Give the terminal back. Of several clients, tmux takes the one that was last typed in."""
    if _is_watched(listing.sessions()):
        tmux.live(["detach-client"])


def _is_watched(sessions: list[Session]) -> bool:
    """Whether a client shows the calling pane's session. If none does, tmux would act on somebody else's."""
    own = os.environ.get("TMUX_PANE")
    return any(session.attached and own in (None, pane.id) for session in sessions for pane in session.panes)


def find_office(name: str, sessions: list[Session]) -> Path:
    """The folder of the office with this session name, or else project name. Never a prefix of one."""
    if folder := next((session.folder for session in sessions if session.name == name), None):
        return folder

    from office.base.text import did_you_mean
    from office.records.offices import all_bindings
    from office.session.build import clean_name

    bindings = all_bindings()
    running = {session.name: session.folder for session in sessions if session.folder}
    known = {binding.session: Path(binding.folder) for binding in bindings} | running
    if folder := known.get(name) or known.get(clean_name(name)):
        return folder
    by_project = [binding for binding in bindings if binding.project_name.casefold() == name.casefold()]
    if len(by_project) == 1:
        return Path(by_project[0].folder)
    if by_project:
        names = " or ".join(binding.session for binding in by_project)
        raise OfficeError("ambiguous", f"Several offices have the project {name}.", f"Name one: {names}.")
    raise OfficeError(
        "not-found", f"No office is named {name}.", did_you_mean(name, known, "`office ls` lists them.")
    )


def open_switcher() -> NoReturn:
    """Become the switcher, on this terminal."""
    _require_terminal()
    _become(pane_command("switcher", Path.cwd()), dict(os.environ))


def _require_terminal() -> None:
    if not (os.isatty(0) and os.isatty(1)):
        raise OfficeError(
            "no-terminal",
            "Attaching needs a terminal.",
            "Run it in a terminal. `office ls` works without one.",
        )


def _become(argv: list[str], environment: dict[str, str]) -> NoReturn:
    sys.stdout.flush()
    sys.stderr.flush()
    os.execve(argv[0], argv, environment)

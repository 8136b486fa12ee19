"""What the tmux server holds, read in one call. A session is an office's by its folder option."""

import os
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote_from_bytes, unquote_to_bytes

from office.base.errors import OfficeError
from office.session import tmux

FOLDER_OPTION = "@office_folder"
LAYOUT_OPTION = "@office_layout"
PANE_OPTION = "@office_pane"

_SESSION_FIELDS = ("session_id", "session_name", FOLDER_OPTION, LAYOUT_OPTION, "session_attached", "pid")
_PANE_FIELDS = (
    *("pane_id", PANE_OPTION, "pane_pid", "pane_dead", "pane_tty", "pane_current_path"),
    *("window_id", "window_index", "window_name"),
)
# Names and paths can hold any separator that could be chosen beforehand.
_MARK = os.urandom(8).hex()
_FIELD_END, _ROW_END = f"<{_MARK}>", f"[{_MARK}]"
LIST_PANES = (
    *("list-panes", "-a", "-F"),
    _FIELD_END.join(f"#{{{field}}}" for field in (*_SESSION_FIELDS, *_PANE_FIELDS)) + _ROW_END,
)


class Pane(NamedTuple):
    id: str
    name: str  # Empty for a pane that the user made.
    pid: int
    dead: bool
    tty: str
    path: str
    window_id: str
    window_index: int
    window_name: str


class Session(NamedTuple):
    id: str
    name: str
    folder: Path | None  # None for a session that is not an office's.
    layout: str
    attached: bool
    server_pid: int
    panes: list[Pane]

    def pane(self, name: str) -> Pane | None:
        return next((pane for pane in self.panes if pane.name == name), None)


def sessions() -> list[Session]:
    try:
        return parse(tmux.run(LIST_PANES))
    except OfficeError as error:
        if error.code in ("no-tmux", "no-tmux-server") or "no current target" in error.message:
            return []
        raise


def find_session(folder: Path, among: list[Session] | None = None) -> Session | None:
    real = folder.resolve()
    return next((s for s in (sessions() if among is None else among) if s.folder == real), None)


def require_session(folder: Path, among: list[Session] | None = None) -> Session:
    if session := find_session(folder, among):
        return session
    raise OfficeError("no-session", f"{folder} has no tmux session.", "Run `office` in the folder.")


def folder_value(folder: Path) -> str:
    """The folder as the option holds it: ASCII, which every tmux and locale gives back unchanged."""
    return quote_from_bytes(os.fsencode(folder))


def parse(output: str) -> list[Session]:
    found: dict[str, Session] = {}
    for row in output.split(f"{_ROW_END}\n")[:-1]:
        session_id, name, folder, layout, clients, server_pid, *fields = row.split(_FIELD_END)
        if session_id not in found:
            path = Path(os.fsdecode(unquote_to_bytes(folder))) if folder else None
            found[session_id] = Session(session_id, name, path, layout, clients != "0", int(server_pid), [])
        found[session_id].panes.append(_pane(*fields))
    return list(found.values())


def _pane(
    pane_id: str, name: str, pid: str, dead: str, tty: str, path: str, window: str, index: str, title: str
) -> Pane:
    return Pane(pane_id, name, int(pid or 0), dead == "1", tty, path, window, int(index), title)

"""Sessions that tmux-resurrect brought back: the names and folders are there, the options are gone."""

from pathlib import Path

from office.session.layout import DESK_PANES, DESK_TITLE, PANES
from office.session.listing import Pane, Session
from office.session.liveness import running_in

_NAMES_BY_WINDOW: dict[str, tuple[str, ...]] = {
    **{word.casefold(): (pane.name,) for pane in PANES for word in pane},
    DESK_TITLE.casefold(): DESK_PANES,
}


def is_restored_office(session: Session, folder: Path) -> bool:
    """Whether a session without the folder option has the windows that only this office would have."""
    if session.folder:
        return False
    named = _by_window_name(session)
    paths = [Path(pane.path) for name, pane in named.items() if name != "shell"]
    if paths.count(folder) >= len(PANES) / 2:
        return True
    another_office = any((path / ".harness").is_dir() for path in paths if path != folder)
    return len(named) == len(PANES) and not another_office


def with_bare_shells_claimed(session: Session) -> Session:
    """The session, where an idle shell in a window named after a missing pane counts as that pane."""
    claims = {
        pane.id: name
        for name, pane in _by_window_name(session).items()
        if not session.pane(name) and (name == "shell" or not running_in(session, pane))
    }
    return session._replace(panes=[p._replace(name=claims.get(p.id, p.name)) for p in session.panes])


def _by_window_name(session: Session) -> dict[str, Pane]:
    windows: dict[str, list[Pane]] = {}
    for pane in session.panes:
        windows.setdefault(pane.window_id, []).append(pane)
    found: dict[str, Pane] = {}
    for panes in windows.values():
        if not any(pane.name for pane in panes):
            names = _NAMES_BY_WINDOW.get(panes[0].window_name.casefold(), ())
            found = dict(zip(names, panes, strict=False)) | found
    return found

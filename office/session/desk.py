"""The desk layout: Board, Agents and Work side by side in one window."""

from itertools import pairwise

from office.session.layout import DESK_PANES, DESK_TITLE, NUMBERS, TITLES
from office.session.listing import LAYOUT_OPTION, PANE_OPTION, Pane, Session
from office.session.tmux import Command

MIN_COLUMNS = 150


def arrange(session: Session, layout: str) -> list[Command]:
    """Move the three panes together or apart. Their processes go on running."""
    panes = [pane for name in DESK_PANES if (pane := session.pane(name))]
    if len(panes) < len(DESK_PANES):
        return []
    moves = _together(session, panes) if layout == "desk" else _apart(session, panes)
    return [*moves, ["set-option", "-t", session.id, LAYOUT_OPTION, layout]]


def free_index(wanted: int, taken: set[int]) -> int:
    """Take the window number that matches a pane's Alt key, or the next free one."""
    index = min(set(range(wanted, wanted + len(taken) + 1)) - taken)
    taken.add(index)
    return index


def zoom_when_narrow(pane_id: str) -> Command:
    """Where three panes do not fit side by side, show the chosen one alone."""
    on_desk = f"#{{&&:#{{==:#{{{LAYOUT_OPTION}}},desk}},#{{m/r:{'|'.join(DESK_PANES)},#{{{PANE_OPTION}}}}}}}"
    narrow = f"#{{?window_zoomed_flag,0,#{{e|<:#{{window_width}},{MIN_COLUMNS}}}}}"
    return ["if-shell", "-F", "-t", pane_id, f"#{{&&:{on_desk},{narrow}}}", f"resize-pane -Z -t {pane_id}"]


def _together(session: Session, panes: list[Pane]) -> list[Command]:
    window = panes[0].window_id
    moves: list[Command] = [
        ["join-pane", "-d", "-h", "-s", pane.id, "-t", left.id]
        for left, pane in pairwise(panes)
        if pane.window_id != window
    ]
    if not moves:
        return []
    if all(pane.name for pane in session.panes if pane.window_id == window):
        moves.append(["select-layout", "-t", window, "even-horizontal"])
    return [*moves, ["rename-window", "-t", window, DESK_TITLE]]


def _apart(session: Session, panes: list[Pane]) -> list[Command]:
    board, *others = panes
    taken = {pane.window_index for pane in session.panes}
    moves: list[Command] = [["rename-window", "-t", board.window_id, TITLES[board.name]]]
    for pane in others:
        if pane.window_id == board.window_id:
            place = f"{session.id}:{free_index(NUMBERS[pane.name], taken)}"
            moves.append(["break-pane", "-d", "-n", TITLES[pane.name], "-s", pane.id, "-t", place])
    return moves

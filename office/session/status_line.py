"""The session's status line: the panes on the left; running agents, needs and today's cost on the right."""

from contextlib import suppress
from pathlib import Path

from office.base.errors import OfficeError
from office.base.text import one_line
from office.session import tmux
from office.session.layout import NUMBERS, TITLES
from office.session.listing import PANE_OPTION, find_session
from office.session.tmux import Command

WIDE_COLUMNS = 130
_BAR = "fg=colour250,bg=colour236"
_CURRENT = "#[fg=colour231]#[bg=colour25]#[bold]"
_ATTENTION = "#[fg=colour214]#[bold]"
_ENDED = "#[fg=colour203]#[bold]"
# tmux can miss a pane's exit status, and then says nothing in the pane until another of its children ends.
_NUDGE = "#{?#{!=:#{pane_dead_status}#{pane_dead_signal},},,#{?#(true),,}}"
_SHORT_COST_COLUMNS = 9


def status_commands(session_id: str) -> list[Command]:
    # A pane that ends does not redraw the line, so the timer must.
    options = {"status": "on", "status-interval": "2", "status-style": _BAR, "status-format[0]": _format()}
    return [["set-option", "-t", session_id, name, value] for name, value in options.items()]


def label_commands(target: str, name: str) -> list[Command]:
    """Name a pane for the status line, in full and in one word."""
    label = f"{NUMBERS[name]} {TITLES[name]}"
    options = {"@office_label": label, "@office_short_label": " ".join(label.split()[:2])}
    return [["set-option", "-p", "-t", target, option, value] for option, value in options.items()]


def publish(folder: Path, running: int | None, needs_you: int | None, cost_text: str) -> None:
    """Show these figures for as long as the present Board lives. None: Paperclip does not answer."""
    session = find_session(folder)
    if not session or not (board := session.pane("board")):
        return
    wide, narrow = summaries(running, needs_you, cost_text)
    options = {"@office_summary": wide, "@office_short_summary": narrow, "@office_reporter": str(board.pid)}
    commands = [["set-option", "-q", "-t", session.id, name, value] for name, value in options.items()]
    with suppress(OfficeError):  # The session has just ended.
        tmux.run(*commands)  # Board does this as it starts, and would load libtmux for nothing else.


def summaries(running: int | None, needs_you: int | None, cost_text: str) -> tuple[str, str]:
    """The right side of the line, for a wide terminal and for a narrow one."""
    if running is None or needs_you is None:
        return f"{_ENDED}Paperclip unreachable#[default]", f"{_ENDED}unreachable#[default]"
    cost = one_line(cost_text)
    short_cost = cost if len(cost) <= _SHORT_COST_COLUMNS else "$…"
    look = _ATTENTION if needs_you else ""
    needs = f"{needs_you} {'needs' if needs_you == 1 else 'need'} you"
    wide = [f"{running} running", f"{look}{needs}#[default]", cost and f"today {cost.replace('#', '##')}"]
    narrow = [f"▸{running}", f"{look}!{needs_you}#[default]", short_cost.replace("#", "##")]
    return " · ".join(filter(None, wide)), " ".join(filter(None, narrow))


def _format() -> str:
    wide = f"#{{e|>=:#{{client_width}},{WIDE_COLUMNS}}}"
    pad = _choose(wide, " ", "")
    pane = (
        _choose("pane_at_left", "", " ")
        + _choose("#{&&:#{window_active},#{pane_active}}", _CURRENT, "")
        + _choose("pane_dead", _ENDED + _NUDGE, "")
        + _choose(wide, " #{@office_label} ", "#{@office_short_label}")
        + "#[default]"
    )
    users_window = _choose("window_active", _CURRENT, "") + f"{pad}#I #{{=12:window_name}}{pad}#[default]"
    window = _choose(f"#{{P:#{{{PANE_OPTION}}}}}", f"#{{P:{_choose(PANE_OPTION, pane, '')}}}", users_window)
    # Figures from a Board that has ended or was replaced would be stale, so they go with it.
    reporter = _choose("pane_dead", "", _choose("#{==:#{pane_pid},#{@office_reporter}}", "1", ""))
    summary = _choose(wide, "#{@office_summary} ", "#{@office_short_summary}")
    return (
        "#[list=on align=left]#[list=left-marker]<#[list=right-marker]>#[list=on]"
        f"#{{W:#[range=window|#{{window_index}}]{window}#[norange] ,"
        f"#[range=window|#{{window_index}} list=focus]{window}#[norange list=on] }}"
        f"#[nolist align=right]{_choose(f'#{{W:#{{P:{reporter}}}}}', summary, '')}"
    )


def _choose(condition: str, then: str, otherwise: str) -> str:
    return f"#{{?{condition},{then},{otherwise}}}"

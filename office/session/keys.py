"""The session's keys. They live in a key table of office's own, so other sessions keep theirs."""

import re

from office.session import tmux
from office.session.desk import zoom_when_narrow
from office.session.layout import NUMBERS, PANES
from office.session.listing import PANE_OPTION
from office.session.tmux import Command

TABLE = "office"
LIST_USER_KEYS = ("list-keys", "-T", "root")
_USER_KEY = re.compile(r"^(bind-key +(?:-r +)?-T) root (.*)$", re.MULTILINE)


def key_table(listed: str) -> list[str]:
    """The script for the table. It takes the place of `root`, so it starts as a copy of the user's."""
    copied = [f"{start} {TABLE} {rest}" for start, rest in _USER_KEY.findall(listed)]
    revive = [
        "if-shell",
        "-F",
        f"#{{&&:#{{pane_dead}},#{{{PANE_OPTION}}}}}",
        "respawn-pane",
        "send-keys Enter",
    ]
    return [
        tmux.line(["unbind-key", "-q", "-a", "-T", TABLE]),
        *copied,
        *(tmux.line(_bind(f"M-{NUMBERS[name]}", _go_to(name, title))) for name, title in PANES),
        tmux.line(_bind("Enter", revive)),
    ]


def select_commands(pane_id: str) -> list[Command]:
    return [["select-window", "-t", pane_id], ["select-pane", "-t", pane_id], zoom_when_narrow(pane_id)]


def _bind(key: str, command: Command) -> Command:
    return ["bind-key", "-T", TABLE, key, tmux.line(command)]


def _go_to(name: str, title: str) -> Command:
    # Looked up at each press, so the key follows a pane through renumbering, renaming and moving.
    pane_id = f"#{{W:#{{P:#{{?#{{==:#{{{PANE_OPTION}}},{name}}},#{{pane_id}},}}}}}}"
    select = tmux.line(*select_commands("PANE_ID")).replace("PANE_ID", pane_id)
    gone = ["display-message", f"{title} was closed. Press R in another pane, or run: office"]
    return ["if-shell", "-F", pane_id, tmux.line(["run-shell", "-C", select]), tmux.line(gone)]

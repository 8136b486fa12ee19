"""The eight panes, and the command line that each one runs."""

import sys
from pathlib import Path
from typing import NamedTuple


class PaneSpec(NamedTuple):
    name: str
    title: str


PANES = (
    PaneSpec("shell", "Shell"),
    PaneSpec("board", "Board"),
    PaneSpec("new", "New task"),
    PaneSpec("agents", "Agents"),
    PaneSpec("work", "Work"),
    PaneSpec("costs", "Costs"),
    PaneSpec("project", "Project"),
    PaneSpec("repair", "Repair"),
)
TITLES = dict(PANES)
NUMBERS = {pane.name: number for number, pane in enumerate(PANES, 1)}

DESK_TITLE = "Desk"
DESK_PANES = ("board", "agents", "work")


def pane_command(name: str, folder: Path) -> list[str]:
    return [sys.executable, "-P", "-m", "panes", name, "--folder", str(folder)]


def is_pane_command(argv: list[str], name: str, folder: Path) -> bool:
    """Whether `argv` is that pane of that folder, under whichever Python an office was installed in."""
    if "-m" not in argv[1:]:
        return False
    module = argv.index("-m", 1)
    python = argv[0] == sys.executable or Path(argv[0]).name.lower().startswith(("python", "pypy"))
    only_flags = all(word.startswith("-") and "c" not in word for word in argv[1:module])
    wanted = ["panes", name, "--folder", str(folder)]
    return python and only_flags and argv[module + 1 :] == wanted

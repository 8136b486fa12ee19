"""An adopted folder that was moved or renamed."""

from pathlib import Path

from office.adoption.adopt import adopt
from office.adoption.request import Request
from office.base.progress import Progress
from office.session import build
from office.session.listing import find_session


def follow_move(folder: Path, progress: Progress) -> None:
    """Point the project, its worktrees, its agents and its panes at the new place."""
    for note in adopt(Request(folder=folder), progress=progress).notes:
        progress(note)
    if find_session(folder):
        build.rebuild(folder)

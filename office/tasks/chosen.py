"""The chosen task, which is the same in every pane."""

from pathlib import Path

from office.base import formats
from office.base.bell import ring
from office.base.errors import OfficeError
from office.context import Office


class _Chosen(formats.Versioned, kw_only=True):
    task_id: str


def chosen_path(office: Office) -> Path:
    return office.state_dir / "chosen.json"


def chosen(office: Office) -> str | None:
    """The id of the chosen task."""
    try:
        found = formats.load(chosen_path(office), _Chosen)
    except OfficeError:  # Losing a cursor position is no reason to stop.
        return None
    return found.task_id if found else None


def choose(office: Office, task_id: str) -> None:
    if chosen(office) != task_id:
        formats.save(chosen_path(office), _Chosen(task_id=task_id))
        ring(chosen_path(office).parent)

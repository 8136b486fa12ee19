"""`.harness/NOTES.md`: standing notes, given to every agent."""

from pathlib import Path

from office.base.errors import OfficeError
from office.base.files import read_typed_text, write_atomic
from office.config.project import harness_dir, require_own_dir

LEADS_OUTSIDE = "is a link out of the repository, so no agent gets it."


def notes_path(folder: Path) -> Path:
    return harness_dir(folder) / "NOTES.md"


def read_notes(folder: Path) -> str:
    path = notes_path(folder)
    return read_typed_text(path) if path.exists() and not leads_outside(folder) else ""


def set_notes(folder: Path, text: str) -> None:
    require_own_dir(folder)
    if leads_outside(folder):
        raise OfficeError("bad-config", f"{notes_path(folder)} {LEADS_OUTSIDE}", "Replace it by a file.")
    write_atomic(notes_path(folder).resolve(), text.rstrip("\n") + "\n", 0o644)


def leads_outside(folder: Path) -> bool:
    """A cloned link must not carry a file from elsewhere on this machine to the model."""
    real = notes_path(folder).resolve()
    return not any(real.is_relative_to(place.resolve()) for place in (folder, harness_dir(folder)))

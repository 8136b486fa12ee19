"""`.harness/NOTES.md`: standing notes, given to every agent."""

from pathlib import Path

from office.base.errors import OfficeError
from office.base.files import read_typed_text, write_atomic
from office.config.harness import harness_dir, require_own_dir


def notes_path(folder: Path) -> Path:
    return harness_dir(folder) / "NOTES.md"


def read_notes(folder: Path) -> str:
    path = _own_file(folder)
    return read_typed_text(path) if path.exists() else ""


def set_notes(folder: Path, text: str) -> None:
    require_own_dir(folder)
    write_atomic(_own_file(folder).resolve(), text.rstrip("\n") + "\n", 0o644)


def _own_file(folder: Path) -> Path:
    """A cloned link must not carry a file from elsewhere on this machine to the model."""
    path = notes_path(folder)
    if not any(path.resolve().is_relative_to(place.resolve()) for place in (folder, harness_dir(folder))):
        raise OfficeError("bad-config", f"{path} is a link out of the repository.", "Replace it by a file.")
    return path

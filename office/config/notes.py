"""`.harness/NOTES.md`: standing notes, given to every agent."""

from pathlib import Path

from office.base.files import read_typed_text, write_atomic
from office.config.harness import harness_dir, require_own_dir


def notes_path(folder: Path) -> Path:
    return harness_dir(folder) / "NOTES.md"


def read_notes(folder: Path) -> str:
    path = notes_path(folder)
    return read_typed_text(path) if path.exists() else ""


def set_notes(folder: Path, text: str) -> None:
    require_own_dir(folder)
    write_atomic(notes_path(folder).resolve(), text.rstrip("\n") + "\n", 0o644)

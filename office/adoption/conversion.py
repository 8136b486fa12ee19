"""A `.harness/harness.toml` that another tool wrote."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from office.base.files import read_typed_text
from office.config import toml_file
from office.config.project import config_path

_SPELLINGS = {
    "project": ("project_id", "project.id", "project", "project.name", "project_name"),
    "session": ("session", "session.name", "session_name"),
    "base": ("base", "base_branch", "default_branch", "main_branch"),
}


@dataclass(frozen=True)
class Foreign:
    """What can be carried over. An address is not: a repository must not choose where a token goes."""

    path: Path
    project: str | None
    session: str | None
    base: str | None

    @property
    def backup(self) -> Path:
        names = (f"{self.path.name}.bak{number or ''}" for number in count())
        return next(path for path in map(self.path.with_name, names) if not path.exists())


def foreign_config(folder: Path) -> Foreign | None:
    """None when there is no file, or when it is office's own, however damaged."""
    path = config_path(folder)
    if not path.exists():
        return None
    values = dict(_flattened(toml_file.parse(read_typed_text(path), path), ""))
    if "version" in values and not values.keys().isdisjoint(("project_id", "base", "gate.timeout_seconds")):
        return None
    return Foreign(path, **{name: _first(values, spellings) for name, spellings in _SPELLINGS.items()})


def _flattened(table: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        name = prefix + key.strip().casefold().replace("-", "_")
        yield from _flattened(value, f"{name}.") if isinstance(value, dict) else [(name, value)]


def _first(values: dict[str, Any], spellings: tuple[str, ...]) -> str | None:
    found = (v for spelling in spellings for key, v in values.items() if f".{key}".endswith(f".{spelling}"))
    return next((value.strip() for value in found if isinstance(value, str) and value.strip()), None)

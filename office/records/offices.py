"""Which folders this user has adopted, and on which server. Kept outside the repository."""

from datetime import datetime
from pathlib import Path

from office.base import formats
from office.base.paths import data_dir, folder_key


class Binding(formats.Versioned, kw_only=True):
    folder: str
    project_id: str
    project_name: str
    company_id: str
    session: str
    adopted_at: datetime
    url: str | None = None  # None: the embedded server, whose port may change.
    elsewhere: str | None = None  # Where the agents work, when that is not this folder.


def find_binding(folder: Path) -> Binding | None:
    return formats.load(_path(folder), Binding)


def all_bindings() -> list[Binding]:
    """Without the damaged ones: one office's file must not close the others."""
    found = (binding for binding in _every_binding().values() if binding)
    return sorted(found, key=lambda binding: binding.session.casefold())


def damaged_bindings() -> list[Path]:
    return [path for path, binding in _every_binding().items() if binding is None]


def _every_binding() -> dict[Path, Binding | None]:
    return {path: formats.load_if_whole(path, Binding) for path in (data_dir() / "offices").glob("*.json")}


def save_binding(binding: Binding) -> None:
    formats.save(_path(Path(binding.folder)), binding)


def forget_binding(folder: Path) -> None:
    _path(folder).unlink(missing_ok=True)


def _path(folder: Path) -> Path:
    return data_dir() / "offices" / f"{folder_key(folder)}.json"

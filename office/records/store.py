"""One project's records: a folder per kind, a JSON file per key."""

import os
from pathlib import Path
from typing import ClassVar, TypeVar, cast
from urllib.parse import quote, unquote

from office.base import formats
from office.base.files import change_stamp
from office.base.paths import data_dir


class Record(formats.Versioned, kw_only=True):
    KIND: ClassVar[str]


R = TypeVar("R", bound=Record)


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._read: dict[str, dict[str, tuple[tuple[int, int, int], Record]]] = {}

    @classmethod
    def of_project(cls, project_id: str) -> "Store":
        return cls(data_dir() / "projects" / quote(project_id, safe=""))

    def get(self, kind: type[R], key: str) -> R | None:
        return formats.load(self._path(kind, key), kind)

    def put(self, key: str, record: Record) -> None:
        formats.save(self._path(type(record), key), record)

    def delete(self, kind: type[Record], key: str) -> None:
        self._path(kind, key).unlink(missing_ok=True)

    def all(self, kind: type[R]) -> dict[str, R]:
        """Every record of a kind. A file is parsed again only once it has changed, so do not alter one."""
        before, after = self._read.get(kind.KIND, {}), {}
        try:
            with os.scandir(self.root / kind.KIND) as entries:
                files = [entry for entry in entries if entry.name.endswith(".json")]
        except FileNotFoundError:
            return {}
        for entry in files:
            try:
                found = entry.stat()
            except FileNotFoundError:
                continue
            key, stamp = unquote(entry.name[:-5]), (found.st_ino, found.st_mtime_ns, found.st_size)
            if key in before and before[key][0] == stamp:
                after[key] = before[key]
            elif record := formats.load(Path(entry.path), kind):
                after[key] = (stamp, record)
        self._read[kind.KIND] = after
        return {key: cast(R, record) for key, (_, record) in after.items()}

    def stamp(self, *kinds: type[Record]) -> object:
        """A cheap value that differs once a record of these kinds was put or deleted."""
        return tuple(change_stamp(f"{self.root}/{kind.KIND}") for kind in kinds)

    def lock_path(self, name: str) -> Path:
        return self.root / "locks" / f"{quote(name, safe='')}.lock"

    def _path(self, kind: type[Record], key: str) -> Path:
        return self.root / kind.KIND / f"{quote(key, safe='')}.json"

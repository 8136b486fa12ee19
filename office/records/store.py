"""One project's records: a folder per kind, a JSON file per key."""

import importlib
import os
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import ClassVar, TypeVar, cast
from urllib.parse import quote, unquote

from office.base import formats
from office.base.clock import now
from office.base.errors import OfficeError
from office.base.files import change_stamp, write_atomic
from office.base.paths import data_dir, private_dir
from office.base.progress import Progress, quiet
from office.records.damage import Damage, Stops, rule_for


class Record(formats.Versioned, kw_only=True):
    KIND: ClassVar[str]


R = TypeVar("R", bound=Record)


class Store:
    """`damage.py` says for each kind whether a file that cannot be read is passed over or raised."""

    def __init__(self, root: Path, warn: Progress = quiet) -> None:
        """`warn` hears once of each damaged file that was passed over."""
        self.root, self._warn = root, warn
        self._read: dict[str, dict[str, tuple[tuple[int, int, int], Record | Damage]]] = {}
        self._named: set[Path] = set()

    @classmethod
    def of_project(cls, project_id: str, warn: Progress = quiet) -> "Store":
        return cls(data_dir() / "projects" / quote(project_id, safe=""), warn)

    @property
    def has_met_damage(self) -> bool:
        return bool(self._named)

    def get(self, kind: type[R], key: str) -> R | None:
        found = self._load(kind, key)
        if isinstance(found, Damage):
            self._pass_over(found, ("nothing", "budgets"))
            return None
        return found

    def if_whole(self, kind: type[R], key: str) -> R | None:
        """Only for a caller to whom a missing record is the stricter answer."""
        found = self._load(kind, key)
        return None if isinstance(found, Damage) else found

    def put(self, key: str, record: Record) -> None:
        kind = type(record)
        if rule_for(kind.KIND).stops != "nothing" and isinstance(old := self._load(kind, key), Damage):
            self.set_aside(old, leave=True)
        formats.save(self.path(kind, key), record)

    def delete(self, kind: type[Record], key: str) -> None:
        self.path(kind, key).unlink(missing_ok=True)

    def all(self, kind: type[R]) -> dict[str, R]:
        """Every record of a kind. A file is parsed again only once it has changed, so do not alter one."""
        return cast(dict[str, R], self._whole(self._scan(kind)))

    def among(self, kind: type[R], keys: Iterable[str]) -> dict[str, R]:
        """Part of `all`, for a kind that grows with the project's history."""
        found = {key: record for key in keys if (record := self._load(kind, key))}
        return cast(dict[str, R], self._whole(found))

    def damaged(self, *kinds: type[Record]) -> list[Damage]:
        return [found for kind in kinds for found in self._scan(kind).values() if isinstance(found, Damage)]

    def damaged_tasks(self) -> dict[str, Damage]:
        """By task id: a record without which nobody can say where the task stands."""
        return {found.key: found for found in self.damaged(*_kinds_that_stop("task"))}

    def require_whole(self, *kinds: type[Record]) -> None:
        for found in self.damaged(*kinds):
            raise found.error()

    def set_aside(self, found: Damage, leave: bool = False) -> None:
        """Into the folder `damaged`, which is never pruned."""
        place = private_dir(self.root / "damaged") / f"{now():%Y%m%d-%H%M%S}-{found.kind}-{found.path.name}"
        if leave and found.path.is_file() and os.access(found.path, os.R_OK):
            write_atomic(place, found.path.read_bytes())
        else:
            found.path.rename(place)

    def stamp(self, *kinds: type[Record]) -> object:
        """A cheap value that differs once a record of these kinds was put or deleted."""
        return tuple(change_stamp(f"{self.root}/{kind.KIND}") for kind in kinds)

    def lock_path(self, name: str) -> Path:
        return self.root / "locks" / f"{quote(name, safe='')}.lock"

    def path(self, kind: type[Record], key: str) -> Path:
        return self.root / kind.KIND / f"{quote(key, safe='')}.json"

    def _whole(self, found: Mapping[str, Record | Damage]) -> dict[str, Record]:
        for each in found.values():
            if isinstance(each, Damage):
                self._pass_over(each, ("nothing", "budgets", "task", "key"))
        return {key: each for key, each in found.items() if not isinstance(each, Damage)}

    def _scan(self, kind: type[Record]) -> dict[str, Record | Damage]:
        before, after = self._read.get(kind.KIND, {}), {}
        try:
            with os.scandir(self.root / kind.KIND) as entries:
                # macOS puts a `._` file beside each file that it copies to another kind of disk.
                files = [it for it in entries if it.name.endswith(".json") and not it.name.startswith("._")]
        except FileNotFoundError:
            return {}
        for entry in files:
            try:
                found = entry.stat()
            except FileNotFoundError:
                continue
            key, stamp = unquote(entry.name[:-5]), (found.st_ino, found.st_ctime_ns, found.st_size)
            if key in before and before[key][0] == stamp:
                after[key] = before[key]
            elif record := self._load(kind, key, Path(entry.path)):
                after[key] = (stamp, record)
        self._read[kind.KIND] = after
        return {key: record for key, (_, record) in after.items()}

    def _load(self, kind: type[R], key: str, path: Path | None = None) -> R | Damage | None:
        path = path or self.path(kind, key)
        try:
            return formats.load(path, kind)
        except OfficeError as error:
            if error.code != "bad-record":
                raise
            return Damage(kind.KIND, key, path, error.message)

    def _pass_over(self, found: Damage, allowed: tuple[Stops, ...]) -> None:
        error = found.error()
        if found.rule.stops not in allowed:
            raise error
        if found.path not in self._named:
            self._named.add(found.path)
            self._warn(f"warning: {error.message} {error.fix}")


def every_kind() -> list[type[Record]]:
    """Those of this package, and any other that is loaded."""
    for path in Path(__file__).parent.glob("[a-z]*.py"):
        importlib.import_module(f"office.records.{path.stem}")
    return list({kind.KIND: kind for kind in Record.__subclasses__()}.values())


@cache
def _kinds_that_stop(what: Stops) -> list[type[Record]]:
    return [kind for kind in every_kind() if rule_for(kind.KIND).stops == what]

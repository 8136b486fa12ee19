"""Versioned JSON files. Everything that office stores goes through here."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import msgspec

from office.base.errors import OfficeError
from office.base.files import write_atomic

# Takes the fields as they were stored, and returns those of the next version.
Migration = Callable[[dict[str, Any]], dict[str, Any]]


class Versioned(msgspec.Struct, kw_only=True):
    """A stored value. New fields get defaults. Any other change adds a step to `MIGRATIONS`.

    The first step turns version 1 into version 2, and so on. `version` then gets the newest as its default.
    """

    MIGRATIONS: ClassVar[tuple[Migration, ...]] = ()
    version: int = 1

    @classmethod
    def newest(cls) -> int:
        return len(cls.MIGRATIONS) + 1


class _Header(msgspec.Struct):
    version: int


V = TypeVar("V", bound=Versioned)


def load(path: Path, kind: type[V]) -> V | None:
    """The stored value, or None when there is no such file."""
    try:
        raw = path.read_bytes()
    except FileNotFoundError:
        return None
    except (IsADirectoryError, PermissionError) as error:
        raise _damaged(path, str(error.strerror)) from error
    try:
        return decode(raw, kind, str(path))
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise _damaged(path, str(error) if raw else "it is empty") from error


def decode(raw: bytes | str, kind: type[V], name: str) -> V:
    """An older version is migrated as it is read. What is stored changes only with the next save."""
    version = msgspec.json.decode(raw, type=_Header).version
    require_known_version(name, version, kind.newest())
    if not (steps := kind.MIGRATIONS[max(version, 1) - 1 :]):
        return msgspec.json.decode(raw, type=kind)
    fields = msgspec.json.decode(raw)
    try:
        for step in steps:
            fields = step(fields)
    except (LookupError, TypeError, ValueError) as error:
        raise msgspec.ValidationError(f"it is not as version {version} has it: {error!r}") from error
    return msgspec.convert({**fields, "version": kind.newest()}, kind)


def load_if_whole(path: Path, kind: type[V]) -> V | None:
    """For what is made again: a damaged file reads as none."""
    try:
        return load(path, kind)
    except OfficeError as error:
        if error.code != "bad-record":
            raise
        return None


def _damaged(path: Path, cause: str) -> OfficeError:
    return OfficeError("bad-record", f"{path} is damaged: {cause}.", "Mend it, or move it away.")


def save(path: Path, value: Versioned, durable: bool = True) -> None:
    write_atomic(path, msgspec.json.format(msgspec.json.encode(value)) + b"\n", durable=durable)


def require_known_version(name: str, found: int, newest: int) -> None:
    if found > newest:
        raise OfficeError(
            "newer-format",
            f"{name} has format version {found}, and this office reads up to {newest}.",
            "Upgrade office.",
        )

"""Versioned JSON files. Everything that office stores goes through here."""

from pathlib import Path
from typing import ClassVar, TypeVar

import msgspec

from office.base.errors import OfficeError
from office.base.files import write_atomic


class Versioned(msgspec.Struct, kw_only=True):
    """A stored value. New fields get defaults; any other change raises `NEWEST` and brings a migration."""

    NEWEST: ClassVar[int] = 1
    version: int = 1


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
        require_known_version(str(path), msgspec.json.decode(raw, type=_Header).version, kind.NEWEST)
        return msgspec.json.decode(raw, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise _damaged(path, str(error) if raw else "it is empty") from error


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

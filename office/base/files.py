"""Files that survive a kill, and files as people really save them."""

import codecs
import os
import stat
from pathlib import Path

from office.base.errors import OfficeError
from office.base.paths import private_dir

MAX_TYPED_FILE_BYTES = 1024 * 1024


def write_atomic(path: Path, content: bytes | str, mode: int = 0o600, durable: bool = True) -> None:
    """Replace a file in one step: a reader sees the old content or the new, never a part.

    Without `durable` it does not wait for the disk, so a power cut may damage the file.
    """
    private_dir(path.parent)
    scratch = path.with_name(f".{path.name}.{os.urandom(6).hex()}.tmp")
    try:
        with os.fdopen(os.open(scratch, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            os.fchmod(file.fileno(), mode)
            file.write(content.encode() if isinstance(content, str) else content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def read_typed_text(path: Path, limit: int = MAX_TYPED_FILE_BYTES) -> str:
    """Read a file that a person edits. A byte-order mark and any kind of line ending read as clean text."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise OfficeError("bad-config", f"{path} is not an ordinary file.", "Put a text file there.")
        with path.open("rb") as file:
            raw = file.read(limit + 1)
    except OSError as error:
        raise OfficeError(
            "bad-config", f"Cannot read {path}: {error.strerror}.", "Restore the file or its permissions."
        ) from error
    if len(raw) > limit:
        raise OfficeError("bad-config", f"{path} is larger than {limit // 1024} KiB.", "Shorten it.")
    return decode_typed_text(raw, str(path)).replace("\r\n", "\n").replace("\r", "\n")


def decode_typed_text(raw: bytes, name: str) -> str:
    wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = raw.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise OfficeError(
            "bad-config", f"{name}, line {line}: this is not UTF-8 text.", "Save it as UTF-8."
        ) from error
    if "\0" in text:
        raise OfficeError("bad-config", f"{name} holds NUL bytes, so it is not UTF-8.", "Save it as UTF-8.")
    return text


def change_stamp(path: Path | str) -> tuple[int, int, int] | None:
    """A cheap value that differs once a file, or a folder's list of names, has changed."""
    try:
        found = os.stat(path)  # noqa: PTH116  Idle panes ask often, and making a Path costs more than the call.
    except OSError:
        return None
    return (found.st_ino, found.st_mtime_ns, found.st_size)

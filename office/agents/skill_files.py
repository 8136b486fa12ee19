"""Reading skills from disk: every byte as it is, and no link ever followed."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from office.base.errors import OfficeError

MAX_BYTES = 64 * 1024  # For a role's skills together.
MAX_ENTRIES = 1000  # Files and folders in one skill.
MAX_DEPTH = 16
CLOSING_TAG = "</skill-file>"

_NAME = re.compile(r"[A-Za-z0-9._-]+")


class Source(NamedTuple):
    """A file of a skill."""

    skill: str
    path: str
    content: bytes


def refused(offender: object, cause: str, fix: str, **details: object) -> OfficeError:
    return OfficeError("skill-refused", f"{offender} {cause}.", fix, **details)


def require_name(name: str, offender: object) -> None:
    if not _NAME.fullmatch(name) or name in (".", ".."):
        raise refused(offender, "is badly named", "Use only letters, digits, dots, `_` and `-` in each name.")


def read_skills(folders: Iterable[Path]) -> list[Source]:
    """The files of these skills, by path. Raises `skill-refused`."""
    sizes = {folder: _sizes(folder) for folder in folders}
    total = sum(size for files in sizes.values() for size in files.values())
    if total > MAX_BYTES:
        _, largest = max((size, folder / path) for folder in sizes for path, size in sizes[folder].items())
        raise refused(
            f"The skills {', '.join(folder.name for folder in sizes)}",
            f"take {total:,} bytes, over the cap of 64 KiB ({MAX_BYTES:,}); the largest file is {largest}",
            "Shorten them, or list fewer in the role.",
            size=total,
        )
    return sorted(
        Source(folder.name, path, _read(folder, path, size))
        for folder, files in sizes.items()
        for path, size in files.items()
    )


def _sizes(skill: Path) -> dict[str, int]:
    sizes, waiting, seen = dict[str, int](), [skill], 0
    while waiting:
        path = waiting.pop()
        require_name(path.name, path)
        with _readable(path):
            found = path.lstat()
            if stat.S_ISLNK(found.st_mode):
                raise refused(path, "is a link", "Put a copy of what it points to in its place.")
            if stat.S_ISDIR(found.st_mode):
                waiting += sorted(path.iterdir(), reverse=True)
            elif stat.S_ISREG(found.st_mode):
                sizes[path.relative_to(skill).as_posix()] = found.st_size
            else:
                raise refused(path, "is a special file", "Remove it. A skill holds only text files.")
        seen += 1
        if seen > MAX_ENTRIES or len(path.relative_to(skill).parts) > MAX_DEPTH:
            cause = f"has over {MAX_ENTRIES:,} entries or over {MAX_DEPTH} levels"
            raise refused(skill, cause, "Keep only what an agent should read.")
    if "SKILL.md" not in sizes:
        raise refused(skill, "is not a folder with a SKILL.md", "Write one, or correct the path.")
    return sizes


def _read(skill: Path, path: str, size: int) -> bytes:
    file = skill / path
    with _readable(file), os.fdopen(_open_inside(skill, path), "rb") as opened:
        content = opened.read(size)
    try:
        text = content.decode()
    except UnicodeDecodeError as error:
        raise refused(file, f"is not valid UTF-8 (byte {error.start})", "Save it so, or remove it.") from None
    if CLOSING_TAG in text:
        raise refused(file, f"contains the closing tag {CLOSING_TAG}", "Reword that line.")
    return content


def _open_inside(skill: Path, path: str) -> int:
    """Part by part, so that a link or a pipe put there since the listing cannot be followed or waited on."""
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    descriptor = os.open(skill, flags)
    for part in path.split("/"):
        parent = descriptor
        try:
            descriptor = os.open(part, flags, dir_fd=parent)
        finally:
            os.close(parent)
    return descriptor


@contextmanager
def _readable(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise refused(path, f"is unreadable: {error.strerror}", "Restore it or its permissions.") from error

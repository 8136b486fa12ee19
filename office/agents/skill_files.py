"""Reading skills from disk: every byte as it is, and no link ever followed."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from office.base.errors import OfficeError
from office.base.text import byte_size, storable

MAIN_FILE = "SKILL.md"
MAX_BYTES = 64 * 1024  # For a role's `skills` together.
MAX_MAIN_BYTES = 512 * 1024  # For each SKILL.md of its `skills_on_disk` together.
MAX_DISK_BYTES = 100 * 1024 * 1024  # For their other files, which every run gets a copy of.
MAX_ENTRIES = 1000  # Files and folders in one skill.
MAX_DEPTH = 16
CLOSING_TAG = "</skill-file>"

_NAME = re.compile(r"[A-Za-z0-9._-]+")
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")
# What other programs leave in a folder, and the file in which people keep keys.
_LITTER = (
    *(".git", ".hg", ".svn", ".DS_Store", "._*", "__MACOSX", "Thumbs.db", "desktop.ini", "*:Zone.Identifier"),
    *("__pycache__", "*.pyc", ".*_cache", ".venv", "node_modules", ".*.swp", ".env", ".env.local"),
)
_TO_DISK = "keep the skill on disk: `office role set ROLE --add-skill NAME`"


class Source(NamedTuple):
    """A file of a skill."""

    skill: str
    path: str
    content: bytes
    mode: int
    in_prompt: bool = True


class OnDisk(NamedTuple):
    """A skill of which only SKILL.md has been read."""

    folder: Path
    main: Source
    others: dict[str, int]  # Each file's size, by path.
    left_out: list[str]

    def read(self) -> list[Source]:
        files = (_read(self.folder, path, size) for path, size in sorted(self.others.items()))
        return [self.main, *(file._replace(in_prompt=False) for file in files)]


def refused(offender: object, cause: str, fix: str, **details: object) -> OfficeError:
    return OfficeError("skill-refused", f"{offender} {cause}.", fix, **details)


def require_name(name: str, offender: object) -> None:
    if not _NAME.fullmatch(name) or name in (".", ".."):
        raise refused(offender, "is badly named", "Use only letters, digits, dots, `_` and `-` in each name.")


def is_prose(path: str, mode: int) -> bool:
    """Whether reading it is all that can be done with it."""
    return path.casefold().endswith((".md", ".markdown", ".txt")) and (path == MAIN_FILE or not mode & 0o100)


def is_litter(name: str) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in _LITTER)


def read_skills(folders: Iterable[Path]) -> list[Source]:
    """The files of these skills, by path. Raises `skill-refused`."""
    sizes = {folder: _sizes(folder)[0] for folder in folders}
    total = sum(size for files in sizes.values() for size in files.values())
    if total > MAX_BYTES:
        _, largest = max((size, folder / path) for folder in sizes for path, size in sizes[folder].items())
        raise refused(
            f"The skills {', '.join(folder.name for folder in sizes)}",
            f"take {total:,} bytes, over the cap of 64 KiB ({MAX_BYTES:,}); the largest file is {largest}",
            f"Shorten it, or {_TO_DISK}.",
            size=total,
        )
    return sorted(
        _as_text(folder, _read(folder, path, size))
        for folder, files in sizes.items()
        for path, size in files.items()
    )


def list_on_disk(folders: Iterable[Path]) -> list[OnDisk]:
    """These skills, by name. Raises `skill-refused`."""
    found = {folder: _sizes(folder, on_disk=True) for folder in sorted(folders, key=lambda it: it.name)}
    mains = {folder: sizes.pop(MAIN_FILE) for folder, (sizes, _) in found.items()}
    others = {folder / path: size for folder, (sizes, _) in found.items() for path, size in sizes.items()}
    _require_within({folder / MAIN_FILE: size for folder, size in mains.items()}, MAX_MAIN_BYTES, "prompt")
    _require_within(others, MAX_DISK_BYTES, "bundle")
    for path in others:
        if not os.access(path, os.R_OK):
            raise refused(path, "is unreadable", "Restore it or its permissions.")
    return [
        OnDisk(folder, _as_text(folder, _read(folder, MAIN_FILE, mains[folder])), *found[folder])
        for folder in found
    ]


def _require_within(sizes: dict[Path, int], limit: int, place: str) -> None:
    if (total := sum(sizes.values())) > limit:
        raise refused(
            "The skills on disk",
            f"would put {total:,} bytes into each run's {place}, over the limit of {byte_size(limit)}; "
            f"the largest file is {max(sizes, key=sizes.__getitem__)}",
            "Make it smaller, or give the role fewer skills.",
        )


def _sizes(skill: Path, on_disk: bool = False) -> tuple[dict[str, int], list[str]]:
    """Each file's size by its path, and the litter that a skill on disk does without."""
    sizes, left_out, waiting, seen = dict[str, int](), list[str](), [skill], 0
    while waiting:
        path = waiting.pop()
        if not on_disk:
            require_name(path.name, path)
        elif path != skill and is_litter(path.name):
            left_out.append(storable(path.relative_to(skill).as_posix()))
            continue
        elif _UNPRINTABLE.search(path.name):
            raise refused(storable(str(path)), "is badly named", "Give it a name of printable characters.")
        with _readable(path):
            found = path.lstat()
            if stat.S_ISLNK(found.st_mode):
                raise refused(path, "is a link", "Put a copy of what it points to in its place.")
            if stat.S_ISDIR(found.st_mode):
                waiting += sorted(path.iterdir(), reverse=True)
            elif stat.S_ISREG(found.st_mode):
                sizes[path.relative_to(skill).as_posix()] = found.st_size
            else:
                raise refused(path, "is a special file", "Remove it. A skill holds only ordinary files.")
        seen += 1
        if seen > MAX_ENTRIES or len(path.relative_to(skill).parts) > MAX_DEPTH:
            cause = f"has over {MAX_ENTRIES:,} entries or over {MAX_DEPTH} levels"
            raise refused(skill, cause, "Keep only what an agent should read.")
    if MAIN_FILE not in sizes:
        alike = next((path for path in sizes if path.casefold() == MAIN_FILE.casefold()), None)
        fix = (
            f"Rename its {alike}, for the letter case counts." if alike else "Write one, or correct the path."
        )
        raise refused(skill, "is not a folder with a SKILL.md", fix)
    return sizes, left_out


def _read(skill: Path, path: str, size: int) -> Source:
    with _readable(skill / path), os.fdopen(_open_inside(skill, path), "rb") as opened:
        # Whoever owns the copy must be able to read it, and nobody else to write it.
        mode = os.fstat(opened.fileno()).st_mode & 0o755 | 0o400
        return Source(skill.name, path, opened.read(size), mode)


def _as_text(skill: Path, source: Source) -> Source:
    file = skill / source.path
    try:
        text = source.content.decode()
    except UnicodeDecodeError as error:
        fix = "Save it as UTF-8." if source.path == MAIN_FILE else f"Save it so, or {_TO_DISK}."
        raise refused(file, f"is not valid UTF-8 (byte {error.start})", fix) from None
    if CLOSING_TAG in text:
        raise refused(file, f"contains the closing tag {CLOSING_TAG}", "Reword that line.")
    return source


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

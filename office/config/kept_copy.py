"""office's copy of `.harness/`. It applies while the folder's own is lost, as to `git stash -u`."""

import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from office.base.files import change_stamp, write_atomic
from office.base.paths import data_dir, folder_key

_LARGEST_FILE = 8 << 20


def place(folder: Path) -> Path:
    return data_dir() / "harness-copies" / folder_key(folder)


def update(folder: Path, source: Path, whole: bool, leave: Collection[str] = ()) -> None:
    """Take in the files of `source`. If it is `whole`, what it lacks was deleted on purpose."""
    copy, names = place(folder), set(_files(source))
    for name in names.difference(map(Path, leave)):
        with suppress(OSError):  # It may be going just now, or the disk be full.
            _refresh(source / name, copy / name, always=not name.parent.name)
    for name in set(_files(copy)) - names if whole else ():
        (copy / name).unlink(missing_ok=True)


def missing(folder: Path, own: Path) -> list[Path]:
    return sorted(name for name in _files(place(folder)) if not os.path.lexists(own / name))


def restore(folder: Path, own: Path, names: list[Path]) -> None:
    for name in names:
        (own / name).parent.mkdir(parents=True, exist_ok=True)
        _copy(place(folder) / name, own / name)


def follow(old: Path, new: Path) -> None:
    """The folder has moved."""
    if place(old).is_dir():
        discard(new)
        place(old).rename(place(new))


def discard(folder: Path) -> None:
    shutil.rmtree(place(folder), ignore_errors=True)


def _files(root: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name not in (".git", "__pycache__", "node_modules")]
        for path in (Path(parent, name) for name in names if not name.endswith(".tmp")):
            # Notes and skills go to a model, and a link must not carry a file from elsewhere there.
            for_the_check = path.parent == root and path.name != "NOTES.md"
            if path.is_file() and (for_the_check or not path.is_symlink()):
                yield path.relative_to(root)


def _refresh(source: Path, target: Path, always: bool) -> None:
    """A copy bears the time at which its source last changed, so skills need not be read at every command."""
    facts, known = source.stat(), change_stamp(target)
    same_time = known and known[1:] == (facts.st_ctime_ns, facts.st_size)
    if same_time and (not always or source.read_bytes() == target.read_bytes()):
        return
    if facts.st_size <= _LARGEST_FILE:
        _copy(source, target)
        os.utime(target, ns=(facts.st_ctime_ns, facts.st_ctime_ns))


def _copy(source: Path, target: Path) -> None:
    write_atomic(target, source.read_bytes(), source.stat().st_mode & 0o777)

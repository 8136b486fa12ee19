"""Waking other processes at once, so that they need not look at a file several times a second."""

import errno
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from office.base.paths import private_dir


class Bell:
    """A named pipe in `folder`. Iterating blocks, yields the words rung since, and ends with `close`."""

    def __init__(self, folder: Path) -> None:
        name = os.urandom(8).hex()
        self._path, draft = private_dir(folder) / f"{name}.bell", folder / name
        os.mkfifo(draft, 0o600)
        self._pipe = os.open(draft, os.O_RDWR)
        draft.rename(self._path)  # Only now, or a ring would take it for a dead listener's.
        self._closed = False

    def __iter__(self) -> Iterator[bytes]:
        while (words := os.read(self._pipe, 4096)) and not self._closed:
            yield words
        os.close(self._pipe)

    def close(self) -> None:
        self._closed = True
        _ring(self._path)
        self._path.unlink(missing_ok=True)


def ring(folder: Path, word: bytes = b".") -> None:
    """`word` is one byte."""
    for path in folder.glob("*.bell"):
        _ring(path, word)


def _ring(path: Path, word: bytes = b".") -> None:
    try:
        pipe = os.open(path, os.O_WRONLY | os.O_NONBLOCK)
    except OSError as error:
        if error.errno == errno.ENXIO:  # Its listener was killed.
            path.unlink(missing_ok=True)
        return
    with suppress(OSError):  # Full, so its listener will wake anyway.
        os.write(pipe, word)
    os.close(pipe)

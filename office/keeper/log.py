"""The keeper's log: a line for each thing that it does, and why."""

import os
from collections import deque
from contextlib import suppress
from pathlib import Path

from office.base.clock import now
from office.base.daemons import rotate
from office.base.text import one_line, start_of


def write(path: Path, words: str) -> None:
    line = f"{now().astimezone():%Y-%m-%d %H:%M:%S.%f}"[:-3] + f" {start_of(one_line(words), 2000)}\n"
    with suppress(OSError):  # A full disk must not stop the work that it tells of.
        rotate(path)
        with os.fdopen(
            os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "w", encoding="utf-8"
        ) as file:
            file.write(line)


def tail(path: Path, count: int) -> list[str]:
    try:
        with path.open(encoding="utf-8", errors="replace") as file:
            return [line.rstrip("\n") for line in deque(file, count)]
    except FileNotFoundError:
        return []

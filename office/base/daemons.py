"""Processes that outlive their starter. Each holds a lock for life, which no recycled pid can imitate."""

import fcntl
import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from office.base.paths import private_dir

MAX_LOG_BYTES = 10 * 2**20


def is_held(lock: Path) -> bool:
    try:
        with lock.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


@contextmanager
def opened_lock(lock: Path) -> Iterator[int]:
    private_dir(lock.parent)
    descriptor = os.open(lock, os.O_WRONLY | os.O_CREAT, 0o600)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def take(lock: int) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def spawn(argv: Sequence[str | Path], cwd: Path, env: Mapping[str, str], log: Path, life: int) -> int:
    """Start `argv` as nobody's child, and hand it the lock `life`. Returns its pid."""
    rotate(log)
    with log.open("ab") as output:
        started = subprocess.run(
            ["/bin/sh", "-c", '"$@" >&2 & echo $!', "sh", *argv],
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=output,
            pass_fds=[life],
            start_new_session=True,
            check=True,
        )
    return int(started.stdout)


def rotate(log: Path) -> None:
    if log.exists() and log.stat().st_size > MAX_LOG_BYTES:
        log.replace(log.with_suffix(".log.1"))

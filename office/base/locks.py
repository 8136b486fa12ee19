"""Locks between processes. The kernel frees one when its holder dies, so none goes stale."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from office.base.errors import OfficeError
from office.base.paths import private_dir


@contextmanager
def locked(
    path: Path, doing: str, timeout: float | None = None, on_wait: Callable[[str], None] | None = None
) -> Iterator[None]:
    """Hold the lock at `path`. `doing` completes "another office command is …". Not re-entrant."""
    from filelock import FileLock, Timeout

    private_dir(path.parent)
    lock = FileLock(path, mode=0o600)
    try:
        try:
            lock.acquire(timeout=0)
        except Timeout:
            if on_wait and timeout != 0:
                on_wait(f"waiting: another office command is {doing}")
            lock.acquire(timeout=-1 if timeout is None else timeout)
    except Timeout as error:
        raise OfficeError("busy", f"Another office command is {doing}.", "Wait for it to end.") from error
    try:
        yield
    finally:
        lock.release()

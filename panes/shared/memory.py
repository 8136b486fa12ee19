"""glibc keeps the memory that large replies have used, so a pane would seem to grow all day."""

from collections.abc import Callable
from functools import cache


def give_memory_back() -> None:
    if trim := _malloc_trim():
        trim(0)


@cache
def _malloc_trim() -> Callable[[int], object] | None:
    try:
        import ctypes

        return ctypes.CDLL(None).malloc_trim
    except (ImportError, OSError, AttributeError):  # Another C library, or a Python built without ctypes.
        return None

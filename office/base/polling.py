"""Waiting for what sends no signal."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def poll(look: Callable[[], T], seconds: float, every: float, until: Callable[[T], bool] = bool) -> T:
    """The first thing seen that will do, or the last one when the time is up."""
    deadline = time.monotonic() + seconds
    while not until(seen := look()) and time.monotonic() <= deadline:
        time.sleep(every)
    return seen

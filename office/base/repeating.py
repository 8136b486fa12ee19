"""Looking at something again and again, while other work goes on."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def repeating(look: Callable[[], None], seconds: float) -> Iterator[None]:
    """In a thread for as long as the block lasts, and once more after it."""
    ended = threading.Event()

    def watch() -> None:
        while not ended.wait(seconds):
            look()

    (thread := threading.Thread(target=watch, daemon=True)).start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
        look()
